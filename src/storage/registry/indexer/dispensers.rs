//! Dispensers and their sales.

use super::{IndexCoin, IndexFiat, IndexMemo, IndexStatus};

crate::storage::registry::tables! {
    Dispenser in "dispensers", Appended("action_index") => {
        action_index: u64 = Int,
        give_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        give_tick_id: Option<u64> = Int,
        give_amount: Option<String> = Text(250),
        give_escrow: Option<String> = Text(250),
        give_ownership: bool = Int,
        get_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        get_tick_id: Option<u64> = Int,
        get_amount: Option<String> = Text(250),
        get_address_id: Option<u64> = Int,
        fiat_id: Option<String> = Lookup(IndexFiat::TABLE),
        fiat_amount: Option<String> = Text(250),
        oracle_address_id: Option<u64> = Int,
        expiration: Option<u64> = Int,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    DispenserCancel in "dispenser_cancels", Appended("action_index") => {
        action_index: u64 = Int,
        dispenser_action_index: u64 = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    DispenserEdit in "dispenser_edits", Appended("action_index") => {
        action_index: u64 = Int,
        dispenser_action_index: u64 = Int,
        give_escrow: Option<String> = Text(250),
        expiration: Option<u64> = Int,
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    DispenserExpire in "dispenser_expires", Appended("action_index") => {
        action_index: u64 = Int,
        dispenser_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    DispenserClose in "dispenser_closes", Appended("action_index") => {
        action_index: u64 = Int,
        dispenser_action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    DispenserStatus in "dispenser_statuses", Appended("action_index") => {
        action_index: u64 = Int,
        dispenser_action_index: u64 = Int,
        cancelled_by_id: Option<u64> = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Dispense in "dispenses", Appended("action_index") => {
        action_index: u64 = Int,
        dispenser_action_index: Option<u64> = Int,
        give_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        give_tick_id: Option<u64> = Int,
        give_amount: Option<String> = Text(250),
        get_coin_id: Option<String> = Lookup(IndexCoin::TABLE),
        get_tick_id: Option<u64> = Int,
        get_amount: Option<String> = Text(250),
        destination_id: Option<u64> = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }
}
