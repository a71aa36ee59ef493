//! The hub, and the providers of EVM chains.

use anyhow::{Context, ensure};
use serde_json::json;
use sqlx::mysql::MySqlConnectOptions;

use super::{Checks, Finding};
use crate::bridge::catalog::Numbering;
use crate::config::Config;
use crate::hub::{HubClient, Origin};
use crate::storage::sql::Connection;

pub fn examine<'a>(config: &'a Config, checks: &mut Checks<'a>) {
    if let Some(plan) = &config.hub {
        match &plan.origin {
            Origin::BuiltIn => checks.add("hub", async { Ok(Finding::Ok("built in".into())) }),
            Origin::Mirror(_) => {}
            Origin::Direct(server, _) => checks.add("hub", hub_database(server, &plan.origin)),
        }
        if let Some(client) = plan.client() {
            checks.add("hub", hub(client));
        }
    }
    if let Some(bridges) = &config.bridges {
        for plan in &bridges.evm {
            checks.add(format!("{} provider", plan.chain), async move {
                let (node, chain) = (&plan.node, &plan.chain);
                let advice = "check rpc_url, and its key";
                let theirs = node.chain_id().await.context(advice)?;
                let known = bridges.catalog.chains.get(chain);
                let ours = known.and_then(|it| it.id(Numbering::Evm)).unwrap_or(theirs);
                ensure!(
                    ours == theirs,
                    "the {node} has chain id {theirs}, and {chain} has {ours}; correct rpc_url or chain"
                );
                let head = node.head().await.context(advice)?;
                Ok(Finding::Ok(format!("{node}: block {}", head.height)))
            });
        }
    }
}

/// Unlike `ping`, this needs the key. Its result holds passwords, and is dropped.
async fn hub(client: &HubClient) -> anyhow::Result<Finding> {
    let answer = client.call("getallconfigs", &json!({})).await;
    answer.with_context(|| format!("check hub.url and hub.api_key, for {client}"))?;
    Ok(Finding::Ok(format!("{client} answers, and takes the key")))
}

async fn hub_database(server: &MySqlConnectOptions, name: &Origin) -> anyhow::Result<Finding> {
    let reading = async {
        let mut connection = Connection::mariadb(server.clone()).await?;
        connection
            .script("SELECT 1 FROM price_snapshots LIMIT 1")
            .await
    };
    let advice = || format!("check hub.database, for {name}");
    reading.await.with_context(advice)?;
    Ok(Finding::Ok(format!("{name} can be read")))
}
