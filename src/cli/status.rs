//! `xchaind status`

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, bail};
use indicatif::HumanDuration;
use serde_json::{Value, json};

use super::describe_height;
use super::output::{Output, printable};
use super::running::{NodeChoice, ask};
use crate::config::Config;
use crate::storage::{Store, StoreError};

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    node: NodeChoice,
}

impl Status {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let config = self.node.config()?;
        let address = self.node.address(config.as_ref());
        let Some(status) = running(address, config.as_ref()).await? else {
            if let Some(config) = &config {
                show_stored(config, output).await?;
            }
            bail!("the node is not running: nothing listens on {address}");
        };
        output.lines(describe(&status, address), &status)?;
        match actors(&status).find(|actor| actor["state"] == "halted") {
            Some(actor) => bail!("{} has halted", name(actor)),
            None => Ok(()),
        }
    }
}

/// The node's own account. An error if the node there has another data directory than `config`'s.
pub async fn running(
    address: SocketAddr,
    config: Option<&Config>,
) -> anyhow::Result<Option<Value>> {
    let Some(status) = ask::<Value>(address, "/admin/status").await? else {
        return Ok(None);
    };
    let stranger = || format!("{address} is not the admin address of an xchaind");
    let theirs = status["data_dir"].as_str().with_context(stranger)?;
    // A directory that does not exist here may be a container's.
    let [theirs, ours] = [
        Some(theirs.as_ref()),
        config.map(|it| it.data_dir.as_path()),
    ]
    .map(|path| std::fs::canonicalize(path?).ok());
    if let Some(theirs) = theirs.filter(|theirs| config.is_some() && Some(theirs) != ours.as_ref())
    {
        bail!(
            "another node, whose data is in {}, listens on {address}; change admin.listen",
            theirs.display()
        );
    }
    Ok(Some(status))
}

pub fn actors(status: &Value) -> impl Iterator<Item = &Value> {
    list(&status["trees"]).flat_map(|tree| list(&tree["actors"]))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => printable(text),
        other => other.to_string(),
    }
}

pub fn name(row: &Value) -> String {
    format!("{}/{}", text(&row["chain"]), text(&row["network"]))
}

fn describe(status: &Value, address: SocketAddr) -> Vec<String> {
    let uptime = Duration::from_secs(status["uptime_seconds"].as_u64().unwrap_or(0));
    let (version, engine) = (text(&status["version"]), text(&status["engine"]));
    let mut lines = vec![format!(
        "xchaind {version} on {engine}, up for {}. Dashboard: http://{address}/",
        HumanDuration(uptime)
    )];
    for tree in list(&status["trees"]) {
        let chain = list(&status["chains"]).find(|chain| name(chain) == name(tree));
        let position = chain.map(|chain| {
            let height = describe_height(chain["height"].as_u64());
            match chain["lag_blocks"].as_u64() {
                Some(lag @ 1..) => format!("{height}, {lag} behind, "),
                _ => format!("{height}, "),
            }
        });
        let state = match &tree["reason"] {
            Value::Null if chain.is_some() => "at the tip".into(),
            Value::Null => "ready".into(),
            reason => text(reason),
        };
        let position = position.unwrap_or_default();
        lines.push(format!("\n{}: {position}{state}", name(tree)));
        lines.extend(list(&tree["actors"]).map(describe_actor));
    }
    lines
}

fn describe_actor(actor: &Value) -> String {
    let [name, state, height] = ["actor", "state", "height"].map(|key| text(&actor[key]));
    let mut line = format!("  {name:<19}{state:<11}{height:>10}");
    if actor["restarts"] != 0 {
        line += &format!("  restarts: {}", actor["restarts"]);
    }
    match (&actor["reason"], &actor["last_error"]) {
        (Value::Null, Value::Null) => line,
        (Value::Null, error) => format!("{line}  last error: {}", text(error)),
        (reason, _) => format!("{line}  {}", text(reason)),
    }
}

/// Where a stopped node's databases stand.
async fn show_stored(config: &Config, output: &Output) -> anyhow::Result<()> {
    let (mut lines, mut chains) = (Vec::new(), Vec::new());
    for plan in &config.chains {
        let mut chain = json!({ "chain": plan.id.coin, "network": plan.id.network });
        let stores = plan.stores(&config.engine);
        for (store, key) in stores.zip(["decoder_height", "ledger_height"]) {
            let height = stored_height(&store).await;
            let height = height.with_context(|| format!("cannot read {store}"))?;
            let database = store.database.name();
            let described = describe_height(height);
            lines.push(format!("{} {database}: {described}", plan.id));
            chain[key] = height.into();
        }
        chains.push(chain);
    }
    let result = json!({ "running": false, "ready": false, "chains": chains });
    output.lines(lines, &result)
}

async fn stored_height(store: &Store) -> Result<Option<u64>, StoreError> {
    Ok(match store.version().await? {
        Some(_) => store.reader().await?.tip().await?.map(|tip| tip.height),
        None => None,
    })
}
