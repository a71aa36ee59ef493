//! `xchaind rollback`

use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::output::Output;
use super::{ChainChoice, describe_height};
use crate::probe::Probe;
use crate::storage::{Claim, Store, StoreError};

#[derive(clap::Args)]
pub struct Rollback {
    #[command(flatten)]
    choice: ChainChoice,
    /// The last block to keep
    #[arg(long, visible_alias = "height", value_name = "HEIGHT")]
    to: u64,
}

impl Rollback {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let config = self.choice.load()?;
        let [chain] = config.chains.as_slice() else {
            bail!("choose one chain with --chain: {}", config.chain_names());
        };
        ensure!(
            !chain.is_follower(),
            "{} is followed, so its sources decide its blocks. Delete its databases to copy them again",
            chain.id
        );
        let stores: Vec<_> = chain.stores(&config.engine).collect();
        let _claim = Claim::take(&config.data_dir, &config.places()).await?;
        for store in &stores {
            store.expect_current().await?;
        }
        let (mut lines, mut databases) = (Vec::new(), Vec::new());
        // The ledger first, so that it is never left ahead of the blocks that it came from.
        for store in stores.iter().rev() {
            let (removed, tip) = unwind_above(store, self.to)
                .await
                .with_context(|| format!("cannot roll back {store}"))?;
            let (database, now) = (store.database.name(), describe_height(tip));
            lines.push(format!(
                "{} {database}: removed {removed} blocks, now at {now}",
                chain.id
            ));
            databases.push(json!({ "database": database, "removed": removed, "height": tip }));
        }
        let (coin, network) = (chain.id.coin, chain.id.network);
        let result = json!({ "chain": coin, "network": network, "databases": databases });
        output.lines(lines, &result)
    }
}

/// Returns the number of blocks removed, and the height that is left.
async fn unwind_above(store: &Store, height: u64) -> Result<(u64, Option<u64>), StoreError> {
    let mut writer = store.writer(Probe::default()).await?;
    let removed = writer.unwind_from(height.saturating_add(1)).await?;
    let tip = writer.reader().tip().await?;
    Ok((
        removed.map_or(0, |unwound| unwound.depth()),
        tip.map(|tip| tip.height),
    ))
}
