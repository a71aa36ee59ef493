//! The state commitment and the transparency log. The database fills in the clock columns, and
//! the ids that no live block carries.

use crate::protocol::Amount;

crate::storage::registry::tables! {
    StateRoots in "state_tree_roots", Appended("block_index") => {
        chain: String = Text(10),
        network: String = Text(20),
        block_index: u64 = Int,
        balances_root: String = Text(64),
        stakes_root: String = Text(64),
        state_root: String = Text(64),
        block_merkle_root: String = Text(64),
        contract_state_root: Option<String> = Text(64),
    }

    /// A leaf of one of the sparse trees. It depends on no other leaf.
    TreeLeaf in "node_tree_leaves", Keyed(&["path"]) => {
        path: Vec<u8> = Blob,
        tree: u8 = Int,
        /// The leaf's own hash, then that of its stem.
        hashes: Vec<u8> = Blob,
    }

    /// What an address has in escrow after a block that changed it; null for nothing.
    EscrowJournal in "escrow_leaf_journal", Appended("block_index") => {
        id: Option<u64> = Serial,
        address_id: u64 = Int,
        tick_id: u64 = Int,
        locked_amount: Option<String> = Text(250),
        block_index: u64 = Int,
    }

    /// The sum of the escrow entries of the offers that an address made.
    Locked in "node_locked", Keyed(&["address_id", "tick_id"]) => {
        address_id: u64 = Int,
        tick_id: u64 = Int,
        amount: Amount = LongText,
        /// The first action that booked any of it, which orders the journal's first rows.
        first_action: u64 = Int,
    }

    SyncMeta in "sync_meta", Appended("block_index") => {
        id: Option<u64> = Serial,
        block_index: u64 = Int,
        block_time: Option<u64> = Int,
        ledger_hash: Option<String> = Text(64),
        actions_hash: Option<String> = Text(64),
        contract_hash: Option<String> = Text(64),
    }

    MerkleEpoch in "merkle_epochs", Appended("epoch") => {
        epoch: u64 = Int,
        start_block: u64 = Int,
        end_block: u64 = Int,
        merkle_root: String = Text(64),
        leaf_count: u64 = Int,
    }

    /// The log's latest leaves, each in the slot of its height modulo the epoch's length.
    LogLeaf in "node_log_leaves", Keyed(&["slot"]) => {
        slot: u64 = Int,
        block_index: u64 = Int,
        leaf: String = Text(64),
    }
}
