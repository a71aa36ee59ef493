//! `xchaind dev`

mod exchange;
mod greeting;
mod network;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use tokio_util::task::AbortOnDropHandle;

use self::exchange::Exchange;
use self::network::{BLOCK_SECONDS, DevNetwork};
use super::bridge_traffic::BridgeTraffic;
use super::logging::Terminal;
use super::output::Output;
use super::run;
use crate::actors::UtxoPlan;
use crate::chain::dev::DevChain;
use crate::config::{Config, DEFAULT_ADMIN_LISTEN, DEFAULT_API_LISTEN, DEFAULT_UTXO_LISTEN};
use crate::storage::Database;
use crate::storage::utxo::UtxoSet;
use crate::task::blocking;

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
    pub async fn execute(self, terminal: &Terminal, output: &Output) -> anyhow::Result<()> {
        let directory = tempfile::Builder::new().prefix("xchaind-dev-").tempdir();
        let directory = directory.context("cannot create a temporary directory")?;
        let network = DevNetwork::start().await;
        let mut network = network.context("cannot start the built-in chains")?;
        let bridges = BridgeTraffic::start(network.bitcoin()).await;
        let (bridges, transfers) = bridges.context("cannot start the built-in EVM chains")?;
        let _transfers = AbortOnDropHandle::new(tokio::spawn(transfers));
        let mut plans = network.plans();
        plans[0].utxo = Some(UtxoPlan {
            listen: self.utxo_listen()?,
            directory: UtxoSet::directory(directory.path(), DevChain::CHAIN),
        });
        let config = Config {
            api_listen: self.api_listen,
            admin_listen: self.admin_listen,
            bridges: Some(bridges),
            ..Config::new(directory.path(), plans)
        };
        let ledger = config.engine.store(DevChain::CHAIN, Database::Indexer);
        let outcome = run::serve(&config, terminal, async move |node, servers| {
            let greet = || greeting::greet(output, &ledger, servers);
            terminal
                .0
                .as_ref()
                .map_or_else(greet, |bars| bars.suspend(greet))?;
            let mut exchange = Exchange::default();
            loop {
                // Just before the blocks that settle them, when the node has had time to catch up.
                tokio::time::sleep(Duration::from_secs(BLOCK_SECONDS)).await;
                let matching =
                    exchange.match_offers(node, network.bitcoin().tip().height, network.time);
                // An actor may just have been killed. Those offers then stay unmatched.
                if let Err(error) = matching.await {
                    tracing::debug!(%error, "lost some matches");
                }
                network = blocking(move || {
                    network.advance();
                    network
                })
                .await;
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
