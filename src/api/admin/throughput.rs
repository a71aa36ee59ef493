//! Samples each chain's progress, so that the dashboard's charts have a past when it is opened.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{MissedTickBehavior, interval, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::actors::{Chain, Node};
use crate::chain::{BlockRef, ChainId};
use crate::limits::operator::{CHART_BARS, SAMPLE_INTERVAL, SAMPLES_PER_BAR};
use crate::lock::Lock;
use crate::storage::{Database, StoreError};

pub struct Throughput {
    chains: Records,
    _sampler: AbortOnDropHandle<()>,
}

type Records = Arc<Mutex<BTreeMap<ChainId, Record>>>;

#[derive(Default)]
struct Record {
    samples: u64,
    blocks_committed: Option<u64>,
    /// The ledger's last action index, and the block at which that was read.
    actions: Option<(BlockRef, u64)>,
    /// For each range, oldest first.
    bars: [VecDeque<Bar>; SAMPLES_PER_BAR.len()],
}

#[derive(Clone, Copy, Default, Serialize)]
struct Bar {
    blocks: u64,
    actions: u64,
}

impl Throughput {
    pub fn watch(node: Arc<Node>) -> Self {
        let chains = Records::default();
        let records = chains.clone();
        let sampler = tokio::spawn(async move {
            let mut ticks = interval(SAMPLE_INTERVAL);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            loop {
                ticks.tick().await;
                sample(&node, &records).await;
            }
        });
        Self {
            chains,
            _sampler: AbortOnDropHandle::new(sampler),
        }
    }

    /// As of the last sample.
    pub fn actions(&self, chain: ChainId) -> Option<u64> {
        Some(self.chains.locked().get(&chain)?.actions?.1)
    }

    pub fn charts(&self) -> Value {
        let seconds = SAMPLES_PER_BAR.map(|samples| samples * SAMPLE_INTERVAL.as_secs());
        let records = self.chains.locked();
        let chains = records.iter().map(|(id, record)| json!({ "chain": id.coin, "network": id.network, "ranges": record.bars }));
        json!({ "bars": CHART_BARS, "seconds_per_bar": seconds, "chains": Vec::from_iter(chains) })
    }
}

async fn sample(node: &Node, records: &Records) {
    for (id, health) in node.health().chains() {
        let mut actions = records.locked().get(&id).and_then(|it| it.actions);
        if let Some((chain, tip)) = node.chain(id).zip(health.ledger.tip)
            && actions.is_none_or(|(read_at, _)| read_at != tip)
            && let Ok(Ok(last)) = timeout(SAMPLE_INTERVAL, last_action(chain)).await
        {
            actions = Some((tip, last));
        }
        let last_store = health.databases().last().map(|it| health.store(*it));
        let blocks = last_store.and_then(|store| store.tip.map(|_| store.blocks_committed));
        records.locked().entry(id).or_default().add(blocks, actions);
    }
}

async fn last_action(chain: &Chain) -> Result<u64, StoreError> {
    let mut view = chain.service(Database::Indexer).pool.view().await?;
    let sql = "SELECT MAX(action_index) FROM actions";
    let last = view.connection().scalar(sql, []).await?;
    view.release();
    Ok(last.unwrap_or(0))
}

impl Record {
    fn add(&mut self, blocks_committed: Option<u64>, actions: Option<(BlockRef, u64)>) {
        let both = self.blocks_committed.zip(blocks_committed);
        let blocks = both.map_or(0, |(before, now)| now.saturating_sub(before));
        let both = self.actions.zip(actions);
        let added = both.map_or(0, |((_, before), (_, now))| now.saturating_sub(before));
        for (bars, samples_per_bar) in self.bars.iter_mut().zip(SAMPLES_PER_BAR) {
            if self.samples.is_multiple_of(samples_per_bar) {
                bars.drain(..(bars.len() + 1).saturating_sub(CHART_BARS));
                bars.push_back(Bar::default());
            }
            if let Some(bar) = bars.back_mut() {
                bar.blocks += blocks;
                bar.actions += added;
            }
        }
        self.samples += 1;
        (self.blocks_committed, self.actions) = (blocks_committed, actions);
    }
}
