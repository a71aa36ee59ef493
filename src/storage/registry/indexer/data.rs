//! Actions that only publish something.

use super::{IndexCoin, IndexMemo, IndexMimeType, IndexStatus};

crate::storage::registry::tables! {
    Broadcast in "broadcasts", Appended("action_index") => {
        action_index: u64 = Int,
        message: Option<String> = WideText(250),
        value: Option<String> = Text(25),
        fee: Option<String> = Text(11),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        broadcast_action_index: Option<u64> = Int,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    Message in "messages", Appended("action_index") => {
        action_index: u64 = Int,
        coin: Option<String> = Text(4),
        destination_id: Option<u64> = Int,
        encryption_method: Option<String> = Text(1),
        encryption_key: Option<String> = LongText,
        encrypted_message: Option<String> = LongText,
        plaintext_message: Option<String> = LongText,
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    File in "files", Appended("action_index") => {
        action_index: u64 = Int,
        name: Option<String> = WideText(250),
        title: Option<String> = WideText(250),
        type_id: Option<String> = Lookup(IndexMimeType::TABLE),
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }

    GatedFile in "gated_files", Appended("action_index") => {
        action_index: u64 = Int,
        gate_ticker: String = Text(250),
        encryption_method: u8 = Int,
        key_hash: String = Text(64),
        publisher_address: String = Text(255),
        gate_min_amount: Option<String> = Text(40),
        status_id: String = Lookup(IndexStatus::TABLE),
        raw_data: Option<Vec<u8>> = Blob,
    }

    Link in "links", Appended("action_index") => {
        action_index: u64 = Int,
        coin1_id: Option<String> = Lookup(IndexCoin::TABLE),
        coin1_action_index: Option<u64> = Int,
        coin2_id: Option<String> = Lookup(IndexCoin::TABLE),
        coin2_action_index: Option<u64> = Int,
        memo_id: Option<String> = Lookup(IndexMemo::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
    }
}
