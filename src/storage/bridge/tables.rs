//! The rows of the Bridge DB. `migrations/*/bridge` says what each table is for.

use alloy_primitives::B128;

use crate::bridge::Group;
use crate::storage::registry::{Cell, Value, tables};

tables! {
    FeedRow in "feeds", Keyed(&["name"]) => {
        name: String = WideText(64),
        start_height: u64 = Int,
        next_height: u64 = Int,
        /// Of the block before `next_height`, unless that is before the start.
        last_hash: Option<String> = WideText(66),
        time: u64 = Int,
        final_below: u64 = Int,
        skipped: u64 = Int,
    }

    BlockRow in "blocks", Keyed(&["feed", "height"]) => {
        feed: String = WideText(64),
        height: u64 = Int,
        hash: String = WideText(66),
        time: u64 = Int,
    }

    LegRow in "legs", Keyed(&["group_id", "id"]) => {
        group_id: Group = Blob,
        id: B128 = Blob,
        feed: String = WideText(64),
        height: u64 = Int,
        record: String = LongText,
    }

    EvidenceRow in "evidence", Keyed(&["tx", "feed"]) => {
        tx: String = WideText(66),
        feed: String = WideText(64),
        height: u64 = Int,
        record: String = LongText,
    }

    VaultRow in "vaults", Keyed(&["feed", "address"]) => {
        feed: String = WideText(64),
        address: String = WideText(128),
        protocol: String = WideText(64),
        height: u64 = Int,
    }

    PriceRow in "prices", Keyed(&["asset", "time", "feed"]) => {
        asset: String = WideText(64),
        time: u64 = Int,
        feed: String = WideText(64),
        height: u64 = Int,
        usd: String = WideText(400),
        stale_at: u64 = Int,
        origin: String = WideText(64),
    }

    QueueRow in "queue", Keyed(&["id"]) => {
        id: u64 = Int,
        group_ids: Vec<u8> = Blob,
    }

    TransferRow in "transfers", Keyed(&["id"]) => {
        id: B128 = Blob,
        group_id: Group = Blob,
        /// The source's, or else the destination's.
        time: u64 = Int,
        protocol: String = WideText(64),
        status: String = WideText(16),
        source_chain: Option<String> = WideText(128),
        destination_chain: Option<String> = WideText(128),
        source_tx: Option<String> = WideText(66),
        destination_tx: Option<String> = WideText(66),
        sender: Option<String> = WideText(128),
        recipient: Option<String> = WideText(128),
        /// Of the source's transaction, if that is not the sender.
        signer: Option<String> = WideText(128),
        asset: Option<String> = WideText(64),
        is_volume: bool = Int,
        due_on: Option<String> = WideText(80),
        due_at: Option<u64> = Int,
        record: String = LongText,
    }

    SearchRow in "searches", Keyed(&["group_id", "feed"]) => {
        group_id: Group = Blob,
        feed: String = WideText(64),
        due_at: u64 = Int,
        /// The time up to which the chain has been searched.
        searched_to: u64 = Int,
    }

    ChangeRow in "changes", Keyed(&["seq"]) => {
        seq: u64 = Int,
        frame: String = LongText,
    }
}

impl<const N: usize> Cell for alloy_primitives::FixedBytes<N> {
    fn into_value(self) -> Value {
        Value::Blob(self.to_vec())
    }

    fn from_value(value: Value) -> Option<Self> {
        Self::try_from(&Vec::<u8>::from_value(value)?[..]).ok()
    }
}

impl Cell for Group {
    fn into_value(self) -> Value {
        self.0.into_value()
    }

    fn from_value(value: Value) -> Option<Self> {
        Cell::from_value(value).map(Self)
    }
}
