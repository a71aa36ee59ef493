//! The command line: a file per command. Results go to standard output, all else to standard error.

mod dev;
mod logging;
mod progress;
mod reindex;
mod rollback;
mod run;
mod signals;
mod simulate;
pub mod traffic;
mod verify;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{Args, Parser};

use self::logging::Terminal;
use crate::chain::ChainId;
use crate::config::Config;

/// A validator node for the XChain token protocol on Bitcoin, Litecoin and Dogecoin.
#[derive(Parser)]
#[command(name = "xchaind", version)]
enum Command {
    /// Run the whole node on a built-in chain; needs nothing installed
    Dev(dev::Dev),
    /// Run the node
    Run(run::Run),
    /// Run a scenario file on a temporary database and print the ledger as JSON
    Simulate(simulate::Simulate),
    /// Recompute every hash chain, root, balance and supply from the stored rows
    Verify(verify::Verify),
    /// Rebuild the Indexer DB from the Decoder DB, without a coin node
    Reindex(reindex::Reindex),
    /// Remove the blocks above a height from a stopped node
    Rollback(rollback::Rollback),
}

#[derive(Args)]
struct ConfigFile {
    /// The configuration file
    #[arg(long, short, env = "XCHAIND_CONFIG", value_name = "FILE")]
    config: PathBuf,
}

impl ConfigFile {
    fn load(&self) -> anyhow::Result<Config> {
        Config::load(&self.config)
    }
}

#[derive(Args)]
struct ChainChoice {
    #[command(flatten)]
    file: ConfigFile,
    /// One of the configured chains, such as LTC/regtest
    #[arg(long, value_name = "COIN/NETWORK")]
    chain: Option<ChainId>,
}

impl ChainChoice {
    /// The configuration, less the chains that were not chosen.
    fn load(&self) -> anyhow::Result<Config> {
        let mut config = self.file.load()?;
        if let Some(id) = self.chain {
            let configured = config.chain_names();
            config.chains.retain(|chain| chain.id == id);
            ensure!(
                !config.chains.is_empty(),
                "{id} is not among the configured chains: {configured}"
            );
        }
        Ok(config)
    }
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    match execute(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            writeln!(std::io::stderr(), "error: {error:#}").ok();
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command) -> anyhow::Result<()> {
    let terminal = logging::start(matches!(command, Command::Simulate(_)));
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    let outcome = runtime.block_on(dispatch(command, &terminal));
    // A thread may be in a call to a silent coin node, and nothing that it does matters now.
    runtime.shutdown_background();
    outcome
}

async fn dispatch(command: Command, terminal: &Terminal) -> anyhow::Result<()> {
    match command {
        Command::Dev(dev) => dev.execute(terminal).await,
        Command::Run(run) => run.execute(terminal).await,
        Command::Simulate(simulate) => simulate.execute().await,
        Command::Verify(verify) => verify.execute().await,
        Command::Reindex(reindex) => reindex.execute(terminal).await,
        Command::Rollback(rollback) => rollback.execute().await,
    }
}

/// Unlike `println!`, a closed pipe is an error here, not a panic.
fn print(result: impl std::fmt::Display) -> anyhow::Result<()> {
    writeln!(std::io::stdout(), "{result}").context("cannot write to standard output")
}

fn describe_height(tip: Option<u64>) -> String {
    tip.map_or("no blocks".into(), |height| format!("block {height}"))
}
