//! The live state: all that the rules read, in memory, each part mirroring a table.

mod balances;
mod grants;
mod matches;
mod names;
mod offers;
mod tokens;
mod tracked;

use balances::{Holdings, Pairs};
use grants::GrantIndex;
use matches::MatchQueue;
use names::Names;
pub use offers::Pair;
use offers::{MarketIndex, OfferIndex, Sorted};
pub use tokens::Lock;
use tokens::Owners;
pub use tracked::OrderedMap;
use tracked::{Mirror, Tracked, entities};

use crate::storage::changes::Changes;
use crate::storage::registry::indexer::commitment::Locked;
use crate::storage::registry::indexer::hub::{
    DispenserPrice, ForeignOffer, PendingMatch, SettledMatch,
};
use crate::storage::registry::indexer::staking::{
    Cooldown, Counters, Grant, RewardRound, Unclaimed,
};
use crate::storage::registry::indexer::state::{
    ActionMarks, DispenserLists, EmptyBalance, FileGate, IssuedTick, ListHead, ListVersion, Minted,
    Offer, Preferences, Sleeper, Terms, Tip, Totals, Trade, UnpaidMatch,
};
use crate::storage::registry::indexer::{
    Balance, FileMapping, IndexAddress, IndexTicker, Market, Pubkey,
};
use crate::storage::registry::{MalformedRow, Row, Table, TableRow};

entities! {
    Tip: () = |_row| ();
    Pubkey: u64 = |row| row.address_id;
    Minted: (u64, u64) = |row| (row.address_id, row.tick_id);
    Locked: (u64, u64) = |row| (row.address_id, row.tick_id);
    IssuedTick: u64 = |row| row.action_index;
    ActionMarks: u64 = |row| row.word;
    Preferences: u64 = |row| row.address_id;
    Sleeper: (u64, u64) = |row| (row.address_id, row.tick_id);
    ListVersion: u64 = |row| row.action_index;
    FileMapping: (u64, u64) = |row| (row.action_index, row.id);
    ListHead: u64 = |row| row.root;
    FileGate: String = |row| row.tick_key.clone();
}

/// Declares the state, so that no part can be left out of loading or of a block's changes.
macro_rules! state {
    ($($part:ident: $mirror:ident<$row:ty $(, $index:ty)?>,)+) => {
        #[derive(Default)]
        pub struct State {
            $(pub $part: $mirror<$row $(, $index)?>,)+
        }

        impl State {
            pub const TABLES: &[&Table] = &[$(<$row>::TABLE),+];

            pub fn load(&mut self, table: &Table, row: Row, present: bool) -> Result<(), MalformedRow> {
                $(if table == <$row>::TABLE {
                    return self.$part.load(row, present);
                })+
                Ok(())
            }

            pub fn flush(&mut self, changes: &mut Changes) {
                self.flush_token_rows(changes);
                $(self.$part.flush(changes);)+
            }
        }
    };
}

state! {
    tip: Tracked<Tip>,
    addresses: Names<IndexAddress>,
    ticks: Names<IndexTicker>,
    pubkeys: Tracked<Pubkey>,
    tokens: Tracked<Terms, Owners>,
    totals: Tracked<Totals>,
    balances: Tracked<Balance, Holdings>,
    empty_balances: Tracked<EmptyBalance, Pairs>,
    minted: Tracked<Minted>,
    locked: Tracked<Locked>,
    issued_ticks: Tracked<IssuedTick>,
    action_marks: Tracked<ActionMarks>,
    preferences: Tracked<Preferences>,
    sleepers: Tracked<Sleeper>,
    lists: Tracked<ListVersion>,
    list_heads: Tracked<ListHead>,
    file_gates: Tracked<FileGate>,
    file_mappings: Tracked<FileMapping>,
    offers: Tracked<Offer, OfferIndex>,
    dispenser_lists: Tracked<DispenserLists, Sorted>,
    unpaid_matches: Tracked<UnpaidMatch, Sorted>,
    markets: Tracked<Market, MarketIndex>,
    trades: Tracked<Trade, Sorted>,
    dispenser_prices: Tracked<DispenserPrice>,
    foreign_offers: Tracked<ForeignOffer>,
    pending_matches: Tracked<PendingMatch, MatchQueue>,
    settled_matches: Tracked<SettledMatch>,
    grants: Tracked<Grant, GrantIndex>,
    cooldowns: Tracked<Cooldown, Sorted>,
    reward_rounds: Tracked<RewardRound>,
    unclaimed: Tracked<Unclaimed>,
    counters: Tracked<Counters>,
}

/// What later actions can ask about an earlier one.
#[derive(Clone, Copy)]
pub enum Mark {
    Valid,
    /// A valid FILE that has a type.
    TypedFile,
}

/// SQLite's integers are signed.
const MARKS_PER_WORD: u64 = 63;

impl State {
    pub fn mark(&mut self, action: u64, mark: Mark) {
        self.set_mark(action, mark, true);
    }

    /// A BROADCAST or LINK looks for a valid row in the table that is named after the action.
    pub fn forbid_references(&mut self, action: u64) {
        self.set_mark(action, Mark::Valid, false);
    }

    fn set_mark(&mut self, action: u64, mark: Mark, is_set: bool) {
        let word = action / MARKS_PER_WORD;
        let mut marks = self.action_marks.get(word).cloned().unwrap_or_default();
        marks.word = word;
        let (bits, place) = (bits(&mut marks, mark), action % MARKS_PER_WORD);
        *bits = *bits & !(1 << place) | u64::from(is_set) << place;
        self.action_marks.set(marks);
    }

    pub fn is_marked(&self, action: u64, mark: Mark) -> bool {
        let marks = self.action_marks.get(action / MARKS_PER_WORD).cloned();
        marks.is_some_and(|mut marks| *bits(&mut marks, mark) >> (action % MARKS_PER_WORD) & 1 == 1)
    }

    pub fn preferences_of(&self, address: u64) -> Preferences {
        self.preferences.get(address).cloned().unwrap_or_default()
    }

    /// For an index that the state itself gave.
    pub fn offer(&self, action: u64) -> &Offer {
        self.offers.get(action).expect("an indexed offer exists")
    }
}

fn bits(marks: &mut ActionMarks, mark: Mark) -> &mut u64 {
    match mark {
        Mark::Valid => &mut marks.valid,
        Mark::TypedFile => &mut marks.typed_files,
    }
}
