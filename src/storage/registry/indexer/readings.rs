//! What the rules read of the hub's rows.

crate::storage::registry::tables! {
    /// A question of a block, unless it is `Due` and nothing was.
    Reading in "node_hub_readings", Appended("block_index") => {
        block_index: u64 = Int,
        position: u64 = Int,
        /// No price later than this time, or than this height, bears on the answer.
        last_time: Option<u64> = Int,
        last_height: Option<u64> = Int,
        /// As JSON.
        question: String = LongText,
        /// Of the answer.
        digest: Vec<u8> = Blob,
    }
}
