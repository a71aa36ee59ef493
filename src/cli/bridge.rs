//! `xchaind bridge replay`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::value::RawValue;

use super::output::Output;
use super::signals::Signals;
use crate::bridge::recording::Recording;
use crate::bridge::{Catalog, Findings, Leg, Scanner, Side, Transaction};
use crate::files::read_text;
use crate::limits::bridge::{BATCH_TRANSACTIONS, EVENTS_FILE_BYTES, LARGEST_PAGE_TRANSFERS};
use crate::storage::Engine;
use crate::storage::bridge::{Batch, BridgeDb, Mark, Query, Session};

/// The rest are only counted.
const REPORTED_FAULTS: usize = 20;

#[derive(clap::Subcommand)]
pub enum Bridge {
    /// Run recorded transactions through the correlator, and print each transfer as a line of JSON
    Replay(Replay),
}

#[derive(clap::Args)]
pub struct Replay {
    /// One transaction on each line, in any order
    #[arg(value_name = "EVENTS.jsonl")]
    events: PathBuf,
    /// THORChain and Maya vaults, one on each line
    #[arg(long, value_name = "FILE")]
    vaults: Vec<PathBuf>,
    /// A declared bridge that has no key
    #[arg(long, value_name = "FILE")]
    bridge: Vec<PathBuf>,
    /// Deployments and tokens to lay over the shipped ones
    #[arg(long, value_name = "FILE")]
    deployments: Option<PathBuf>,
    /// Print the legs instead
    #[arg(long)]
    legs: bool,
}

impl Bridge {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let Self::Replay(replay) = self;
        let outcome = Signals::catch()?.interrupt(replay.run(output)).await;
        outcome.context("stopped by a signal")?
    }
}

impl Replay {
    async fn run(&self, output: &Output) -> anyhow::Result<()> {
        let mut catalog = Catalog::load("mainnet", self.deployments.as_deref())?;
        (self.vaults.iter()).try_for_each(|file| catalog.load_vaults(file))?;
        (self.bridge.iter()).try_for_each(|file| catalog.load_bridge(file))?;
        catalog.followed = catalog.chains.keys().cloned().collect();
        let Recording {
            transactions,
            faults,
        } = self.read()?;
        let (mut lines, mut skipped) = (Vec::new(), faults.len() as u64);
        for network in transactions.chunk_by(|a, b| a.network == b.network) {
            catalog.network = network[0].network.clone();
            let catalog = Arc::new(catalog.clone());
            let chains = network.chunk_by(|a, b| a.chain == b.chain);
            let found = Vec::from_iter(chains.flat_map(|chain| scan(&catalog, chain)));
            skipped += found.iter().map(|(_, it)| it.skipped).sum::<u64>();
            lines.extend(match self.legs {
                true => found
                    .iter()
                    .flat_map(|(_, it)| &it.legs)
                    .filter_map(leg_line)
                    .collect(),
                false => correlate(&catalog, network, found).await?,
            });
        }
        tracing::info!(
            transactions = transactions.len(),
            printed = lines.len(),
            skipped,
            "replayed"
        );
        let records = lines
            .iter()
            .map(|line| serde_json::from_str::<&RawValue>(line));
        output.lines(
            lines.iter().cloned(),
            &records.collect::<Result<Vec<_>, _>>()?,
        )
    }

    fn read(&self) -> anyhow::Result<Recording> {
        let file = self.events.display();
        let recording = Recording::parse(&read_text(&self.events, EVENTS_FILE_BYTES)?);
        if let ([], [(line, reason), ..]) = (&recording.transactions[..], &recording.faults[..]) {
            bail!(
                "{file} holds no transaction; each is one JSON object on a line. line {line}: {reason}"
            );
        }
        for (line, reason) in recording.faults.iter().take(REPORTED_FAULTS) {
            tracing::warn!("skipped in {file}, line {line}: {reason}");
        }
        Ok(recording)
    }
}

/// One chain's batches, each with its last transaction. A leg is dated by its block.
fn scan<'a>(catalog: &Arc<Catalog>, chain: &'a [Transaction]) -> Vec<(&'a Transaction, Findings)> {
    let (mut scanner, mut batches) = (Scanner::new(catalog, &chain[0].chain, &[]), Vec::new());
    let mut rest = chain;
    while let Some(last) = rest.get(BATCH_TRANSACTIONS).or(rest.last()) {
        let batch;
        (batch, rest) = rest.split_at(rest.partition_point(|it| it.height <= last.height));
        batches.push((last, scanner.scan(batch.to_vec(), |it| it.time)));
    }
    batches
}

/// Stores and matches on a temporary database. Every chain counts as read, and final, up to the
/// last time in the recording. The transfers come oldest first.
async fn correlate(
    catalog: &Catalog,
    recorded: &[Transaction],
    batches: Vec<(&Transaction, Findings)>,
) -> anyhow::Result<Vec<String>> {
    let directory = tempfile::Builder::new().prefix("xchaind-replay-").tempdir();
    let directory = directory.context("cannot create a temporary directory")?;
    let place = Engine::Sqlite {
        directory: directory.path().into(),
    }
    .bridge_place(&catalog.network);
    place.migrate().await?;
    let mut session = BridgeDb::new(place).session().await?;
    session
        .connection()
        .script("PRAGMA synchronous = OFF")
        .await?;
    let time = recorded.iter().map(|it| it.time).max().unwrap_or(0);
    for chain in catalog.chains.keys() {
        commit(&mut session, chain, 0, time, Findings::default()).await?;
    }
    for (last, findings) in batches {
        commit(&mut session, &last.chain, last.height, time, findings).await?;
    }
    while !session.match_round(catalog, None).await?.is_idle {}

    let (mut query, mut records) = (Query::default(), Vec::new());
    loop {
        let page = query
            .page(session.connection(), LARGEST_PAGE_TRANSFERS)
            .await?;
        let Some(last) = page.last() else {
            return Ok(records.into_iter().rev().collect());
        };
        query.after = Some(last.position);
        records.extend(page.into_iter().map(|it| it.record));
    }
}

async fn commit(
    session: &mut Session,
    chain: &str,
    height: u64,
    time: u64,
    findings: Findings,
) -> anyhow::Result<()> {
    let feed = session.open_feed(chain, 0).await?;
    let last = Some(Mark {
        height,
        hash: String::new(),
        time,
    });
    session
        .extend(
            &feed,
            Batch {
                last,
                final_below: height + 1,
                findings,
            },
        )
        .await?;
    Ok(())
}

fn leg_line(leg: &Leg) -> Option<String> {
    (leg.side != Side::Link).then(|| leg.published().to_string())
}
