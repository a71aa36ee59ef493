//! A built-in regtest chain behind the coin RPC, for `xchaind dev` and for tests.
//!
//! Its blocks and transactions are really encoded, so everything from the RPC client on runs as it
//! does in production. Nothing is validated: signatures are dummies, and coins are made as needed.

mod blocks;
mod encode;
mod genesis;
mod mempool;
mod methods;
mod server;

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use tokio::net::TcpListener;
use tokio::task::JoinSet;
use url::Url;

use self::blocks::Blocks;
pub use self::encode::{Carrier, DevTransaction};
use self::mempool::Mempool;
use super::{BlockRef, ChainId, ChainParams, Coin, Credentials, Network, address};
use crate::lock::Lock;

/// A way for the coin node to misbehave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Connections are closed unanswered.
    Down,
    /// "Work queue depth exceeded", as plain text.
    Busy,
    WarmingUp,
    /// Calls get no answer until the fault is lifted.
    Hang,
    /// No transaction is found. Every action needs a look-up, since it spends a coinbase.
    FailTransactionLookups,
    /// Blocks and transactions are damaged, differently each time.
    Garbled,
    /// Blocks are damaged, in the same way each time.
    CorruptBlocks,
    /// Only `getrawmempool` fails.
    NoMempool,
    /// The mempool lists a transaction that has gone by the time that it is fetched.
    Vanishing,
    Pruned,
    NoTxindex,
    TxindexBuilding,
    /// It claims Bitcoin mainnet's genesis block.
    WrongGenesis,
    /// It has only the headers of this many blocks at the top.
    Behind(u64),
}

/// Clones share the chain, and the server ends with the last of them.
#[derive(Clone)]
pub struct DevChain {
    url: Url,
    state: Arc<Mutex<State>>,
    _server: Arc<JoinSet<()>>,
}

struct State {
    blocks: Blocks,
    mempool: Mempool,
    credentials: Credentials,
    fault: Option<Fault>,
    garbled_replies: u32,
}

impl DevChain {
    pub const CHAIN: ChainId = ChainId::new(Coin::Btc, Network::Regtest);

    pub async fn start() -> io::Result<Self> {
        Self::start_as(Self::CHAIN.coin).await
    }

    /// Serves a chain that has only its genesis block, on a free loopback port. On LTC and DOGE, use
    /// odd accounts: their addresses are the same on every coin.
    pub async fn start_as(coin: Coin) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let state = Arc::new(Mutex::new(State {
            blocks: Blocks::new(&genesis::genesis(coin))?,
            mempool: Mempool::default(),
            credentials: login("dev", "dev-chain-password"),
            fault: None,
            garbled_replies: 0,
        }));
        let mut server = JoinSet::new();
        server.spawn(server::serve(listener, state.clone()));
        Ok(Self {
            url: url.parse().map_err(io::Error::other)?,
            state,
            _server: Arc::new(server),
        })
    }

    pub fn url(&self) -> Url {
        self.url.clone()
    }

    /// The user and password that it accepts now.
    pub fn credentials(&self) -> Credentials {
        self.state.locked().credentials.clone()
    }

    /// Accepts only this login from now on.
    pub fn require(&self, user: &str, password: &str) {
        self.state.locked().credentials = login(user, password);
    }

    pub fn misbehave(&self, fault: Option<Fault>) {
        self.state.locked().fault = fault;
    }

    /// The source of an account's transactions: Bech32 for even accounts, Base58 for odd ones.
    pub fn address(account: u32) -> String {
        address::from_script(params(), encode::account_script(account).as_bytes())
            .expect("accounts use standard scripts")
    }

    /// The time that a block mined now gets.
    pub fn now() -> u64 {
        jiff::Timestamp::now().as_second().unsigned_abs()
    }

    pub fn tip(&self) -> BlockRef {
        self.state.locked().blocks.tip()
    }

    /// Mines a block with the current time: the mempool, then these transactions.
    ///
    /// # Panics
    ///
    /// As all mining does: if a payment's address is not of this chain, or the disk is full.
    pub fn mine(&self, transactions: &[DevTransaction]) -> BlockRef {
        self.mine_at(Self::now(), transactions)
    }

    /// Mines a block with this Unix time, which may be earlier than its parent's.
    pub fn mine_at(&self, time: u64, transactions: &[DevTransaction]) -> BlockRef {
        self.state.locked().mine(time, transactions)
    }

    /// Drops the top blocks, so that mining builds another branch.
    pub fn invalidate(&self, depth: u64) {
        self.state.locked().invalidate(depth);
    }

    /// Replaces the top blocks in one step, and returns the new tip.
    pub fn reorg(&self, depth: u64, blocks: &[Vec<DevTransaction>]) -> BlockRef {
        self.reorg_at(Self::now(), depth, blocks)
    }

    pub fn reorg_at(&self, time: u64, depth: u64, blocks: &[Vec<DevTransaction>]) -> BlockRef {
        let mut state = self.state.locked();
        state.invalidate(depth);
        for transactions in blocks {
            state.mine(time, transactions);
        }
        state.blocks.tip()
    }
}

impl State {
    /// The mempool goes too, since its coins came from the tip.
    fn invalidate(&mut self, depth: u64) {
        self.blocks.invalidate(depth);
        if depth > 0 {
            self.mempool.take();
        }
    }

    fn mine(&mut self, time: u64, transactions: &[DevTransaction]) -> BlockRef {
        self.blocks
            .mine(
                time.try_into().unwrap_or(u32::MAX),
                self.mempool.take(),
                transactions,
            )
            .expect("the dev chain's temporary file can be written")
    }
}

fn params() -> &'static ChainParams {
    ChainParams::of(DevChain::CHAIN)
}

fn login(user: &str, password: &str) -> Credentials {
    Credentials::Password {
        user: user.to_owned(),
        password: password.to_owned(),
    }
}
