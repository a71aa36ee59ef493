//! When a chain is asked for the partner of a lone leg, and which stretch of its time.

use std::ops::RangeInclusive;

use super::tables::{FeedRow, SearchRow};
use super::{Session, legs_in, load_groups, select, text};
use crate::bridge::matching::Pair;
use crate::bridge::{Catalog, Findings, Leg, Side, engines};
use crate::limits::bridge::{CLOCK_DRIFT_SECONDS, FIRST_SEARCH_SECONDS, LONGEST_DELAY_SECONDS};
use crate::storage::StoreError;
use crate::storage::registry::Cell;
use crate::storage::sql::Tuples;

/// A source is never looked for less far back, whatever is left of its deadline.
const SHORTEST_LOOK_BACK_SECONDS: u64 = 86_400;

pub struct Wanted {
    /// The leg that has no partner.
    pub leg: Leg,
    /// Where the partner may be that has not been looked.
    pub times: RangeInclusive<u64>,
    row: SearchRow,
}

pub(super) fn for_lone(catalog: &Catalog, pair: &Pair) -> Vec<SearchRow> {
    let leg = pair.first();
    let row = |feed: &String| SearchRow {
        group_id: leg.group,
        feed: feed.clone(),
        due_at: leg.time
            + if leg.side == Side::Source {
                FIRST_SEARCH_SECONDS
            } else {
                0
            },
        searched_to: 0,
    };
    engines::searchable(catalog, leg).map(row).collect()
}

impl Session {
    /// The next search that is due on a feed. Those whose partner came by itself are dropped, and
    /// the flag says whether more are due.
    pub async fn next_search(
        &mut self,
        feed: &FeedRow,
        now: u64,
    ) -> Result<(Option<Wanted>, bool), StoreError> {
        let condition = "WHERE feed = ? AND due_at <= ? ORDER BY due_at LIMIT 256";
        let due = [text(&feed.name), now.into_value()];
        let rows: Vec<SearchRow> = select(&mut self.connection, condition, &due).await?;
        if rows.is_empty() {
            return Ok((None, false));
        }
        // In a transaction, so that a reorg cannot reopen a transfer between the look and the drop.
        self.begin().await?;
        let ids = Vec::from_iter(rows.iter().map(|row| row.group_id));
        let (_, groups) = load_groups(&mut self.connection, &ids).await?;
        let (mut wanted, mut settled) = (None, Vec::new());
        for row in rows {
            let pairs = groups.pairs(row.group_id);
            match pairs
                .iter()
                .find(|it| it.source.is_none() || it.destination.is_none())
            {
                Some(lone) if wanted.is_none() => {
                    wanted = Some(Wanted::new(lone.first(), row, feed))
                }
                Some(_) => {}
                None => settled.push(row),
            }
        }
        self.drop_searches(settled).await?;
        self.commit().await?;
        Ok((wanted, true))
    }

    /// Stores the partner if it is among the findings, and settles when to look again.
    pub async fn end_search(
        &mut self,
        seen: &FeedRow,
        wanted: Wanted,
        mut found: Findings,
        now: u64,
    ) -> Result<(), StoreError> {
        let Wanted {
            leg,
            times,
            mut row,
        } = wanted;
        self.begin_at(seen).await?;
        let known = Vec::from_iter(
            legs_in(&mut self.connection, &[leg.group])
                .await?
                .iter()
                .map(Leg::id),
        );
        // Any other leg would start searches of its own, ever further back.
        found
            .legs
            .retain(|it| it.group == leg.group && !known.contains(&it.id()));
        let Findings {
            legs, mut evidence, ..
        } = found;
        evidence.retain(|it| legs.iter().any(|leg| leg.tx == it.hash));
        self.store(
            &seen.name,
            Findings {
                legs,
                evidence,
                ..Findings::default()
            },
        )
        .await?;
        if leg.side == Side::Destination || now > leg.deadline {
            self.drop_searches(vec![row]).await?;
        } else {
            let age = now.saturating_sub(leg.time).max(FIRST_SEARCH_SECONDS);
            (row.due_at, row.searched_to) = ((now + 3 * age).min(leg.deadline + 1), *times.end());
            self.put([row]).await?;
        }
        self.commit().await
    }

    async fn drop_searches(&mut self, rows: Vec<SearchRow>) -> Result<(), StoreError> {
        let keys = rows
            .into_iter()
            .map(|it| [it.group_id.into_value(), it.feed.into_value()]);
        let delete = Tuples::matching("DELETE FROM searches", &["group_id", "feed"]);
        delete
            .execute(&mut self.connection, &Vec::from_iter(keys))
            .await
    }
}

impl Wanted {
    fn new(leg: &Leg, row: SearchRow, feed: &FeedRow) -> Self {
        let patience = leg.deadline.saturating_sub(leg.time);
        let look_back = patience.clamp(SHORTEST_LOOK_BACK_SECONDS, LONGEST_DELAY_SECONDS);
        let (since, until) = match leg.side {
            Side::Source => (leg.time.max(row.searched_to), leg.deadline.max(leg.time)),
            _ => (leg.time.saturating_sub(look_back), leg.time),
        };
        Self {
            leg: leg.clone(),
            times: since.saturating_sub(CLOCK_DRIFT_SECONDS)
                ..=feed.time.min(until + CLOCK_DRIFT_SECONDS),
            row,
        }
    }
}
