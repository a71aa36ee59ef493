//! An actor's address, which stays the same when the actor is restarted.

use std::sync::{Mutex, MutexGuard};

use ractor::concurrency::{OneshotReceiver, oneshot};
use ractor::{ActorRef, RpcReplyPort};

use crate::lock::Lock;

pub enum Envelope<M> {
    /// There may be work to do.
    Wake,
    Request(M),
}

/// The actor died, or is in no state to answer. What became of the request is in the database.
#[derive(Debug, thiserror::Error)]
#[error("the {0} did not answer")]
pub struct Gone(&'static str);

pub struct Mailbox<M> {
    owner: &'static str,
    slot: Mutex<Slot<M>>,
}

struct Slot<M> {
    actor: Option<ActorRef<Envelope<M>>>,
    wake_queued: bool,
}

impl<M: Send + 'static> Mailbox<M> {
    pub fn new(owner: &'static str) -> Self {
        Self {
            owner,
            slot: Mutex::new(Slot {
                actor: None,
                wake_queued: false,
            }),
        }
    }

    /// Points the address at a new incarnation.
    pub fn occupy(&self, actor: ActorRef<Envelope<M>>) {
        *self.slot() = Slot {
            actor: Some(actor),
            wake_queued: false,
        };
    }

    /// Queues a wake-up, unless one is queued. One sent to a dead actor is not missed, since every
    /// actor looks for work when it starts.
    pub fn wake(&self) {
        let mut slot = self.slot();
        if !slot.wake_queued {
            slot.wake_queued = slot.send(Envelope::Wake);
        }
    }

    /// The owner calls this before it looks for work, so that later news wakes it again.
    pub fn woken(&self) {
        self.slot().wake_queued = false;
    }

    pub fn ask<T: Send + 'static>(&self, request: impl FnOnce(RpcReplyPort<T>) -> M) -> Pending<T> {
        let (port, answer) = oneshot();
        // An undelivered request drops its port, which the answer reports.
        self.slot().send(Envelope::Request(request(port.into())));
        Pending {
            owner: self.owner,
            answer,
        }
    }

    fn slot(&self) -> MutexGuard<'_, Slot<M>> {
        self.slot.locked()
    }
}

impl<M: Send + 'static> Slot<M> {
    fn send(&self, envelope: Envelope<M>) -> bool {
        self.actor
            .as_ref()
            .is_some_and(|actor| actor.cast(envelope).is_ok())
    }
}

/// A request that has been sent.
pub struct Pending<T> {
    owner: &'static str,
    answer: OneshotReceiver<T>,
}

impl<T> Pending<T> {
    pub async fn answer(self) -> Result<T, Gone> {
        self.answer.await.map_err(|_| Gone(self.owner))
    }
}
