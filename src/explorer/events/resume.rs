//! Where a client that comes back is to start.

use std::net::IpAddr;

use super::blocks::{END, end_of};
use super::{Batch, Event, Place, Position};
use crate::explorer::cells::parse_index;
use crate::explorer::{Outcome, Point, Reading};
use crate::storage::registry::Cell;

/// The last thing that a client has.
#[derive(Clone, Copy, PartialEq)]
pub enum Since {
    Action(u64),
    Block(u64),
    Event(Point, Place),
}

/// What a client already has of the first blocks that are replayed.
#[derive(Clone, Copy, Default)]
pub struct Floor {
    place: Option<Place>,
    action: u64,
    /// The block that `place` lies in.
    block: Option<Point>,
}

impl Since {
    pub fn from_cursor(cursor: &str) -> Option<Self> {
        let parts = cursor.split('-').map(|it| u64::from_str_radix(it, 16).ok());
        let [height, action, order, fingerprint] = parts.collect::<Option<Vec<_>>>()?[..] else {
            return None;
        };
        let point = Point {
            height,
            fingerprint,
        };
        Some(Self::Event(point, (height, action, order)))
    }

    /// From a number, or a string of digits.
    pub fn index(value: &serde_json::Value) -> Option<u64> {
        value.as_u64().or_else(|| parse_index(value.as_str()?))
    }
}

impl Event {
    pub fn cursor(&self) -> Option<String> {
        let (Point { fingerprint, .. }, (height, action, order)) = self.place?;
        Some(format!("{height:x}-{action:x}-{order:x}-{fingerprint:x}"))
    }
}

impl Floor {
    /// Nothing is had of a branch that has replaced the floor's block since it was looked up.
    pub fn meet(&mut self, batch: &Batch) {
        let first = batch.events.first().and_then(|event| event.place);
        let is_other = |(point, _): (Point, Place)| {
            (self.block).is_some_and(|own| own.height == point.height && own != point)
        };
        if batch.reorg.is_some() || first.is_some_and(is_other) {
            *self = Self::default();
        }
    }

    pub fn hides(&self, event: &Event) -> bool {
        let is_had =
            |place: Place| (1..=self.action).contains(&place.1) || Some(place) <= self.place;
        (event.place.map(|(_, place)| place).or(event.cause)).is_some_and(is_had)
    }
}

/// A position on a branch that is gone makes the first batch begin with a reorg.
pub async fn start(
    reading: &mut Reading,
    since: Since,
    client: IpAddr,
) -> Outcome<(Position, Floor)> {
    let (explorer, tip) = (reading.explorer.clone(), reading.position());
    let db = reading.db().await?;
    let (place, action) = match since {
        Since::Block(height) => (
            (height.min(tip.point.map_or(0, |it| it.height)), END, END),
            0,
        ),
        Since::Event(point, place) => {
            if explorer.lineage.survivor(db, Some(point)).await? != Some(point) {
                let (point, last_action) = (Some(point), 0);
                return Ok((Position { point, last_action }, Floor::default()));
            }
            (place, 0)
        }
        Since::Action(index) => {
            // An index names no branch, but where the client's address last left off does.
            if let Some(left) = explorer.audience.departure(client, index)
                && let Ok(kept) = explorer.lineage.survivor(db, left.point).await
                && kept != left.point
                && end_of(db, kept).await?.last_action < index
            {
                return Ok((left, Floor::default()));
            }
            let sql = "SELECT block_index FROM actions WHERE action_index <= ? \
                       ORDER BY action_index DESC LIMIT 1";
            let index = index.min(tip.last_action);
            match db.scalar(sql, [&index.into_value()]).await? {
                Some(height) => ((height, index, END), index),
                None => return Ok(Default::default()),
            }
        }
    };
    let mut blocks = explorer
        .lineage
        .down_from(db, place.0, 2)
        .await?
        .into_iter();
    let floor = Floor {
        place: Some(place),
        action,
        block: blocks.next(),
    };
    Ok((end_of(db, blocks.next()).await?, floor))
}
