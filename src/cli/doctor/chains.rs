//! What each chain gets its blocks from, and is checked against.

use anyhow::Context;

use super::{Checks, Finding};
use crate::actors::ChainPlan;
use crate::chain::{ChainId, CoinNode, Network};
use crate::cli::describe_height;
use crate::config::Config;
use crate::limits::operator::OLD_TIP;
use crate::storage::{Database, Store};
use crate::sync::Topic;
use crate::sync::client::Source;

pub fn examine<'a>(plan: &'a ChainPlan, config: &'a Config, checks: &mut Checks<'a>) {
    let chain = plan.id;
    if let Some(node) = &plan.coin_node {
        let decoder = plan.store(&config.engine, Database::Decoder);
        checks.add(format!("{chain} coin node"), coin_node(node, decoder));
    }
    let database = *plan.databases().last().unwrap_or(&Database::Decoder);
    for source in &plan.sources {
        checks.add(format!("{chain} source"), server(source, chain, database));
    }
    let witnesses = plan.witnesses.as_deref().unwrap_or_default();
    for witness in witnesses {
        checks.add(format!("{chain} witness"), server(witness, chain, database));
    }
    if plan.validates() && witnesses.is_empty() && chain.network != Network::Regtest {
        let warning = "there is none, so the ledger will wait at the first block after 2026-08-21; \
                       list a sync server under witnesses";
        let finding = async { Ok(Finding::Warn(warning.into())) };
        checks.add(format!("{chain} witness"), finding);
    }
}

async fn coin_node(node: &CoinNode, decoder: Store) -> anyhow::Result<Finding> {
    node.check().await?;
    let tip = node.tip().await?;
    let (height, is_public) = (tip.best.height, decoder.chain.network != Network::Regtest);
    let age = (jiff::Timestamp::now().as_second()).saturating_sub_unsigned(tip.time);
    // A database that cannot be read has a check of its own.
    let ours = async { decoder.reader().await.ok()?.tip().await.ok()? }.await;
    let warning = if tip.headers > height || (tip.initial_download && is_public) {
        format!(
            "it is still downloading {} headers' blocks; wait",
            tip.headers
        )
    } else if let Some(ours) = ours.filter(|ours| ours.height > height) {
        format!(
            "ours is {}; let it catch up, or `xchaind rollback --to {height}`",
            ours.height
        )
    } else if is_public && age > OLD_TIP.as_secs() as i64 {
        format!("that is {} hours old; check its peers", age / 3_600)
    } else {
        let fine = format!("{node}: block {height}, not pruned, with txindex");
        return Ok(Finding::Ok(fine));
    };
    Ok(Finding::Warn(format!(
        "{node}: block {height}, but {warning}"
    )))
}

async fn server(source: &Source, chain: ChainId, database: Database) -> anyhow::Result<Finding> {
    let tip = source.tip(Topic { chain, database }).await;
    let advice = || format!("check the address of {source}, and that it is up");
    let tip = tip.with_context(advice)?.with_context(|| {
        let database = database.name();
        format!("{source} does not serve the {database} database of {chain}; list another")
    })?;
    let height = describe_height(tip.map(|tip| tip.height));
    Ok(Finding::Ok(format!("{source}: {height}")))
}
