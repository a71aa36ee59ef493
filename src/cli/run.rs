//! `xchaind run`

use std::sync::Arc;

use anyhow::Context;

use super::logging::Terminal;
use super::output::Output;
use super::signals::Signals;
use super::{ConfigFile, progress};
use crate::actors::Node;
use crate::api::Servers;
use crate::config::Config;
use crate::probe::Probe;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    file: ConfigFile,
    /// Exit once every store is at the tip, or with an error if a chain halts
    #[arg(long)]
    exit_at_tip: bool,
}

impl Run {
    pub async fn execute(self, terminal: &Terminal, output: &Output) -> anyhow::Result<()> {
        let config = self.file.load()?;
        let outcome = serve(&config, terminal, async |node, _| {
            if !self.exit_at_tip {
                std::future::pending::<()>().await;
            }
            node.health().at_tip().await?;
            let mut reached = Vec::new();
            for (chain, health) in node.health().chains() {
                tracing::info!(%chain, height = health.height(), "at the tip");
                reached.push((chain, health.height(), "synced".into()));
            }
            match output.is_json {
                true => output.heights(reached),
                false => Ok(()),
            }
        });
        match outcome.await? {
            None if self.exit_at_tip => None.context("stopped by a signal before the tip"),
            _ => Ok(()),
        }
    }
}

/// Runs a node and its listeners until `work` ends, or a signal comes, which gives `None`.
pub async fn serve(
    config: &Config,
    terminal: &Terminal,
    work: impl AsyncFnOnce(&Node, &Servers) -> anyhow::Result<()>,
) -> anyhow::Result<Option<()>> {
    let mut signals = Signals::catch()?;
    let starting = Node::start(config, Probe::default());
    let Some(node) = signals.interrupt(starting).await.transpose()?.map(Arc::new) else {
        return Ok(None);
    };
    let serving = async {
        let servers = Servers::start(config, node.clone()).await?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), api = %servers.api, admin = %servers.admin, "started");
        let _progress = progress::show(node.health().clone(), terminal.clone());
        work(&node, &servers).await
    };
    let outcome = signals.interrupt(serving).await;
    node.stop().await;
    tracing::info!("stopped");
    outcome.transpose()
}
