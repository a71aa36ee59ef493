//! Swaps. But for `swap_matches`, each table has the shape of its namesake for orders.

use super::{IndexCoin, IndexMemo, IndexStatus};

crate::storage::registry::tables! {
    Swap in "swaps", Appended("action_index") => {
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

    SwapCancel in "swap_cancels", Appended("action_index") => {
        action_index: u64 = Int,
        swap_action_index: u64 = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    SwapEdit in "swap_edits", Appended("action_index") => {
        action_index: u64 = Int,
        swap_action_index: u64 = Int,
        expiration: Option<u64> = Int,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    SwapExpire in "swap_expires", Appended("action_index") => {
        action_index: u64 = Int,
        swap_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    SwapStatus in "swap_statuses", Appended("action_index") => {
        action_index: u64 = Int,
        swap_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    SwapMatch in "swap_matches", Appended("action_index") => {
        action_index: u64 = Int,
        give_action_index: u64 = Int,
        give_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        give_tick_id: u64 = Int,
        give_amount: Option<String> = Text(250),
        get_action_index: u64 = Int,
        get_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        get_tick_id: u64 = Int,
        get_amount: Option<String> = Text(250),
        status_id: String = Lookup(IndexStatus::TABLE),
    }
}
