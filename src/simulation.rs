//! Runs a scenario through the real validator, writer and rollback, on databases of its own.

use std::collections::HashMap;

use anyhow::{Context, anyhow};
use sqlx::mysql::MySqlConnectOptions;
use tempfile::TempDir;

use crate::actors::{ChainPlan, Node};
use crate::config::Config;
use crate::decoder::DecodedBlock;
use crate::hub::mirror::Update;
use crate::ledger::scenario::{HubRows, Outcome, Scenario};
use crate::probe::Probe;
use crate::storage::changes::{BlockDelta, Changes};
use crate::storage::registry::decoder::{Block, Transaction, TransactionOutput};
use crate::storage::{Database, Engine, Store};

/// On SQLite, or on the MariaDB `server` under a random prefix. Nothing is left behind.
pub async fn run(
    scenario: &Scenario,
    server: Option<Box<MySqlConnectOptions>>,
) -> anyhow::Result<Outcome> {
    let simulation = Simulation::new(scenario, server).await?;
    let outcome = simulation.run().await;
    let removed = simulation.remove().await;
    outcome.and_then(|outcome| removed.map(|()| outcome))
}

/// For a caller that may cancel the run, and must still remove its databases.
pub struct Simulation {
    /// Each with the rows that reach the hub before it.
    blocks: Vec<(HubRows, DecodedBlock)>,
    config: Config,
    _directory: TempDir,
}

impl Simulation {
    pub async fn new(
        scenario: &Scenario,
        server: Option<Box<MySqlConnectOptions>>,
    ) -> anyhow::Result<Self> {
        let blocks = scenario
            .decoded_blocks()
            .map_err(|problem| anyhow!(problem))?;
        let arrivals = scenario.blocks.iter().map(|block| block.hub.clone());
        let mut blocks = Vec::from_iter(arrivals.zip(blocks));
        if let Some((HubRows(first), _)) = blocks.first_mut() {
            first.splice(..0, scenario.hub.0.clone());
        }
        let directory = tempfile::tempdir().context("cannot create a temporary directory")?;
        let chain = scenario.chain_id();
        let mut config = Config::new(directory.path(), vec![ChainPlan::new(chain)]);
        if let Some(server) = server {
            let prefix = format!("simulation{}", fastrand::u64(..));
            config.engine = Engine::MariaDb { server, prefix };
        }
        // A node would wait for a server that is down.
        config
            .engine
            .store(chain, Database::Decoder)
            .exists()
            .await?;
        Ok(Self {
            blocks,
            config,
            _directory: directory,
        })
    }

    pub async fn run(&self) -> anyhow::Result<Outcome> {
        let node = Node::start(&self.config, Probe::default()).await?;
        let fed = self.feed(&node).await;
        node.stop().await;
        fed?;
        outcome(&self.store(Database::Indexer)).await
    }

    pub async fn remove(self) -> anyhow::Result<()> {
        for store in self.config.places() {
            store
                .destroy()
                .await
                .with_context(|| format!("cannot remove {store}"))?;
        }
        Ok(())
    }

    /// Takes the poller's place. The ledger finishes each branch before the next replaces it.
    async fn feed(&self, node: &Node) -> anyhow::Result<()> {
        let mut writer = self
            .store(Database::Decoder)
            .writer(Probe::default())
            .await?;
        let mut next_tx_index = 0;
        let hub = node.hub().expect("a chain that validates has a hub");
        for run in (self.blocks)
            .chunk_by(|(_, a), (rows, b)| a.block.height < b.block.height && rows.0.is_empty())
        {
            let (HubRows(rows), first) = &run[0];
            let rows = rows
                .iter()
                .map(|(table, row)| Update::Insert(*table, row.clone()));
            hub.link.mirror(rows.collect()).await?;
            writer.unwind_from(first.block.height).await?;
            let deltas = run
                .iter()
                .map(|(_, block)| delta(block, &mut next_tx_index));
            writer.commit(deltas.collect()).await?;
            node.chains()[0].decoder_changed().await?;
            node.health().at_tip().await?;
        }
        Ok(())
    }

    fn store(&self, database: Database) -> Store {
        self.config.engine.store(self.config.chains[0].id, database)
    }
}

/// What an Indexer DB that nothing is writing to holds.
pub async fn outcome(indexer: &Store) -> anyhow::Result<Outcome> {
    let (mut reader, mut tables) = (indexer.reader().await?, HashMap::new());
    for table in Outcome::tables() {
        tables.insert(table, reader.rows_as_written(table).await?);
    }
    Ok(Outcome::from_rows(|table| {
        tables.remove(table).unwrap_or_default()
    })?)
}

/// The rows from which the validator reads this block back.
fn delta(decoded: &DecodedBlock, next_tx_index: &mut u64) -> BlockDelta {
    let (block, parent, mut changes) = (decoded.block, decoded.parent, Changes::default());
    changes.insert(Block {
        block_index: block.height,
        block_time: decoded.time,
        block_hash_id: block.hash.to_string(),
        previous_block_hash_id: parent.to_string(),
    });
    for transaction in &decoded.transactions {
        let tx_index = *next_tx_index;
        *next_tx_index += 1;
        changes.insert(Transaction {
            tx_index,
            tx_hash_id: transaction.hash.clone(),
            block_index: block.height,
            source_id: transaction.source.clone(),
            data: transaction.data.clone(),
            raw_data: transaction.raw_data.clone(),
            ..Transaction::default()
        });
        for output in &transaction.outputs {
            changes.insert(TransactionOutput {
                tx_index,
                vout: output.vout,
                destination_id: output.address.clone(),
                amount: output.amount.clone(),
            });
        }
    }
    BlockDelta {
        block,
        parent,
        changes,
    }
}
