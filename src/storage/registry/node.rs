//! The bookkeeping that every store commits with its blocks.

super::tables! {
    /// The last of these is the store's cursor.
    StoredBlock in "node_blocks", Appended("block_index") => {
        block_index: u64 = Int,
        block_hash: Vec<u8> = Blob,
        /// The size of the block's changes in memory, by which readers bound what they take at once.
        size_bytes: u64 = Int,
    }

    /// A block's undo record, in parts that each fit a MariaDB packet.
    UndoPart in "node_undo", Appended("block_index") => {
        block_index: u64 = Int,
        part: u32 = Int,
        data: Vec<u8> = Blob,
    }

    /// The last value that a table's `Serial` column was given.
    Sequence in "node_sequences", Keyed(&["name"]) => {
        name: String = WideText(64),
        last_id: i64 = Int,
    }
}
