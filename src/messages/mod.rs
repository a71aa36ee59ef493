//! What actors say to each other.
//!
//! ractor's mailboxes are unbounded, so the protocol bounds them: news is a wake-up that carries
//! nothing and coalesces, and a sender has at most one request outstanding with each actor.

mod mailbox;

use std::sync::Arc;

use ractor::RpcReplyPort;

pub use mailbox::{Envelope, Gone, Mailbox, Pending};

use crate::actors::supervisor::Child;
use crate::chain::{BlockRef, Coin};
use crate::hub::mirror::{Taken, Update};
use crate::hub::role::Call;
use crate::storage::changes::BlockDelta;
use crate::storage::hub::{Mark, OutboxChange, StakeChange};
use crate::storage::{Epoch, StoreError, Unwound};
use crate::sync::follow::{Order, Position};
use crate::sync::replica::Refusal;

/// From the reorg-handler to an actor that feeds a store: remove `first` and all that follows.
/// The order names a hash, so a late one finds nothing to remove.
pub struct Unwind {
    pub first: BlockRef,
    pub done: RpcReplyPort<()>,
}

/// To the ledger-writer: from the action-validator, but for notes.
pub enum WriterRequest {
    /// Starts an epoch. Once it is answered, no earlier work can reach the database.
    Attach(RpcReplyPort<Epoch>),
    Commit {
        epoch: Epoch,
        blocks: Vec<BlockDelta>,
        done: RpcReplyPort<Result<(), StoreError>>,
    },
    Unwind {
        epoch: Epoch,
        first: BlockRef,
        done: RpcReplyPort<Result<(Epoch, Option<Unwound>), StoreError>>,
    },
    Note {
        note: Note,
        done: Reply<()>,
    },
}

/// What the Indexer DB keeps that belongs to no block.
pub enum Note {
    /// The blocks agree with this state of the hub's rows.
    Reviewed(Mark),
    PushGeneration(u64),
}

/// To the hub actor. Each is one transaction.
pub enum HubRequest {
    Call(Vec<Call>, Reply<Vec<serde_json::Value>>),
    Mirror(Vec<Update>, Reply<Taken>),
    Outbox(Coin, OutboxChange, Reply<()>),
    Stakes(StakeChange, Reply<()>),
}

pub type Reply<T> = RpcReplyPort<Result<T, StoreError>>;

/// From a follower's sync-peer to its ledger-writer.
pub struct CopyRequest {
    pub order: Order,
    pub done: RpcReplyPort<Result<Position, Refusal>>,
}

pub enum SupervisorMessage {
    /// A child's back-off is over.
    Start,
    /// Supervise one more child, from now on.
    Adopt(Arc<dyn Child>),
    /// Kill the named child and start it again at once. Answers whether there is such a child.
    Restart(String, RpcReplyPort<bool>),
}
