//! The Decoder DB. In its lookup tables the empty string, id 1, stands for "none".

super::tables! {
    IndexAddress in "index_addresses", Permanent => {
        id: u64 = Int,
        address: String = Text(120),
    }

    /// Block hashes and txids.
    IndexTransaction in "index_transactions", Permanent => {
        id: u64 = Int,
        hash: String = Text(250),
    }

    Block in "blocks", Appended("block_index") => {
        block_index: u64 = Int,
        block_time: u64 = Int,
        block_hash_id: String = Lookup(IndexTransaction::TABLE),
        previous_block_hash_id: String = Lookup(IndexTransaction::TABLE),
    }

    Transaction in "transactions", Appended("tx_index") => {
        tx_index: u64 = Int,
        tx_hash_id: String = Lookup(IndexTransaction::TABLE),
        block_index: u64 = Int,
        source_id: String = Lookup(IndexAddress::TABLE),
        destination_id: String = Lookup(IndexAddress::TABLE),
        amount: Option<i64> = Int,
        fee: i64 = Int,
        data: String = LongText,
        raw_data: Option<Vec<u8>> = Blob,
    }

    TransactionOutput in "transaction_outputs", Appended("tx_index") => {
        tx_index: u64 = Int,
        vout: u64 = Int,
        destination_id: String = Lookup(IndexAddress::TABLE),
        amount: String = Text(250),
    }

    Dispenser in "dispensers", Keyed(&["tx_index", "address_id"]) => {
        tx_index: u64 = Int,
        address_id: String = Lookup(IndexAddress::TABLE),
        expiration: u64 = Int,
        oracle_address_id: Option<String> = Lookup(IndexAddress::TABLE),
        source_address_id: Option<String> = Lookup(IndexAddress::TABLE),
        expired_block_index: Option<u64> = Int,
    }

    Pubkey in "pubkeys", Keyed(&["address_id"]) => {
        address_id: String = Lookup(IndexAddress::TABLE),
        pubkey: String = Text(130),
        id: Option<u64> = Serial,
    }

    Event in "events", Permanent => {
        id: Option<u64> = Serial,
        time: String = DateTime,
        code: String = Text(32),
        data: String = Text(1 << 20),
    }

    /// The addresses that the current chain has mentioned. `index_addresses` cannot say, since it
    /// keeps those of orphaned blocks too.
    KnownAddress in "node_addresses", Keyed(&["address_id"]) => {
        address_id: String = Lookup(IndexAddress::TABLE),
        /// The height at which `pubkeys` got this address's key.
        pubkey_block_index: Option<u64> = Int,
    }

    /// One row. A rejected action uses up a `tx_index` without leaving a transaction row.
    Counters in "node_counters", Keyed(&["id"]) => {
        id: u8 = Int,
        next_tx_index: u64 = Int,
    }
}
