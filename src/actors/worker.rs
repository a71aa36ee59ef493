//! The shell around each actor: it paces the work, and turns faults into the states
//! `waiting` and `halted`.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr};
use tokio_util::task::AbortOnDropHandle;

use super::Chain;
use super::fault::Fault;
use super::health::{Role, State};
use super::supervisor::Child;
use super::tree::Host;
use crate::backoff::Backoff;
use crate::limits::LONGEST_RETRY;
use crate::messages::{Envelope, Mailbox, Reply};
use crate::storage::StoreError;

/// When to take the next step, unless news comes first.
pub enum Next {
    Now,
    After(Duration),
    OnNews,
}

/// A worker starts with nothing but its host, and reads all that it needs from a database. It
/// drops what a fault may have spoiled, so a retry and a restart take the same path.
pub trait Worker<H: Host = Chain>: Send + Sized + 'static {
    const ROLE: Role;
    const DEPENDS_ON: Option<Role> = None;
    type Request: Send + 'static;

    fn new(host: Arc<H>) -> Self;

    fn mailbox(host: &H) -> &Mailbox<Self::Request>;

    /// Does a bounded amount of work.
    fn step(&mut self) -> impl Future<Output = Result<Next, Fault>> + Send;

    fn serve(&mut self, request: Self::Request)
    -> impl Future<Output = Result<Next, Fault>> + Send;

    /// Asked when news reaches a halted worker.
    fn halt_is_over(&mut self) -> impl Future<Output = bool> + Send {
        async { false }
    }
}

pub fn child<W: Worker>(chain: &Arc<Chain>) -> Arc<dyn Child> {
    hosted::<W, _>(chain)
}

pub fn hosted<W: Worker<H>, H: Host>(host: &Arc<H>) -> Arc<dyn Child> {
    Arc::new(Shell::<W, H> {
        host: host.clone(),
        worker: PhantomData,
    })
}

struct Shell<W, H> {
    host: Arc<H>,
    worker: PhantomData<fn() -> W>,
}

struct Running<W> {
    worker: W,
    halted: bool,
    backoff: Backoff,
    alarm: Option<AbortOnDropHandle<()>>,
}

impl<W: Worker<H>, H: Host> Child for Shell<W, H> {
    fn name(&self) -> String {
        W::ROLE.name().into()
    }

    fn depends_on(&self) -> Option<String> {
        W::DEPENDS_ON.map(|role| role.name().into())
    }

    fn spawn(
        self: Arc<Self>,
        supervisor: ActorCell,
    ) -> BoxFuture<'static, Result<ActorCell, SpawnErr>> {
        let shell = Self {
            host: self.host.clone(),
            worker: PhantomData,
        };
        async move {
            Ok(Self::spawn_linked(None, shell, (), supervisor)
                .await?
                .0
                .get_cell())
        }
        .boxed()
    }

    fn ended(&self, cause: &str) {
        self.host.tree().actor_ended(W::ROLE, cause);
    }
}

impl<W: Worker<H>, H: Host> Actor for Shell<W, H> {
    type Msg = Envelope<W::Request>;
    type State = Running<W>;
    type Arguments = ();

    async fn pre_start(
        &self,
        myself: ActorRef<Self::Msg>,
        (): (),
    ) -> Result<Running<W>, ActorProcessingErr> {
        self.host.tree().set_state(W::ROLE, State::Starting);
        self.mailbox().occupy(myself);
        self.mailbox().wake();
        Ok(Running {
            worker: W::new(self.host.clone()),
            halted: false,
            backoff: Backoff::up_to(LONGEST_RETRY),
            alarm: None,
        })
    }

    async fn handle(
        &self,
        _: ActorRef<Self::Msg>,
        envelope: Self::Msg,
        running: &mut Running<W>,
    ) -> Result<(), ActorProcessingErr> {
        let outcome = match envelope {
            Envelope::Wake => {
                self.mailbox().woken();
                if running.halted && !running.worker.halt_is_over().await {
                    return Ok(());
                }
                running.worker.step().await
            }
            Envelope::Request(_) if running.halted => return Ok(()),
            Envelope::Request(request) => running.worker.serve(request).await,
        };
        let (state, next) = match outcome {
            Ok(next) => (State::Running, next),
            Err(Fault::Wait(reason)) => (
                State::Waiting(reason),
                Next::After(running.backoff.next_delay()),
            ),
            Err(Fault::Halt(reason)) => (State::Halted(reason), Next::OnNews),
        };
        running.halted = matches!(state, State::Halted(_));
        self.host.tree().set_state(W::ROLE, state);
        running.alarm = self.schedule(next);
        Ok(())
    }
}

impl<W: Worker<H>, H: Host> Shell<W, H> {
    fn mailbox(&self) -> &Mailbox<W::Request> {
        W::mailbox(&self.host)
    }

    fn schedule(&self, next: Next) -> Option<AbortOnDropHandle<()>> {
        match next {
            Next::Now => self.mailbox().wake(),
            Next::OnNews => {}
            Next::After(delay) => {
                let host = self.host.clone();
                return Some(AbortOnDropHandle::new(tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    W::mailbox(&host).wake();
                })));
            }
        }
        None
    }
}

/// Both actors show a failure: the one that asked must start over, and the operator looks at this one.
pub fn answer<T: Send + 'static>(
    done: Reply<T>,
    result: Result<T, StoreError>,
) -> Result<Next, Fault> {
    let failure = result.as_ref().err().cloned();
    done.send(result).ok();
    failure.map_or(Ok(Next::OnNews), |error| Err(error.into()))
}
