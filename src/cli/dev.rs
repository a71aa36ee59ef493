//! `xchaind dev`

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;

use super::logging::Terminal;
use super::traffic::Miner;
use super::{print, run};
use crate::actors::ChainPlan;
use crate::api::Servers;
use crate::chain::dev::DevChain;
use crate::chain::{ChainId, ChainParams, CoinNode};
use crate::config::{Config, DEFAULT_ADMIN_LISTEN, DEFAULT_API_LISTEN};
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
        let coin_node = CoinNode::new(ChainParams::of(CHAIN), &chain.url(), chain.credentials());
        let plan = ChainPlan {
            coin_node: Some(coin_node),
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
                    miner.reorg(depth, depth + 1, ACTIONS_PER_BLOCK);
                    miner
                });
                miner = mining.await.context("the built-in chain failed")?;
            }
        });
        outcome.await.map(drop)
    }
}

fn greeting(
    ledger: &Store,
    Servers {
        api,
        admin,
        token_file,
        ..
    }: &Servers,
) -> String {
    let token = token_file.display();
    format!(
        "
xchaind is running a built-in {CHAIN} chain: a block every {BLOCK_INTERVAL:?}, and a reorg now and then.

  Actors         http://{admin}/admin/actors
  Readiness      http://{admin}/readyz
  Metrics        http://{admin}/metrics
  Live blocks    ws://{api}/subscribe/indexer/bitcoin/regtest
  The ledger     {ledger}
  Admin token    {token}

Kill an actor and watch it come back:

  curl -X POST -H \"Authorization: Bearer $(cat {token})\" \\
    http://{admin}/admin/actors/{CHAIN}/ledger-writer/restart

Ctrl-C stops the node and deletes its data.
"
    )
}
