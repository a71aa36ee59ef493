//! Why an actor cannot go on, sorted by what happens next. A bug is neither: it panics, and the
//! supervisor restarts the actor.

use crate::chain::NodeError;
use crate::messages::Gone;
use crate::storage::StoreError;

#[derive(Debug)]
pub enum Fault {
    /// Will mend by itself, so it is retried for ever.
    Wait(String),
    /// Will not, so nothing is retried until an operator acts.
    Halt(String),
}

impl Fault {
    /// The block-poller halts on a coin node that is unusable. Other actors only wait for its
    /// repair, so that one restart is enough afterwards.
    pub fn aside(error: NodeError) -> Self {
        Self::Wait(error.to_string())
    }

    /// A follower has nothing to rebuild from.
    pub fn of_copy(error: StoreError) -> Self {
        match error {
            StoreError::Damaged(_) => Self::Halt(format!("{error}. Delete it to copy it again")),
            other => other.into(),
        }
    }
}

impl From<StoreError> for Fault {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Unavailable(_) | StoreError::Stale(_) => Self::Wait(error.to_string()),
            StoreError::Damaged(_) => Self::Halt(format!(
                "{error}. Rebuild an Indexer DB with `xchaind reindex`; delete a Decoder DB to sync it again"
            )),
            StoreError::Refused(_) => Self::Halt(error.to_string()),
        }
    }
}

impl From<NodeError> for Fault {
    fn from(error: NodeError) -> Self {
        match error {
            NodeError::Unavailable(_) => Self::Wait(error.to_string()),
            NodeError::Unusable(_) => Self::Halt(error.to_string()),
        }
    }
}

impl From<Gone> for Fault {
    fn from(error: Gone) -> Self {
        Self::Wait(error.to_string())
    }
}
