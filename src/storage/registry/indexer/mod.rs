//! The Indexer DB.

pub mod commitment;
mod data;
mod dispensers;
pub mod hub;
mod journal;
mod names;
mod orders;
pub mod readings;
pub mod staking;
pub mod state;
mod swaps;
mod tokens;

use std::sync::LazyLock;

pub use data::{Broadcast, File, GatedFile, Link, Message};
pub use dispensers::{
    Dispense, Dispenser, DispenserCancel, DispenserClose, DispenserEdit, DispenserExpire,
    DispenserStatus,
};
pub use journal::{
    Action, ActionMapping, Balance, Block, Credit, Debit, Escrow, Fee, FileMapping, Pubkey,
    Transaction,
};
pub use names::{
    IndexAction, IndexAddress, IndexCoin, IndexFiat, IndexMemo, IndexMimeType, IndexPubkey,
    IndexStatus, IndexTicker, IndexTransaction,
};
pub use orders::{
    Coinpay, CoinpayExpire, CoinpayObligation, CoinpayStatus, Market, Order, OrderCancel,
    OrderEdit, OrderExpire, OrderMatch, OrderStatus,
};
pub use swaps::{Swap, SwapCancel, SwapEdit, SwapExpire, SwapMatch, SwapStatus};
pub use tokens::{
    AddressOptions, Airdrop, Batch, Callback, Destroy, Dividend, InvalidListItem, Issue, List,
    ListEdit, ListItem, Mint, Send, Sleep, Sweep, Token,
};

use super::Table;

pub static TABLES: LazyLock<Vec<&Table>> = LazyLock::new(|| {
    let groups = [
        names::TABLES,
        journal::TABLES,
        tokens::TABLES,
        data::TABLES,
        orders::TABLES,
        swaps::TABLES,
        dispensers::TABLES,
        staking::TABLES,
        hub::TABLES,
        readings::TABLES,
        state::TABLES,
        commitment::TABLES,
    ];
    groups.concat()
});
