//! The command line: a file per command. Results go to standard output, all else to standard error.

mod backup;
mod bridge;
pub mod bridge_traffic;
mod completions;
mod decode;
mod dev;
mod doctor;
mod init;
mod logging;
mod output;
mod progress;
mod reindex;
mod restore;
mod rollback;
mod run;
mod running;
mod signals;
mod simulate;
mod status;
pub mod traffic;
mod verify;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{Args, Parser, Subcommand};

use self::logging::Terminal;
use self::output::Output;
use crate::chain::ChainId;
use crate::config::Config;

const DEFAULT_CONFIG: &str = "xchaind.toml";

/// A validator node for the XChain token protocol on Bitcoin, Litecoin and Dogecoin.
#[derive(Parser)]
#[command(name = "xchaind", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result, or the error, as one JSON document
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the whole node on a built-in chain; needs nothing installed
    Dev(dev::Dev),
    /// Write a commented configuration file for the coin nodes on this machine
    Init(init::Init),
    /// Check the coin nodes, databases, disk and hub, and say what to change
    Doctor(doctor::Doctor),
    /// Run the node
    Run(run::Run),
    /// Show each chain and actor; exits 1 if the node is not running or has halted
    Status(status::Status),
    /// Show a transaction's raw ACTION beside the ledger's verdict
    Decode(decode::Decode),
    /// Copy every database into a folder; the node may be running
    Backup(backup::Backup),
    /// Put a backup in place, on either engine
    Restore(restore::Restore),
    /// Run a scenario file on a temporary database and print the ledger as JSON
    Simulate(simulate::Simulate),
    /// Work with cross-chain transfers
    #[command(subcommand)]
    Bridge(bridge::Bridge),
    /// Recompute every hash chain, root, balance and supply from the stored rows
    Verify(verify::Verify),
    /// Rebuild the Indexer DB from the Decoder DB, without a coin node
    Reindex(reindex::Reindex),
    /// Remove the blocks above a height from a stopped node
    Rollback(rollback::Rollback),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

#[derive(Args)]
struct ConfigFile {
    /// The configuration file
    #[arg(long, short, env = "XCHAIND_CONFIG", default_value = DEFAULT_CONFIG, value_name = "FILE")]
    config: PathBuf,
}

impl ConfigFile {
    fn load(&self) -> anyhow::Result<Config> {
        ensure!(
            self.config.try_exists().unwrap_or(true),
            "cannot read {}: there is no such file; `xchaind init` writes one, and --config names another",
            self.config.display()
        );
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
    fn load(&self) -> anyhow::Result<Config> {
        choose(self.file.load()?, self.chain)
    }
}

/// The configuration, less the chains that were not chosen.
fn choose(mut config: Config, chain: Option<ChainId>) -> anyhow::Result<Config> {
    if let Some(id) = chain {
        let configured = config.chain_names();
        config.chains.retain(|chain| chain.id == id);
        ensure!(
            !config.chains.is_empty(),
            "{id} is not among the configured chains: {configured}"
        );
    }
    Ok(config)
}

pub fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    let output = Output::new(json);
    match execute(command, &output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output.failed(&error);
            writeln!(std::io::stderr(), "error: {error:#}").ok();
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command, output: &Output) -> anyhow::Result<()> {
    let terminal = logging::start(matches!(command, Command::Simulate(_)));
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    let outcome = runtime.block_on(dispatch(command, &terminal, output));
    // A thread may be in a call to a silent coin node, and nothing that it does matters now.
    runtime.shutdown_background();
    outcome
}

async fn dispatch(command: Command, terminal: &Terminal, output: &Output) -> anyhow::Result<()> {
    match command {
        Command::Dev(dev) => dev.execute(terminal, output).await,
        Command::Run(run) => run.execute(terminal, output).await,
        Command::Init(init) => init.execute(output),
        Command::Doctor(doctor) => doctor.execute(output).await,
        Command::Status(status) => status.execute(output).await,
        Command::Decode(decode) => decode.execute(output).await,
        Command::Backup(backup) => backup.execute(output).await,
        Command::Restore(restore) => restore.execute(output).await,
        Command::Simulate(simulate) => simulate.execute(output).await,
        Command::Bridge(bridge) => bridge.execute(output).await,
        Command::Verify(verify) => verify.execute(output).await,
        Command::Reindex(reindex) => reindex.execute(terminal, output).await,
        Command::Rollback(rollback) => rollback.execute(output).await,
        Command::Completions(completions) => completions.execute(),
    }
}

/// Unlike `println!`, a closed pipe is an error here, not a panic.
fn print(result: impl std::fmt::Display) -> anyhow::Result<()> {
    writeln!(std::io::stdout(), "{result}").context("cannot write to standard output")
}

fn describe_height(tip: Option<u64>) -> String {
    tip.map_or("no blocks".into(), |height| format!("block {height}"))
}
