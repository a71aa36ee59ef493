//! Tokens, and the actions that make, move and govern them.

use super::{IndexMemo, IndexStatus};

crate::storage::registry::tables! {
    Token in "tokens", Keyed(&["id"]) => {
        id: u64 = Int,
        tick_id: u64 = Int,
        action_index: Option<u64> = Int,
        last_action_index: Option<u64> = Int,
        supply: String = Text(250),
        max_supply: Option<String> = Text(250),
        max_mint: Option<String> = Text(250),
        decimals: u8 = Int,
        description: Option<String> = WideText(250),
        lock_max_supply: bool = Int,
        lock_mint: bool = Int,
        lock_mint_supply: bool = Int,
        lock_max_mint: bool = Int,
        lock_description: bool = Int,
        lock_sleep: bool = Int,
        lock_callback: bool = Int,
        callback_block: Option<u64> = Int,
        callback_tick_id: Option<u64> = Int,
        callback_amount: Option<String> = Text(250),
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        mint_address_max: Option<String> = Text(250),
        mint_start_block: Option<u64> = Int,
        mint_stop_block: Option<u64> = Int,
        owner_id: Option<u64> = Int,
        escrow_action_index: Option<u64> = Int,
        coin_price: String = Text(250),
        coin_floor: String = Text(250),
    }

    Issue in "issues", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        max_supply: Option<String> = Text(250),
        max_mint: Option<String> = Text(250),
        decimals: Option<String> = Text(2),
        description: Option<String> = WideText(250),
        mint_supply: Option<String> = Text(250),
        transfer_id: Option<u64> = Int,
        transfer_supply_id: Option<u64> = Int,
        lock_max_supply: Option<String> = Text(1),
        lock_mint: Option<String> = Text(1),
        lock_mint_supply: Option<String> = Text(1),
        lock_max_mint: Option<String> = Text(1),
        lock_description: Option<String> = Text(1),
        lock_sleep: Option<String> = Text(1),
        lock_callback: Option<String> = Text(1),
        callback_block: Option<String> = Text(15),
        callback_tick_id: Option<u64> = Int,
        callback_amount: Option<String> = Text(250),
        allow_list: Option<u64> = Int,
        block_list: Option<u64> = Int,
        mint_address_max: Option<String> = Text(250),
        mint_start_block: Option<String> = Text(15),
        mint_stop_block: Option<String> = Text(15),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Mint in "mints", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        amount: Option<String> = Text(250),
        destination_id: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Send in "sends", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        destination_id: Option<u64> = Int,
        amount: Option<String> = Text(250),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Destroy in "destroys", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        amount: Option<String> = Text(250),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Batch in "batches", Appended("action_index") => {
        action_index: u64 = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Airdrop in "airdrops", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        list_action_index: Option<u64> = Int,
        amount: Option<String> = Text(250),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Dividend in "dividends", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        dividend_tick_id: Option<u64> = Int,
        amount: Option<String> = Text(250),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Callback in "callbacks", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        callback_tick_id: Option<u64> = Int,
        callback_amount: Option<String> = Text(250),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Sweep in "sweeps", Appended("action_index") => {
        action_index: u64 = Int,
        balances: Option<u64> = Int,
        ownerships: Option<u64> = Int,
        orders: Option<u64> = Int,
        swaps: Option<u64> = Int,
        dispensers: Option<u64> = Int,
        destination_id: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Sleep in "sleeps", Appended("action_index") => {
        action_index: u64 = Int,
        r#type: Option<u64> = Int,
        tick_id: Option<u64> = Int,
        resume_block: Option<String> = Text(25),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    AddressOptions in "addresses", Appended("action_index") => {
        action_index: u64 = Int,
        fee_preference: Option<u64> = Int,
        require_memo: Option<u64> = Int,
        dispenser_preference: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    List in "lists", Appended("action_index") => {
        action_index: u64 = Int,
        r#type: Option<String> = Text(1),
        edit: Option<String> = Text(1),
        list_action_index: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    ListEdit in "list_edits", Appended("action_index") => {
        action_index: u64 = Int,
        item_id: Option<u64> = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    ListItem in "list_items", Appended("action_index") => {
        action_index: u64 = Int,
        item_id: Option<u64> = Int,
    }

    InvalidListItem in "list_items_invalid", Appended("action_index") => {
        action_index: u64 = Int,
        item_id: Option<u64> = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }
}
