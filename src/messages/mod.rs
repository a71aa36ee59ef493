//! What actors say to each other.
//!
//! ractor's mailboxes are unbounded, so the protocol bounds them: news is a wake-up that carries
//! nothing and coalesces, and a sender has at most one request outstanding with each actor.

mod mailbox;

use std::sync::Arc;

use ractor::RpcReplyPort;

pub use mailbox::{Envelope, Gone, Mailbox, Pending};

use crate::actors::supervisor::Child;
use crate::chain::BlockRef;
use crate::storage::changes::BlockDelta;
use crate::storage::{Epoch, StoreError, Unwound};
use crate::sync::follow::{Order, Position};
use crate::sync::replica::Refusal;

/// From the reorg-handler to an actor that feeds a store: remove `first` and all that follows.
/// The order names a hash, so a late one finds nothing to remove.
pub struct Unwind {
    pub first: BlockRef,
    pub done: RpcReplyPort<()>,
}

/// From the action-validator to the ledger-writer.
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
}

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
