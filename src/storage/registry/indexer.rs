//! The Indexer DB.

super::tables! {
    /// Transaction hashes and the four hashes of each block.
    IndexTransaction in "index_transactions", Permanent => {
        id: u64 = Int,
        hash: String = Text(250),
    }

    Block in "blocks", Appended("block_index") => {
        id: u64 = Int,
        block_index: u64 = Int,
        block_time: u64 = Int,
        ledger_hash_id: String = Lookup(IndexTransaction::TABLE),
        actions_hash_id: String = Lookup(IndexTransaction::TABLE),
        contract_hash_id: String = Lookup(IndexTransaction::TABLE),
        state_hash_id: String = Lookup(IndexTransaction::TABLE),
    }
}
