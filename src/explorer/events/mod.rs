//! The WebSocket's events. They are read from the database, for live and resuming clients alike.
//!
//! A batch leads from one position on the chain to another. A subscriber takes a published batch
//! if it starts where the subscriber stands, and otherwise reads its own, so none is lost or repeated.

mod blocks;
mod particulars;
mod publish;
mod resume;
mod updates;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

pub use self::blocks::next_batch;
pub use self::publish::{Audience, Interest, Presence};
pub use self::resume::{Floor, Since, start};
pub use self::updates::snapshot;
use super::index::fold;
use super::{Point, Reading};
use crate::chain::ChainId;

/// Names are folded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Blocks,
    Actions,
    Mempool,
    Network,
    Address(Spelling),
    Token(String),
    Market([String; 2]),
    Dispenser(u64),
    /// For actions that this node does not implement.
    Attestation,
    BetFeed(u64),
}

/// Equal to any other spelling of the same address.
#[derive(Clone, Debug, Eq)]
pub struct Spelling {
    folded: String,
    text: String,
}

impl PartialEq for Spelling {
    fn eq(&self, other: &Self) -> bool {
        self.folded == other.folded
    }
}

impl Hash for Spelling {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.folded.hash(hasher);
    }
}

/// The end of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub point: Option<Point>,
    pub last_action: u64,
}

/// The height, the action index, and the order among one action's events.
pub type Place = (u64, u64, u64);

pub struct Event {
    pub kind: &'static str,
    /// The kind of action that it tells of.
    pub action: Option<String>,
    /// Of an event of the chain's history, which can be replayed.
    place: Option<(Point, Place)>,
    /// Of an update: the last action that changed its subject, unless a reorg did.
    cause: Option<Place>,
    /// Its frame up to and with `data`.
    head: String,
    data_start: usize,
}

#[derive(Default)]
pub struct Batch {
    pub from: Position,
    pub to: Position,
    pub reaches_tip: bool,
    /// It comes first, and is for every channel of the chain.
    pub reorg: Option<Event>,
    pub events: Vec<Event>,
    routes: HashMap<Channel, Vec<usize>>,
}

impl Channel {
    pub fn address(address: &str) -> Self {
        Self::Address(Spelling {
            folded: fold(address),
            text: address.into(),
        })
    }

    pub fn token(tick: &str) -> Self {
        Self::Token(fold(tick))
    }

    pub fn market(first: &str, second: &str) -> Self {
        Self::Market([first, second].map(fold))
    }
}

impl Event {
    pub fn new(chain: ChainId, kind: &'static str, data: impl Into<Value>) -> Self {
        let (ChainId { coin, network }, now) = (chain, jiff::Timestamp::now().as_millisecond());
        let head = format!(
            r#"{{"type":"{kind}","chain":"{coin}","network":"{network}","timestamp":{now},"data":"#
        );
        Self {
            kind,
            action: None,
            place: None,
            cause: None,
            data_start: head.len(),
            head: head + &data.into().to_string(),
        }
    }

    /// The frame before its `data`, and that.
    pub fn parts(&self) -> (&str, &str) {
        self.head.split_at(self.data_start)
    }

    /// Otherwise it gives a present state.
    pub fn is_history(&self) -> bool {
        self.place.is_some()
    }
}

impl Batch {
    /// The numbers of a channel's events, in order.
    pub fn of(&self, channel: &Channel) -> &[usize] {
        self.routes.get(channel).map_or(&[], Vec::as_slice)
    }

    fn push(&mut self, event: Event, channels: impl IntoIterator<Item = Channel>) {
        for channel in channels {
            let route = self.routes.entry(channel).or_default();
            if route.last() != Some(&self.events.len()) {
                route.push(self.events.len());
            }
        }
        self.events.push(event);
    }
}

impl Reading {
    pub fn position(&self) -> Position {
        Position {
            point: self.stamp.tip,
            last_action: self.stamp.last_action,
        }
    }
}

/// What a subscriber is sent. `Err` says that the node itself missed some of the mempool's events.
pub type MempoolBatch = Result<Arc<Batch>, ()>;
