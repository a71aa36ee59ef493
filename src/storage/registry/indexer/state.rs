//! What the ledger holds in memory. The protocol's tables imply all of it, but only as sums over
//! history, which a start or a reorg must not have to read.
//!
//! Here an address or tick id of 0 means none, and as a tick it stands for the coin itself.

use std::sync::Arc;

use crate::protocol::Amount;
use crate::storage::registry::{Cell, Value};

crate::storage::registry::tables! {
    /// One row: what the next block continues from.
    Tip in "node_tip", Keyed(&["id"]) => {
        id: u8 = Int,
        blocks: u64 = Int,
        tx_index: u64 = Int,
        /// Not `action_index`: a stock sync server would send the row again with each catch-up.
        last_action: u64 = Int,
        ledger_hash: String = LongText,
        actions_hash: String = LongText,
        contract_hash: String = LongText,
        /// What the stored leaves must add up to; null before the commitment begins.
        balances_root: Option<String> = LongText,
    }

    /// A token's valid ISSUEs folded together. Values stay as sent, since locks compare text.
    Terms in "node_tokens", Keyed(&["tick_id"]) => {
        tick_id: u64 = Int,
        token_id: u64 = Int,
        first_action: u64 = Int,
        last_action: u64 = Int,
        owner_id: u64 = Int,
        /// The offer that holds the ownership.
        escrow_action: Option<u64> = Int,
        decimals: u8 = Int,
        max_supply: Option<String> = LongText,
        max_mint: Option<String> = LongText,
        description: Option<String> = LongText,
        callback_block: Option<String> = LongText,
        callback_tick_id: u64 = Int,
        callback_amount: Option<String> = LongText,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        mint_address_max: Option<String> = LongText,
        mint_start_block: Option<String> = LongText,
        mint_stop_block: Option<String> = LongText,
        /// One bit per lock: whether it was ever sent, and whether as 1.
        locks_sent: u8 = Int,
        locks_set: u8 = Int,
    }

    /// Running totals of a token's entries, before any rounding.
    Totals in "node_totals", Keyed(&["tick_id"]) => {
        tick_id: u64 = Int,
        credits_less_debits: Amount = LongText,
        escrows: Amount = LongText,
    }

    /// A balance that is zero. SWEEP still moves it, and it keeps its `balances` id.
    EmptyBalance in "node_empty_balances", Keyed(&["id"]) => {
        id: u64 = Int,
        address_id: u64 = Int,
        tick_id: u64 = Int,
        /// An address that was only ever credited zero counts as a holder.
        is_holder: bool = Int,
        /// Not so if it was only ever debited zero, and then SWEEP passes it over.
        was_credited: bool = Int,
    }

    Minted in "node_minted", Keyed(&["address_id", "tick_id"]) => {
        address_id: u64 = Int,
        tick_id: u64 = Int,
        by_itself: Amount = LongText,
        /// With what others minted to it, which is kept only on networks where that ever counted.
        credited: Amount = LongText,
    }

    /// The tick of each valid ISSUE, for LINK.
    IssuedTick in "node_issues", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        tick_id: u64 = Int,
    }

    /// One bit for each of 63 consecutive actions, which later actions may refer to.
    ActionMarks in "node_action_marks", Keyed(&["word"]) => {
        word: u64 = Int,
        valid: u64 = Int,
        typed_files: u64 = Int,
    }

    Preferences in "node_preferences", Keyed(&["address_id"]) => {
        address_id: u64 = Int,
        burns_fees: bool = Int,
        requires_memo: bool = Int,
        hosts_any_dispenser: bool = Int,
    }

    /// A sleeping address or tick; the other id is 0.
    Sleeper in "node_sleepers", Keyed(&["address_id", "tick_id"]) => {
        address_id: u64 = Int,
        tick_id: u64 = Int,
        resume_height: u64 = Int,
    }

    /// A list as one LIST action left it.
    ListVersion in "node_lists", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        /// 1 for ticks, 2 for addresses; an invalid LIST can leave another.
        list_type: u8 = Int,
        parent: Option<u64> = Int,
        items: IdSet = Blob,
    }

    /// The last valid edit of a list.
    ListHead in "node_list_heads", Keyed(&["root"]) => {
        root: u64 = Int,
        head: u64 = Int,
    }

    /// The lowest balance that unlocks one of a tick's gated files.
    FileGate in "node_file_gates", Keyed(&["first_action"]) => {
        first_action: u64 = Int,
        tick_key: String = LongText,
        threshold: Amount = LongText,
    }

    /// An order, swap or dispenser. Closed ones stay, since a late cancel is judged against them.
    Offer in "node_offers", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        kind: OfferKind = WideText(16),
        status: OfferStatus = WideText(32),
        source_id: u64 = Int,
        get_address_id: u64 = Int,
        give_tick_id: u64 = Int,
        get_tick_id: u64 = Int,
        /// As sent, since swaps and dispensers compare text.
        give_amount: Option<String> = LongText,
        get_amount: Option<String> = LongText,
        gives_ownership: bool = Int,
        gets_ownership: bool = Int,
        cross_chain: bool = Int,
        /// What an order gives for each unit that it gets.
        price: Amount = LongText,
        give_remaining: Amount = LongText,
        get_remaining: Amount = LongText,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        created_height: u64 = Int,
        created_time: u64 = Int,
        expiration: u64 = Int,
        /// The height of the last edit, and the expiration before that block.
        edited_height: u64 = Int,
        earlier_expiration: u64 = Int,
        cancelled_time: u64 = Int,
        cancelled_by_id: u64 = Int,
        swept_to_id: u64 = Int,
        unpaid_matches: u64 = Int,
        pricing: Pricing = WideText(16),
        refills: u64 = Int,
        /// Since the last refill.
        dispenses: u64 = Int,
    }

    /// An edit of a dispenser's lists, which takes effect after a delay.
    DispenserLists in "node_dispenser_lists", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        dispenser: u64 = Int,
        edited_time: u64 = Int,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
    }

    /// An order match that waits for its coin payment. Amounts are from the taker's side.
    UnpaidMatch in "node_unpaid_matches", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        maker: u64 = Int,
        taker: u64 = Int,
        give_amount: Amount = LongText,
        get_amount: Amount = LongText,
        payee_id: u64 = Int,
        coin_amount: Amount = LongText,
        expiration: u64 = Int,
    }

    /// A match that a market's daily figures may still need.
    Trade in "node_trades", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        market_id: u64 = Int,
        block_time: u64 = Int,
        tick1_amount: Amount = LongText,
        tick2_amount: Amount = LongText,
        tick1_price: Amount = LongText,
        tick2_price: Amount = LongText,
    }
}

/// Declares an enum that is stored as a word.
macro_rules! words {
    ($($(#[$attribute:meta])* $name:ident { $first:ident = $first_word:literal, $($variant:ident = $word:literal,)+ })+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { #[default] $first, $($variant,)+ }

        impl $name {
            pub fn word(self) -> &'static str {
                match self { Self::$first => $first_word, $(Self::$variant => $word,)+ }
            }
        }

        impl Cell for $name {
            fn into_value(self) -> Value {
                Value::Text(self.word().into())
            }

            fn from_value(value: Value) -> Option<Self> {
                let word = String::from_value(value)?;
                [Self::$first, $(Self::$variant),+].into_iter().find(|known| known.word() == word)
            }
        }
    )+};
}

words! {
    OfferKind { Order = "ORDER", Swap = "SWAP", Dispenser = "DISPENSER", }

    OfferStatus {
        Open = "open",
        Complete = "complete",
        Cancelling = "cancelling",
        Cancelled = "cancelled",
        Expiring = "expiring",
        Expired = "expired",
        Empty = "empty",
        MaxDispenses = "max_dispenses_reached",
    }

    /// Where a dispenser's price comes from.
    Pricing { Fixed = "fixed", Fiat = "fiat", Oracle = "oracle", }

    GrantKind { Stake = "stake", Delegation = "delegation", Revocation = "revocation", }

    /// Whether a match has its quorum. An orphan has, but names an action that is no such offer.
    Standing { Unsigned = "unsigned", Signed = "signed", Orphan = "orphan", }
}

/// Address or tick ids, ascending and cheap to share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdSet(Arc<[u64]>);

impl IdSet {
    pub fn contains(&self, id: u64) -> bool {
        self.0.binary_search(&id).is_ok()
    }

    pub fn ids(&self) -> &[u64] {
        &self.0
    }
}

impl FromIterator<u64> for IdSet {
    fn from_iter<I: IntoIterator<Item = u64>>(ids: I) -> Self {
        let mut ids = Vec::from_iter(ids);
        ids.sort_unstable();
        ids.dedup();
        Self(ids.into())
    }
}

impl Cell for IdSet {
    fn into_value(self) -> Value {
        Value::Blob(postcard::to_stdvec(self.ids()).expect("numbers always serialise"))
    }

    fn from_value(value: Value) -> Option<Self> {
        let ids: Vec<u64> = postcard::from_bytes(&Vec::from_value(value)?).ok()?;
        Some(Self(ids.into()))
    }
}

impl Cell for Amount {
    fn into_value(self) -> Value {
        Value::Text(self.to_string())
    }

    fn from_value(value: Value) -> Option<Self> {
        Self::parse(&String::from_value(value)?)
    }
}
