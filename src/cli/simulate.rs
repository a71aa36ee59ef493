//! `xchaind simulate`

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};

use super::output::Output;
use super::signals::Signals;
use crate::config::parse_server;
use crate::files::read_text;
use crate::ledger::scenario::Scenario;
use crate::limits::SCENARIO_BYTES;
use crate::simulation::Simulation;

#[derive(clap::Args)]
pub struct Simulate {
    #[arg(value_name = "SCENARIO.json")]
    scenario: PathBuf,
    /// Use temporary databases on this MariaDB server, in place of SQLite
    #[arg(
        long,
        env = "XCHAIND_STORAGE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    storage_url: Option<String>,
}

impl Simulate {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let server = self.storage_url.as_deref().map(parse_server).transpose();
        let server = server.map_err(|reason| anyhow!("--storage-url: {reason}"))?;
        let scenario: Scenario = serde_json::from_str(&read_text(&self.scenario, SCENARIO_BYTES)?)
            .with_context(|| format!("{} is not a scenario", self.scenario.display()))?;

        let simulation = Simulation::new(&scenario, server).await?;
        let outcome = Signals::catch()?.interrupt(simulation.run()).await;
        let removed = simulation.remove().await;
        let outcome = outcome.context("stopped by a signal")??;
        output.json(&outcome)?;
        let differences = outcome.differences(&scenario.expect);
        ensure!(
            differences.is_empty(),
            "the ledger differs from `expect`:\n  {}",
            differences.join("\n  ")
        );
        removed
    }
}
