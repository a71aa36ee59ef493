//! The open orders of each market, and their sums by price.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::tail::Tail;
use super::{Index, Step};
use crate::explorer::Point;
use crate::explorer::cells::{Read, fetch_in, has_status};
use crate::explorer::queries::offers;
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::registry::Value;
use crate::storage::sql::Connection;

#[derive(Default)]
pub struct Book {
    orders: HashMap<u64, Order>,
    /// By the tick ids that are given and wanted.
    offers: HashMap<[u64; 2], Offers>,
    statuses: Tail,
    matches: Tail,
}

/// Each pair is of what it gives, then of what it wants.
struct Order {
    ticks: [u64; 2],
    /// Of one unit, in the other tick.
    prices: [Amount; 2],
    remaining: [String; 2],
}

#[derive(Default)]
struct Offers {
    /// Address ids, by action index.
    sources: BTreeMap<u64, Option<u64>>,
    /// As sales of what they give, then as purchases of what they want.
    levels: [BTreeMap<Amount, Level>; 2],
}

#[derive(Default)]
struct Level {
    sum: Amount,
    orders: BTreeSet<u64>,
}

impl Book {
    /// Prices and amounts of `ticks[side]`, cheapest first.
    pub fn levels(&self, ticks: [u64; 2], side: usize) -> Vec<[String; 2]> {
        let levels = self.offers.get(&ticks).map(|offers| &offers.levels[side]);
        let describe = |(price, level): (&Amount, &Level)| {
            let only = level.orders.first().filter(|_| level.orders.len() == 1);
            let stored = only.map(|action| self.orders[action].remaining[side].clone());
            let amount = stored.unwrap_or_else(|| level.sum.to_string());
            [price.to_string(), amount]
        };
        levels.into_iter().flatten().map(describe).collect()
    }

    /// Of both sides of a market, oldest first.
    pub fn orders(&self, [a, b]: [u64; 2], source: Option<u64>) -> Vec<u64> {
        let sides = BTreeSet::from([[a, b], [b, a]]);
        let offers = sides.iter().filter_map(|ticks| self.offers.get(ticks));
        let orders = offers.flat_map(|offers| &offers.sources);
        let own = orders.filter(|(_, owner)| source.is_none() || **owner == source);
        let mut actions = Vec::from_iter(own.map(|(action, _)| *action));
        actions.sort();
        actions
    }

    fn insert(&mut self, action: u64, source: Option<u64>, order: Order) {
        let offers = self.offers.entry(order.ticks).or_default();
        offers.sources.insert(action, source);
        for (side, levels) in offers.levels.iter_mut().enumerate() {
            let level = levels.entry(order.prices[side].clone()).or_default();
            level.sum += &Amount::loose(Some(&order.remaining[side]));
            level.orders.insert(action);
        }
        self.orders.insert(action, order);
    }

    fn remove(&mut self, action: u64) -> Option<()> {
        let order = self.orders.remove(&action)?;
        let offers = self.offers.get_mut(&order.ticks)?;
        offers.sources.remove(&action);
        for (side, levels) in offers.levels.iter_mut().enumerate() {
            let level = levels.get_mut(&order.prices[side])?;
            level.sum -= &Amount::loose(Some(&order.remaining[side]));
            level.orders.remove(&action);
            if level.orders.is_empty() {
                levels.remove(&order.prices[side]);
            }
        }
        Some(())
    }
}

impl Index for Book {
    async fn advance(
        &mut self,
        db: &mut Connection,
        step: Step,
        _: Option<Point>,
    ) -> Result<(), StoreError> {
        if step != Step::Onward {
            *self = Self::default();
            self.matches = Tail::end_of(db, "order_matches").await?;
        }
        let (mut statuses, mut matches) = (self.statuses, self.matches);
        let mut to_read = HashSet::default();
        let note_match = |_, row: &[Value]| {
            let open = |action: &u64| self.remove(*action).is_some();
            to_read.extend(row.iter().filter_map(Read::int).filter(open));
        };
        let columns = "m.give_action_index, m.get_action_index";
        (matches.read(db, columns, "order_matches m", note_match)).await?;
        let note_status = |_, row: &[Value]| {
            let action = row[0].int().unwrap_or(0);
            self.remove(action);
            match row[1].int() {
                Some(1) => to_read.insert(action),
                _ => to_read.remove(&action),
            };
        };
        let is_open = has_status("m.status_id", "open");
        let columns = format!("m.order_action_index, {is_open}");
        (statuses.read(db, &columns, "order_statuses m", note_status)).await?;
        (self.statuses, self.matches) = (statuses, matches);

        let actions = Vec::from_iter(to_read);
        let fills = offers::fills(db, &actions).await?;
        let sql = "SELECT m.action_index, m.give_tick_id, m.get_tick_id, m.give_amount, \
            m.get_amount, (SELECT source_id FROM transactions WHERE tx_index = a.tx_index) \
            FROM orders m LEFT JOIN actions a ON a.action_index = m.action_index \
            WHERE m.action_index IN ({ids})";
        for row in fetch_in(db, sql, &actions).await? {
            // An order for the coin or for an ownership is in no book.
            if let [Some(action), Some(gives), Some(wants)] = [0, 1, 2].map(|at| row[at].int())
                && let [Some(give), Some(get)] = [3, 4].map(|at| row[at].text())
            {
                let order = Order {
                    ticks: [gives, wants],
                    prices: [offers::price(get, give), offers::price(give, get)],
                    remaining: offers::remaining([give, get], fills.get(&action)),
                };
                self.insert(action, row[5].int(), order);
            }
        }
        Ok(())
    }
}
