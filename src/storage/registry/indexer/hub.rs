//! What goes to the hub and comes from it: prices and cross-chain matches.

use super::state::Standing;
use super::{IndexCoin, IndexFiat, IndexMemo, IndexStatus};

crate::storage::registry::tables! {
    Price in "prices", Appended("action_index") => {
        action_index: u64 = Int,
        version: u8 = Int,
        source_id: u64 = Int,
        round_number: Option<u64> = Int,
        round_timestamp: Option<u64> = Int,
        pair_count: Option<u64> = Int,
        pairs_json: Option<String> = Text(65_535),
        sig_count: Option<u64> = Int,
        sigs_json: Option<String> = Text(65_535),
        coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        tick_id: Option<u64> = Int,
        fiat_id: Option<String> = Lookup(IndexFiat::TABLE),
        value: Option<String> = Text(250),
        fee: Option<String> = Text(250),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        validation_status: String = Text(20),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Settlement in "cross_chain_settlements", Appended("action_index") => {
        action_index: u64 = Int,
        match_id: String = Text(80),
        local_action_index: u64 = Int,
        block_index: u64 = Int,
        a_chain: Option<String> = Text(10),
        a_action_index: Option<u64> = Int,
        b_chain: Option<String> = Text(10),
        b_action_index: Option<u64> = Int,
    }

    /// What a valid PRICE has to tell the hub.
    HubPush in "node_hub_pushes", Appended("action_index") => {
        action_index: u64 = Int,
        block_index: u64 = Int,
        /// `pushpriceround` or `pushoracleprice`.
        method: String = WideText(32),
        round: Option<u64> = Int,
        /// The method's parameters as JSON, without `push_generation`.
        payload: String = LongText,
    }

    /// What a dispenser's price is worked out from, unless it is fixed.
    DispenserPrice in "node_dispenser_prices", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        fiat: String = LongText,
        fiat_amount: Option<String> = LongText,
        oracle_id: u64 = Int,
    }

    /// An order or a swap that is paid on another chain.
    ForeignOffer in "node_foreign_offers", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        get_coin: String = WideText(16),
    }

    /// A match that is due and has not been settled.
    PendingMatch in "node_pending_matches", Keyed(&["id"]) => {
        id: u64 = Int,
        /// The `general_ci` key of its id.
        match_key: String = LongText,
        snapshot_block: u64 = Int,
        effective_time: u64 = Int,
        standing: Standing = WideText(16),
        /// The hub's row, as JSON.
        terms: String = LongText,
    }

    SettledMatch in "node_settled_matches", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        match_key: String = LongText,
    }
}
