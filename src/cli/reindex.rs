//! `xchaind reindex`

use anyhow::{Context, ensure};

use super::logging::Terminal;
use super::output::Output;
use super::signals::Signals;
use super::{ChainChoice, progress};
use crate::actors::health::{Halted, Health};
use crate::actors::{AWAITING_HUB, ChainPlan, Node};
use crate::config::Config;
use crate::hub::HubPlan;
use crate::probe::Probe;
use crate::storage::hub::Completeness;
use crate::storage::{Claim, Database, Store, StoreError};

#[derive(clap::Args)]
pub struct Reindex {
    #[command(flatten)]
    choice: ChainChoice,
}

impl Reindex {
    pub async fn execute(self, terminal: &Terminal, output: &Output) -> anyhow::Result<()> {
        let config = self.choice.load()?;
        let ledgers = config.chains.iter().filter(|chain| chain.validates());
        let plans: Vec<_> = ledgers
            .map(|chain| ChainPlan {
                coin_node: None,
                ..chain.clone()
            })
            .collect();
        ensure!(
            !plans.is_empty(),
            "there is no ledger to rebuild: `ledger` is false, or the chain is followed"
        );
        let stores: Vec<_> = plans
            .iter()
            .flat_map(|plan| plan.stores(&config.engine))
            .collect();
        let config = Config {
            bridges: None,
            engine: config.engine.clone(),
            hub: config.hub.clone().map(|hub| HubPlan {
                is_offline: true,
                discovers: false,
                stake_sources: Vec::new(),
                ..hub
            }),
            ..Config::new(&config.data_dir, plans)
        };
        let claim = Claim::take(&config.data_dir, &config.places()).await?;

        // Nothing is deleted until it is certain that each ledger can be rebuilt.
        let of = |database| {
            stores
                .iter()
                .filter(move |store| store.database == database)
        };
        for decoder in of(Database::Decoder) {
            decoder.expect_current().await?;
            let tip = decoder.reader().await?.tip().await?;
            ensure!(
                tip.is_some(),
                "{decoder} has no blocks to rebuild the ledger from"
            );
        }
        if config.hub.as_ref().is_some_and(|hub| !hub.is_built_in()) {
            let hub = config.engine.hub();
            hub.expect_current().await?;
            let is_whole = Completeness::read(&mut hub.connect().await?)
                .await?
                .is_whole;
            ensure!(
                is_whole,
                "{hub} lacks some of the hub's rows; `xchaind run` reads them"
            );
        }
        for indexer in of(Database::Indexer) {
            empty(indexer)
                .await
                .with_context(|| format!("cannot empty {indexer}"))?;
        }

        let mut signals = Signals::catch()?;
        let node = Node::start_claimed(claim, &config, Probe::default()).await?;
        let progress = progress::show(node.health().clone(), terminal.clone());
        let outcome = signals.interrupt(rebuilt(node.health())).await;
        drop(progress);
        node.stop().await;
        outcome
            .context("stopped by a signal; `xchaind run` carries on from where this got to")??;
        let chains = node.health().chains().into_iter();
        let rebuilt = chains.map(|(id, it)| (id, it.height(), "rebuilt the ledger".into()));
        output.heights(rebuilt.collect())
    }
}

/// An outside hub is not asked, so a ledger ends where the stored prices do.
async fn rebuilt(health: &Health) -> Result<(), Halted> {
    let outcome = health.until(|chains| {
        let reasons = chains.iter().map(|(id, chain)| chain.not_ready(id.network));
        let is_done = reasons
            .flatten()
            .all(|reason| reason.contains(AWAITING_HUB));
        Halted::first_of(chains)
            .map(Err)
            .or(is_done.then_some(Ok(())))
    });
    outcome.await
}

/// Keeps the lookup ids, unless the database is too damaged for that.
async fn empty(indexer: &Store) -> Result<(), StoreError> {
    let clearing = async {
        indexer.migrate().await?;
        indexer.writer(Probe::default()).await?.clear().await
    };
    match clearing.await {
        Err(error @ StoreError::Damaged(_)) => {
            tracing::warn!(%error, "creating the Indexer DB anew");
            indexer.destroy().await?;
            indexer.migrate().await
        }
        outcome => outcome,
    }
}
