//! The shell around each of a chain's actors: it paces the work, and turns faults into the states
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
use crate::backoff::Backoff;
use crate::limits::LONGEST_RETRY;
use crate::messages::{Envelope, Mailbox};

/// When to take the next step, unless news comes first.
pub enum Next {
    Now,
    After(Duration),
    OnNews,
}

/// A worker starts with nothing but the chain, and reads all that it needs from a database. It
/// drops what a fault may have spoiled, so a retry and a restart take the same path.
pub trait Worker: Send + Sized + 'static {
    const ROLE: Role;
    const DEPENDS_ON: Option<Role> = None;
    type Request: Send + 'static;

    fn new(chain: Arc<Chain>) -> Self;

    fn mailbox(chain: &Chain) -> &Mailbox<Self::Request>;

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
    Arc::new(Shell::<W> {
        chain: chain.clone(),
        worker: PhantomData,
    })
}

struct Shell<W> {
    chain: Arc<Chain>,
    worker: PhantomData<fn() -> W>,
}

struct Running<W> {
    worker: W,
    halted: bool,
    backoff: Backoff,
    alarm: Option<AbortOnDropHandle<()>>,
}

impl<W: Worker> Child for Shell<W> {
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
            chain: self.chain.clone(),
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
        self.chain.actor_ended(W::ROLE, cause);
    }
}

impl<W: Worker> Actor for Shell<W> {
    type Msg = Envelope<W::Request>;
    type State = Running<W>;
    type Arguments = ();

    async fn pre_start(
        &self,
        myself: ActorRef<Self::Msg>,
        (): (),
    ) -> Result<Running<W>, ActorProcessingErr> {
        self.chain.set_state(W::ROLE, State::Starting);
        self.mailbox().occupy(myself);
        self.mailbox().wake();
        Ok(Running {
            worker: W::new(self.chain.clone()),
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
        self.chain.set_state(W::ROLE, state);
        running.alarm = self.schedule(next);
        Ok(())
    }
}

impl<W: Worker> Shell<W> {
    fn mailbox(&self) -> &Mailbox<W::Request> {
        W::mailbox(&self.chain)
    }

    fn schedule(&self, next: Next) -> Option<AbortOnDropHandle<()>> {
        match next {
            Next::Now => self.mailbox().wake(),
            Next::OnNews => {}
            Next::After(delay) => {
                let chain = self.chain.clone();
                return Some(AbortOnDropHandle::new(tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    W::mailbox(&chain).wake();
                })));
            }
        }
        None
    }
}
