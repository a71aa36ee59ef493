//! Orders, their matches, and the coin payments that settle those.

use super::{IndexCoin, IndexMemo, IndexStatus};

crate::storage::registry::tables! {
    Order in "orders", Appended("action_index") => {
        action_index: u64 = Int,
        give_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        give_tick_id: Option<u64> = Int,
        give_amount: Option<String> = Text(250),
        get_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        get_tick_id: Option<u64> = Int,
        get_amount: Option<String> = Text(250),
        get_address_id: Option<u64> = Int,
        give_ownership: bool = Int,
        get_ownership: bool = Int,
        expiration: Option<u64> = Int,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
        payout_legs: Option<String> = Text(21_845),
    }

    OrderCancel in "order_cancels", Appended("action_index") => {
        action_index: u64 = Int,
        order_action_index: u64 = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    OrderEdit in "order_edits", Appended("action_index") => {
        action_index: u64 = Int,
        order_action_index: u64 = Int,
        expiration: Option<u64> = Int,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    OrderExpire in "order_expires", Appended("action_index") => {
        action_index: u64 = Int,
        order_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    OrderStatus in "order_statuses", Appended("action_index") => {
        action_index: u64 = Int,
        order_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    /// Paying for a match changes its status.
    OrderMatch in "order_matches", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        give_action_index: u64 = Int,
        give_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        give_tick_id: Option<u64> = Int,
        give_amount: Option<String> = Text(250),
        get_action_index: u64 = Int,
        get_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        get_tick_id: Option<u64> = Int,
        get_amount: Option<String> = Text(250),
        settlement_type: String = Text(7),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Coinpay in "coinpays", Appended("action_index") => {
        action_index: u64 = Int,
        obligation_action_index: u64 = Int,
        coin_amount: String = Text(250),
        txid: String = Text(64),
        vout: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
        block_index: u64 = Int,
    }

    CoinpayExpire in "coinpay_expires", Appended("action_index") => {
        action_index: u64 = Int,
        obligation_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    CoinpayObligation in "coinpay_obligations", Appended("action_index") => {
        action_index: u64 = Int,
        payer_address_id: u64 = Int,
        payee_address_id: u64 = Int,
        coin_id: String = Lookup(IndexCoin::TABLE),
        coin_amount: String = Text(250),
        expiration: u64 = Int,
        block_index: u64 = Int,
    }

    CoinpayStatus in "coinpay_statuses", Appended("action_index") => {
        action_index: u64 = Int,
        coinpay_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    /// The coin itself is tick 0.
    Market in "markets", Keyed(&["id"]) => {
        id: u64 = Int,
        tick1_id: u64 = Int,
        tick1_price: String = Text(250),
        tick1_bid: String = Text(250),
        tick1_ask: String = Text(250),
        tick1_24hr_price: String = Text(250),
        tick1_24hr_high: String = Text(250),
        tick1_24hr_low: String = Text(250),
        tick1_24hr_change: String = Text(250),
        tick1_24hr_volume: String = Text(250),
        tick2_id: u64 = Int,
        tick2_price: String = Text(250),
        tick2_bid: String = Text(250),
        tick2_ask: String = Text(250),
        tick2_24hr_price: String = Text(250),
        tick2_24hr_high: String = Text(250),
        tick2_24hr_low: String = Text(250),
        tick2_24hr_change: String = Text(250),
        tick2_24hr_volume: String = Text(250),
        last_updated: Option<u64> = Int,
    }
}
