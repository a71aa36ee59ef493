//! The words of every broadcast, for searching.

use super::names::fold;
use super::tail::Tail;
use super::{Index, Step};
use crate::explorer::Point;
use crate::explorer::cells::Read;
use crate::storage::StoreError;
use crate::storage::registry::Value;
use crate::storage::sql::Connection;

/// Folded text has no capitals, so no search runs from a message into its memo.
const SEPARATOR: char = 'X';

#[derive(Default)]
pub struct Broadcasts(Vec<Broadcast>);

struct Broadcast {
    action: u64,
    height: Option<u64>,
    folded: Box<str>,
}

impl Broadcasts {
    /// Their action indexes, oldest first.
    pub fn containing(&self, folded: &str) -> Vec<u64> {
        let found = self.0.iter().filter(|it| it.folded.contains(folded));
        found.map(|it| it.action).collect()
    }
}

impl Index for Broadcasts {
    async fn advance(
        &mut self,
        db: &mut Connection,
        step: Step,
        _: Option<Point>,
    ) -> Result<(), StoreError> {
        if let Step::Rewound(kept) = step {
            self.0.retain(|it| kept.is_some() && it.height <= kept);
        }
        let columns = "m.message, (SELECT memo FROM index_memos WHERE id = m.memo_id), \
                       (SELECT block_index FROM actions WHERE action_index = m.action_index)";
        let mut tail = Tail(self.0.last().map_or(0, |last| last.action));
        let add = |action, row: &[Value]| {
            let [message, memo] = [0, 1].map(|at| fold(row[at].text().unwrap_or_default()));
            self.0.push(Broadcast {
                action,
                height: row[2].int(),
                folded: format!("{message}{SEPARATOR}{memo}").into(),
            });
        };
        tail.read(db, columns, "broadcasts m", add).await
    }
}
