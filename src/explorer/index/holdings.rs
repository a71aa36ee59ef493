//! The live state that wallets ask for most: names, tokens, and balances in both directions.

use std::cmp::Ordering;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::names::{Names, fold};
use super::tail::{Movements, Tail};
use super::{Index, Step};
use crate::chain::{ChainId, ChainParams, address};
use crate::explorer::Point;
use crate::explorer::cells::{Read, fetch_in, parse_index};
use crate::protocol::collation;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::{Connection, Tuples};

const TOKEN_COLUMNS: &str = "m.tick_id, m.id, m.supply, m.decimals, m.coin_price, m.owner_id, \
    m.description, (SELECT block_index FROM actions \
    WHERE action_index = m.action_index AND tx_index IS NOT NULL)";
/// Besides a credit or a debit, a token changes only with a row of one of these.
const TOKEN_EVENTS: [&str; 2] = ["issues", "escrows"];

pub struct Holdings {
    chain: ChainId,
    pub addresses: Names,
    pub ticks: Names,
    /// By tick id.
    pub tokens: IndexMap<u64, Token, foldhash::fast::RandomState>,
    /// By address id, in the order of their ticks.
    balances: HashMap<u64, Vec<Held>>,
    /// By tick id, in the order of `by_size`.
    holders: HashMap<u64, Vec<Held>>,
    movements: Movements,
    token_events: [Tail; 2],
}

pub struct Token {
    pub row: u64,
    pub supply: Option<Box<str>>,
    pub decimals: Option<u64>,
    pub coin_price: Option<Box<str>>,
    pub owner: Option<u64>,
    pub folded_description: Box<str>,
    /// Of the transaction that first issued it.
    pub height: Option<u64>,
}

/// A balance, with the id of its tick or of its holder.
#[derive(Clone)]
pub struct Held {
    pub id: u64,
    pub amount: Arc<str>,
}

/// Balances are plain decimals, so the longer whole part is the larger.
pub fn by_size(a: &Held, b: &Held) -> Ordering {
    let digits = |held: &Held| held.amount.find('.').unwrap_or(held.amount.len());
    (digits(a), &a.amount, b.id).cmp(&(digits(b), &b.amount, a.id))
}

impl Holdings {
    pub fn new(chain: ChainId) -> Self {
        Self {
            chain,
            addresses: Names::default(),
            ticks: Names::default(),
            tokens: IndexMap::default(),
            balances: HashMap::default(),
            holders: HashMap::default(),
            movements: Movements::default(),
            token_events: Default::default(),
        }
    }

    /// Case matters. But the ledger books every spelling under the first that it met, so an
    /// address's true spelling finds that too.
    pub fn address_id(&self, text: &str) -> Option<u64> {
        let name = self.addresses.find(text)?;
        let is_true = || address::to_exact_script(ChainParams::of(self.chain), text).is_some();
        (*name.text == *text || is_true()).then_some(name.id)
    }

    /// By name in any case, or by `^id`.
    pub fn tick_id(&self, text: &str) -> Option<u64> {
        let name = match text.strip_prefix('^').and_then(parse_index) {
            Some(id) => self.ticks.get(id),
            None => self.ticks.find(text),
        };
        name.map(|name| name.id)
    }

    pub fn balances(&self, address: Option<u64>) -> &[Held] {
        (address.and_then(|id| self.balances.get(&id))).map_or(&[], Vec::as_slice)
    }

    pub fn holders(&self, tick: Option<u64>) -> &[Held] {
        (tick.and_then(|id| self.holders.get(&id))).map_or(&[], Vec::as_slice)
    }

    pub fn balance(&self, address: u64, tick: u64) -> Option<&Arc<str>> {
        let balances = self.balances(Some(address));
        let found = balances.binary_search_by(|held| by_tick(&self.ticks, held.id, tick));
        Some(&balances[found.ok()?].amount)
    }

    fn put_token(&mut self, row: &[Value]) {
        let text = |at: usize| row[at].text().map(Box::from);
        let token = Token {
            row: row[1].int().unwrap_or(0),
            supply: text(2),
            decimals: row[3].int(),
            coin_price: text(4),
            owner: row[5].int(),
            folded_description: fold(row[6].text().unwrap_or_default()).into(),
            height: row[7].int(),
        };
        self.tokens.insert(row[0].int().unwrap_or(0), token);
    }

    /// Takes out the balances of `moved`, and puts in those that are stored now.
    fn replace(&mut self, moved: &[[u64; 2]], stored: Vec<([u64; 2], Arc<str>)>) {
        let mut revisions: [HashMap<u64, [Vec<Held>; 2]>; 2] = Default::default();
        let old = |pair: &[u64; 2]| Some((0, *pair, self.balance(pair[0], pair[1])?.clone()));
        let new = stored.into_iter().map(|(pair, amount)| (1, pair, amount));
        for (side, pair, amount) in moved.iter().filter_map(old).chain(new) {
            for (owner, revisions) in revisions.iter_mut().enumerate() {
                let (id, amount) = (pair[1 - owner], amount.clone());
                revisions.entry(pair[owner]).or_default()[side].push(Held { id, amount });
            }
        }
        let [by_address, by_token] = revisions;
        for (address, revision) in by_address {
            let order = |a: &Held, b: &Held| by_tick(&self.ticks, a.id, b.id);
            revise(self.balances.entry(address).or_default(), revision, order);
        }
        for (tick, revision) in by_token {
            revise(self.holders.entry(tick).or_default(), revision, by_size);
        }
    }

    async fn load(&mut self, db: &mut Connection) -> Result<(), StoreError> {
        let put = |_, row: &[Value]| self.put_token(row);
        (Tail(0).read(db, TOKEN_COLUMNS, "tokens m", put)).await?;
        let mut stored = Vec::new();
        let keep = |_, row: &[Value]| stored.extend(balance(row));
        (Tail(0).read(db, "address_id, tick_id, amount", "balances m", keep)).await?;
        self.replace(&[], stored);
        self.movements = Movements::end(db).await?;
        for (tail, table) in self.token_events.iter_mut().zip(TOKEN_EVENTS) {
            *tail = Tail::end_of(db, table).await?;
        }
        Ok(())
    }

    async fn update(&mut self, db: &mut Connection) -> Result<(), StoreError> {
        let moved = self.movements.read(db).await?;
        let mut ticks = HashSet::from_iter(moved.iter().map(|[_, tick]| *tick));
        for (tail, table) in self.token_events.iter_mut().zip(TOKEN_EVENTS) {
            let note = |_, row: &[Value]| ticks.extend(row[0].int());
            (tail.read(db, "m.tick_id", &format!("{table} m"), note)).await?;
        }
        let sql = format!("SELECT {TOKEN_COLUMNS} FROM tokens m WHERE m.tick_id IN ({{ids}})");
        for row in fetch_in(db, &sql, &Vec::from_iter(ticks)).await? {
            self.put_token(&row);
        }
        let stored = stored_balances(db, &moved).await?;
        self.replace(&moved, stored);
        Ok(())
    }
}

impl Index for Holdings {
    async fn advance(
        &mut self,
        db: &mut Connection,
        step: Step,
        _: Option<Point>,
    ) -> Result<(), StoreError> {
        if step != Step::Onward {
            *self = Self::new(self.chain);
        }
        (self.addresses.advance(db, "index_addresses", "address")).await?;
        self.ticks.advance(db, "index_tickers", "tick").await?;
        match step {
            Step::Onward => self.update(db).await,
            Step::Rewound(_) => self.load(db).await,
        }
    }
}

pub(super) async fn stored_balances(
    db: &mut Connection,
    pairs: &[[u64; 2]],
) -> Result<Vec<([u64; 2], Arc<str>)>, StoreError> {
    let keys = Vec::from_iter(pairs.iter().map(|pair| pair.map(u64::into_value)));
    let select = "SELECT address_id, tick_id, amount FROM balances";
    let select = Tuples::matching(select, &["address_id", "tick_id"]);
    let rows = select.fetch(db, &keys).await?;
    Ok(rows.iter().filter_map(|row| balance(row)).collect())
}

fn balance(row: &[Value]) -> Option<([u64; 2], Arc<str>)> {
    Some(([row[0].int()?, row[1].int()?], row[2].text()?.into()))
}

fn by_tick(ticks: &Names, a: u64, b: u64) -> Ordering {
    let [a, b] = [a, b].map(|id| ticks.text(id).unwrap_or_default());
    collation::bin_cmp(a, b)
}

/// Compares only around the entries that change; the others are just moved.
fn revise(
    sorted: &mut Vec<Held>,
    [removed, mut added]: [Vec<Held>; 2],
    order: impl Fn(&Held, &Held) -> Ordering,
) {
    let find = |held: &Held| sorted.binary_search_by(|other| order(other, held));
    added.sort_unstable_by(&order);
    let mut gone = Vec::from_iter(removed.iter().filter_map(|held| find(held).ok()));
    gone.sort_unstable_by(|a, b| b.cmp(a));
    let placed = |held| (find(&held).unwrap_or_else(|at| at), held);
    let added = Vec::from_iter(added.into_iter().map(placed));
    let mut revised = Vec::with_capacity(sorted.len() + added.len() - gone.len());
    let mut added = added.into_iter().peekable();
    for (position, held) in sorted.drain(..).enumerate() {
        while let Some((_, new)) = added.next_if(|(at, _)| *at == position) {
            revised.push(new);
        }
        if gone.pop_if(|at| *at == position).is_none() {
            revised.push(held);
        }
    }
    revised.extend(added.map(|(_, new)| new));
    *sorted = revised;
}
