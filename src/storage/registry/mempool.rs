//! The table of the Decoder DB that belongs to no block.

super::tables! {
    MempoolTransaction in "mempool_transactions", Keyed(&["tx_hash"]) => {
        tx_hash: String = Text(250),
        source: Option<String> = Text(120),
        destination: Option<String> = Text(120),
        amount: Option<i64> = Int,
        fee: i64 = Int,
        data: String = LongText,
        raw_data: Option<Vec<u8>> = Blob,
    }
}
