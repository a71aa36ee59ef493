//! Starts children in order and restarts those that die, along with those that depend on them.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr, SupervisionEvent};
use tokio::time::Instant;

use crate::backoff::Backoff;
use crate::limits::LONGEST_RESTART_DELAY;
use crate::messages::SupervisorMessage;

/// How to run one child.
pub trait Child: Send + Sync {
    fn name(&self) -> String;

    /// An earlier child whose death invalidates this one's memory.
    fn depends_on(&self) -> Option<String> {
        None
    }

    fn spawn(
        self: Arc<Self>,
        supervisor: ActorCell,
    ) -> BoxFuture<'static, Result<ActorCell, SpawnErr>>;

    /// The child has ended, and will be started again.
    fn ended(&self, cause: &str);
}

pub struct Supervisor;

pub struct Slot {
    child: Arc<dyn Child>,
    running: Option<ActorCell>,
    start_at: Instant,
    backoff: Backoff,
}

impl Slot {
    fn new(child: Arc<dyn Child>) -> Self {
        Self {
            child,
            running: None,
            start_at: Instant::now(),
            backoff: Backoff::up_to(LONGEST_RESTART_DELAY),
        }
    }
}

impl Actor for Supervisor {
    type Msg = SupervisorMessage;
    type State = Vec<Slot>;
    type Arguments = Vec<Arc<dyn Child>>;

    async fn pre_start(
        &self,
        myself: ActorRef<Self::Msg>,
        children: Self::Arguments,
    ) -> Result<Vec<Slot>, ActorProcessingErr> {
        let mut slots: Vec<_> = children.into_iter().map(Slot::new).collect();
        start_due(&myself, &mut slots).await?;
        Ok(slots)
    }

    async fn handle(
        &self,
        myself: ActorRef<Self::Msg>,
        message: Self::Msg,
        slots: &mut Vec<Slot>,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            SupervisorMessage::Start => start_due(&myself, slots).await,
            SupervisorMessage::Adopt(child) => {
                slots.push(Slot::new(child));
                start_due(&myself, slots).await
            }
            SupervisorMessage::Restart(name, reply) => {
                let found = slots.iter().position(|slot| slot.child.name() == name);
                if let Some(position) = found {
                    end(slots, position, "killed on request", Instant::now()).await;
                    start_due(&myself, slots).await?;
                }
                reply.send(found.is_some()).ok();
                Ok(())
            }
        }
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Self::Msg>,
        event: SupervisionEvent,
        slots: &mut Vec<Slot>,
    ) -> Result<(), ActorProcessingErr> {
        let (actor, cause) = match event {
            SupervisionEvent::ActorFailed(actor, error) => (actor, format!("panicked: {error}")),
            SupervisionEvent::ActorTerminated(actor, _, reason) => {
                (actor, reason.unwrap_or_else(|| "stopped".into()))
            }
            _ => return Ok(()),
        };
        // A child that this supervisor ended itself is in no slot any more.
        if let Some(position) = slots
            .iter()
            .position(|slot| slot.running.as_ref() == Some(&actor))
        {
            let delay = slots[position].backoff.next_delay();
            end(slots, position, &cause, Instant::now() + delay).await;
            myself.send_after(delay, || SupervisorMessage::Start);
        }
        Ok(())
    }

    async fn post_stop(
        &self,
        _: ActorRef<Self::Msg>,
        slots: &mut Vec<Slot>,
    ) -> Result<(), ActorProcessingErr> {
        for actor in slots
            .iter_mut()
            .rev()
            .filter_map(|slot| slot.running.take())
        {
            kill(actor).await;
        }
        Ok(())
    }
}

/// Ends a child and its dependants in reverse order, and sets when they may start again.
async fn end(slots: &mut [Slot], position: usize, cause: &str, restart_at: Instant) {
    let name = slots[position].child.name();
    for (index, slot) in slots.iter_mut().enumerate().rev() {
        if index == position || slot.child.depends_on().as_ref() == Some(&name) {
            slot.start_at = restart_at;
            if let Some(actor) = slot.running.take() {
                kill(actor).await;
                match index == position {
                    true => slot.child.ended(cause),
                    false => slot.child.ended(&format!("restarted with the {name}")),
                }
            }
        }
    }
}

async fn start_due(
    myself: &ActorRef<SupervisorMessage>,
    slots: &mut [Slot],
) -> Result<(), ActorProcessingErr> {
    for slot in slots {
        if slot.running.is_none() && slot.start_at <= Instant::now() {
            slot.running = Some(slot.child.clone().spawn(myself.get_cell()).await?);
        }
    }
    Ok(())
}

/// Returns once the actor has really ended. Killing is safe at any point, so there is no gentler way.
async fn kill(actor: ActorCell) {
    // An error only says that it had ended already.
    actor.kill_and_wait(None).await.ok();
}
