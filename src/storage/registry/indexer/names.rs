//! The tables that give text a number.

crate::storage::registry::tables! {
    /// Address and ticker ids are consensus, so the ledger assigns them and a reorg takes them back.
    IndexAddress in "index_addresses", Keyed(&["id"]) => {
        id: u64 = Int,
        address: String = Text(120),
        block_index: u64 = Int,
    }

    IndexTicker in "index_tickers", Keyed(&["id"]) => {
        id: u64 = Int,
        tick: String = WideText(16_000),
        block_index: u64 = Int,
    }

    /// Transaction hashes and the four hashes of each block.
    IndexTransaction in "index_transactions", Permanent => {
        id: u64 = Int,
        hash: String = Text(250),
    }

    IndexAction in "index_actions", Permanent => {
        id: u64 = Int,
        action: String = Text(250),
    }

    IndexStatus in "index_statuses", Permanent => {
        id: u64 = Int,
        status: String = Text(250),
    }

    IndexMemo in "index_memos", Permanent => {
        id: u64 = Int,
        memo: String = WideText(250),
    }

    IndexCoin in "index_coins", Permanent => {
        id: u64 = Int,
        coin: String = Text(250),
    }

    IndexFiat in "index_fiats", Permanent => {
        id: u64 = Int,
        code: String = Text(250),
        name: Option<String> = Text(250),
    }

    /// The keys that validators sign with.
    IndexPubkey in "index_pubkeys", Permanent => {
        id: u64 = Int,
        pubkey: String = Text(64),
    }

    IndexMimeType in "index_mime_types", Permanent => {
        id: u64 = Int,
        r#type: String = Text(255),
    }
}
