//! The Hub DB: the tables that nodes mirror, and what the node keeps beside them.

mod changes;
mod configs;
mod outbox;
mod stakes;
mod tables;
mod writer;

pub use changes::{Mark, Reach};
pub use configs::Setting;
pub use outbox::{Outbox, OutboxChange, Sent};
pub use stakes::{STAKE_LOOKUPS, STAKE_TABLES, StakeChange};
pub use tables::{Mirrored, Record};
pub use writer::{Completeness, HubWriter};

use super::{Engine, Place};

impl Engine {
    pub fn hub(&self) -> Place {
        let migrations = &[
            script!("hub/0001_protocol.sql"),
            script!("hub/0002_stakes.sql"),
            script!("hub/0003_node.sql"),
        ];
        self.place("Hub", "hub database".into(), migrations)
    }
}

/// The clock, as the hub's protocol counts it.
pub fn now() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}
