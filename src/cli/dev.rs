//! `xchaind dev`

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;

use super::logging::Terminal;
use super::traffic::Miner;
use super::{print, run};
use crate::actors::{ChainPlan, UtxoPlan};
use crate::api::Servers;
use crate::chain::dev::DevChain;
use crate::chain::{ChainId, ChainParams, CoinNode};
use crate::config::{Config, DEFAULT_ADMIN_LISTEN, DEFAULT_API_LISTEN, DEFAULT_UTXO_LISTEN};
use crate::storage::utxo::UtxoSet;
use crate::storage::{Database, Store};

const CHAIN: ChainId = DevChain::CHAIN;
const FIRST_BLOCKS: u64 = 10;
const ACTIONS_PER_BLOCK: usize = 6;
const BLOCKS_PER_REORG: u64 = 15;
const BLOCK_INTERVAL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Dev {
    /// Where the public API listens
    #[arg(long, default_value = DEFAULT_API_LISTEN, value_name = "ADDRESS")]
    api_listen: SocketAddr,
    /// Where the admin routes listen
    #[arg(long, default_value = DEFAULT_ADMIN_LISTEN, value_name = "ADDRESS")]
    admin_listen: SocketAddr,
    /// Where the UTXO tracker listens [default: 127.0.0.1:3001, or any free port if --api-listen is given]
    #[arg(long, value_name = "ADDRESS")]
    utxo_listen: Option<SocketAddr>,
}

impl Dev {
    pub async fn execute(self, terminal: &Terminal) -> anyhow::Result<()> {
        let directory = tempfile::Builder::new().prefix("xchaind-dev-").tempdir();
        let directory = directory.context("cannot create a temporary directory")?;
        let chain = DevChain::start()
            .await
            .context("cannot start the built-in chain")?;
        let mut miner = Miner::new(&chain, fastrand::u64(..));
        miner.mine(FIRST_BLOCKS, ACTIONS_PER_BLOCK);
        miner.announce(ACTIONS_PER_BLOCK);
        let coin_node = CoinNode::new(ChainParams::of(CHAIN), &chain.url(), chain.credentials());
        let plan = ChainPlan {
            coin_node: Some(coin_node),
            utxo: Some(UtxoPlan {
                listen: self.utxo_listen()?,
                directory: UtxoSet::directory(directory.path(), CHAIN),
            }),
            ..ChainPlan::new(CHAIN)
        };
        let config = Config {
            api_listen: self.api_listen,
            admin_listen: self.admin_listen,
            ..Config::new(directory.path(), vec![plan])
        };
        let ledger = config.engine.store(CHAIN, Database::Indexer);
        let outcome = run::serve(&config, terminal, async move |_, servers| {
            let greet = || print(greeting(&ledger, servers));
            terminal
                .0
                .as_ref()
                .map_or_else(greet, |bars| bars.suspend(greet))?;
            loop {
                tokio::time::sleep(BLOCK_INTERVAL).await;
                let is_reorg_due = chain.tip().height % BLOCKS_PER_REORG == 0;
                let depth = if is_reorg_due {
                    fastrand::u64(1..=3)
                } else {
                    0
                };
                // After a reorg the generator replays its history, which must not hold up signals.
                let mining = tokio::task::spawn_blocking(move || {
                    // Without a reorg, the block's actions are those that wait in the mempool.
                    let actions = if is_reorg_due { ACTIONS_PER_BLOCK } else { 0 };
                    miner.reorg(depth, depth + 1, actions);
                    miner.announce(ACTIONS_PER_BLOCK);
                    miner
                });
                miner = mining.await.context("the built-in chain failed")?;
            }
        });
        outcome.await.map(drop)
    }

    /// Whoever moves the API does so to run beside another node, which may have our port too.
    fn utxo_listen(&self) -> anyhow::Result<SocketAddr> {
        let mut usual: SocketAddr = DEFAULT_UTXO_LISTEN.parse()?;
        if self.api_listen != DEFAULT_API_LISTEN.parse()? {
            usual.set_port(0);
        }
        Ok(self.utxo_listen.unwrap_or(usual))
    }
}

fn greeting(
    ledger: &Store,
    Servers {
        api,
        admin,
        token_file,
        utxo,
        ..
    }: &Servers,
) -> String {
    let (token, utxo, account) = (token_file.display(), utxo[0], DevChain::address(0));
    format!(
        "
xchaind is running a built-in {CHAIN} chain: a block every {BLOCK_INTERVAL:?}, and a reorg now and then.

  Actors         http://{admin}/admin/actors
  Readiness      http://{admin}/readyz
  Metrics        http://{admin}/metrics
  Live blocks    ws://{api}/subscribe/indexer/bitcoin/regtest
  An address     http://{utxo}/info/{account}
  The ledger     {ledger}
  Admin token    {token}

Kill an actor and watch it come back:

  curl -X POST -H \"Authorization: Bearer $(cat {token})\" \\
    http://{admin}/admin/actors/{CHAIN}/ledger-writer/restart

Ctrl-C stops the node and deletes its data.
"
    )
}
