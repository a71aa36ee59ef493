//! Blocks, the actions in them, and the entries that those book.

use super::{IndexAction, IndexStatus, IndexTransaction};
use crate::protocol::Amount;

crate::storage::registry::tables! {
    Block in "blocks", Appended("block_index") => {
        id: u64 = Int,
        block_index: u64 = Int,
        block_time: u64 = Int,
        ledger_hash_id: String = Lookup(IndexTransaction::TABLE),
        actions_hash_id: String = Lookup(IndexTransaction::TABLE),
        contract_hash_id: String = Lookup(IndexTransaction::TABLE),
        state_hash_id: String = Lookup(IndexTransaction::TABLE),
    }

    Transaction in "transactions", Appended("tx_index") => {
        tx_index: u64 = Int,
        block_index: u64 = Int,
        tx_hash_id: String = Lookup(IndexTransaction::TABLE),
        source_id: Option<u64> = Int,
        fee: Option<u64> = Int,
        data: String = LongText,
    }

    Action in "actions", Appended("action_index") => {
        action_index: u64 = Int,
        block_index: u64 = Int,
        tx_index: Option<u64> = Int,
        tx_vout: Option<u64> = Int,
        action_id: String = Lookup(IndexAction::TABLE),
        action_format: Option<u8> = Int,
        source_id: Option<u64> = Int,
    }

    Pubkey in "pubkeys", Keyed(&["address_id"]) => {
        address_id: u64 = Int,
        pubkey: String = Text(130),
    }

    Credit in "credits", Appended("action_index") => {
        action_index: u64 = Int,
        address_id: Option<u64> = Int,
        tick_id: Option<u64> = Int,
        amount: String = Text(250),
    }

    Debit in "debits", Appended("action_index") => {
        action_index: u64 = Int,
        address_id: Option<u64> = Int,
        tick_id: Option<u64> = Int,
        amount: String = Text(250),
    }

    Escrow in "escrows", Appended("action_index") => {
        action_index: u64 = Int,
        address_id: Option<u64> = Int,
        tick_id: Option<u64> = Int,
        amount: String = Text(250),
    }

    /// There is no row for a balance of zero.
    Balance in "balances", Keyed(&["id"]) => {
        id: u64 = Int,
        address_id: u64 = Int,
        tick_id: u64 = Int,
        amount: Amount = Text(250),
    }

    Fee in "fees", Appended("action_index") => {
        action_index: u64 = Int,
        tick_id: Option<u64> = Int,
        amount: Option<String> = Text(250),
        method: u64 = Int,
        destination_id: Option<u64> = Int,
        gas_cost: Option<u64> = Int,
        gas_price: Option<String> = Text(250),
        xchain_amount: Option<String> = Text(250),
        payment_mode: u8 = Int,
        native_coin_amount: Option<String> = Text(250),
        native_coin: Option<String> = Text(10),
        oracle_round: Option<u64> = Int,
        fee_preference: u8 = Int,
        status_id: Option<String> = Lookup(IndexStatus::TABLE),
        fee_version: u8 = Int,
    }

    ActionMapping in "mappings_actions", Appended("action_index") => {
        action_index: u64 = Int,
        type_id: u8 = Int,
        id: u64 = Int,
    }

    /// A LINK adds this under the action index of an earlier FILE.
    FileMapping in "mappings_files", Keyed(&["action_index", "type_id", "id"]) => {
        action_index: u64 = Int,
        type_id: u8 = Int,
        id: u64 = Int,
    }
}
