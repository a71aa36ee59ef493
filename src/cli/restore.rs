//! `xchaind restore`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::json;

use super::ConfigFile;
use super::backup::describe;
use super::output::{Output, printable};
use super::signals::Signals;
use crate::storage::Claim;
use crate::storage::backup::Restoration;

#[derive(clap::Args)]
pub struct Restore {
    #[command(flatten)]
    file: ConfigFile,
    /// A folder that `backup` wrote, from either engine
    folder: PathBuf,
    /// Replace databases that exist. Those of a running node are never replaced
    #[arg(long)]
    force: bool,
}

impl Restore {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let config = self.file.load()?;
        let plan = Restoration::plan(&config.places(), &self.folder)?;
        let _claim = Claim::take(&config.data_dir, &config.places()).await?;
        let occupied = Vec::from_iter(plan.occupied().await?.iter().map(ToString::to_string));
        ensure!(
            self.force || occupied.is_empty(),
            "these databases exist already, and nothing was changed. Add --force to replace them:\n  {}",
            occupied.join("\n  ")
        );

        let mut signals = Signals::catch()?;
        let restoring = async {
            let staged = signals.interrupt(plan.stage()).await;
            let staged = staged.context("stopped by a signal").flatten();
            staged.context("nothing was changed")?;
            plan.replace().await
        };
        let outcome = restoring.await;
        plan.clean_up().await;
        outcome?;

        let (mut lines, mut restored) = (Vec::new(), Vec::new());
        for (place, entry) in &plan.pairs {
            lines.push(format!("{place}: restored {}", describe(entry)));
            restored.push(json!({ "database": place.to_string(), "height": entry.height }));
        }
        let untouched = Vec::from_iter(plan.untouched.iter().map(ToString::to_string));
        lines.extend((untouched.iter()).map(|it| format!("{it}: not in the backup, left alone")));
        let unused = plan.unused.iter().map(|file| printable(file));
        lines.extend(unused.map(|file| format!("{file}: not in the configuration, left out")));
        let result = json!({
            "created_at": plan.created_at,
            "restored": restored,
            "not_in_backup": untouched,
            "not_configured": plan.unused,
        });
        output.lines(lines, &result)
    }
}
