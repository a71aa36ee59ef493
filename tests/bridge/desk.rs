//! Engines, the Bridge DB and the matcher, without a node around them.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};
use serde_json::Value;
use xchaind::bridge::transaction::{Body, Evm, Log, hex};
use xchaind::bridge::{Catalog, Findings, Scanner, Transaction};
use xchaind::cli::bridge_traffic::paying;
use xchaind::storage::bridge::{Batch, BridgeDb, Mark, Query, Session};

use crate::support::site::{Backend, Site};

pub const ALICE: Address = Address::repeat_byte(0xa1);
pub const BOB: Address = Address::repeat_byte(0xb0);
pub const MALLORY: Address = Address::repeat_byte(0x66);
/// A time in 2025.
pub const NOW: u64 = 1_750_000_000;

pub struct Desk {
    pub catalog: Arc<Catalog>,
    pub session: Session,
    /// What a subscriber knows who has applied every change, by id.
    mirror: BTreeMap<String, Value>,
    _site: Site,
}

pub fn catalog() -> Catalog {
    let mut catalog = Catalog::shipped("mainnet");
    catalog.followed = catalog.chains.keys().cloned().collect();
    catalog
}

/// Its time is its height too, and `serial` makes its hash.
pub fn transaction(chain: &str, time: u64, serial: u64, mut evm: Evm) -> Transaction {
    (0..)
        .zip(&mut evm.logs)
        .for_each(|(index, log)| log.index = index);
    Transaction {
        chain: chain.into(),
        network: "mainnet".into(),
        height: time,
        block_hash: None,
        time,
        hash: hash(serial),
        body: Body::Evm(evm),
    }
}

pub fn hash(serial: u64) -> String {
    hex(B256::from(U256::from(serial)))
}

pub fn with_logs(logs: Vec<Log>) -> Evm {
    Evm {
        logs,
        ..paying(ALICE, BOB, 0, [])
    }
}

/// Some fields of each transfer, with hashes as their serials, in order.
pub fn brief(transfers: &[Value], fields: &str) -> Vec<String> {
    let show = |value: &Value| match value.as_str() {
        Some(text) if text.len() == 66 && text.starts_with("0x00000000") => {
            text.parse::<U256>().unwrap().to_string()
        }
        Some(text) => text.to_owned(),
        None => value.to_string(),
    };
    let line =
        |it: &Value| Vec::from_iter(fields.split(' ').map(|field| show(&it[field]))).join(" ");
    let mut lines = Vec::from_iter(transfers.iter().map(line));
    lines.sort();
    lines
}

/// The transfers of transactions that are a second apart and numbered from 0, and what was skipped.
pub async fn correlate(catalog: Catalog, transactions: Vec<(&str, Evm)>) -> (Vec<Value>, u64) {
    let (mut desk, mut skipped) = (Desk::new(Backend::Sqlite, catalog).await, 0);
    for (serial, (chain, evm)) in (0..).zip(transactions) {
        skipped += desk
            .add(transaction(chain, NOW + serial, serial, evm))
            .await;
        desk.settle().await;
    }
    (desk.transfers().await, skipped)
}

impl Desk {
    pub async fn new(backend: Backend, catalog: Catalog) -> Self {
        // Nothing is started, so the address is never called.
        let site = Site::new(
            backend,
            "[[evm]]\nchain = \"base\"\nrpc_url = \"http://unused.invalid\"",
        );
        let place = site
            .config
            .bridges
            .as_ref()
            .unwrap()
            .place(&site.config.engine);
        std::fs::create_dir_all(&site.config.data_dir).unwrap();
        place.migrate().await.unwrap();
        let mut session = BridgeDb::new(place).session().await.unwrap();
        if backend == Backend::Sqlite {
            session
                .connection()
                .script("PRAGMA synchronous = OFF")
                .await
                .unwrap();
        }
        Self {
            catalog: Arc::new(catalog),
            session,
            mirror: BTreeMap::new(),
            _site: site,
        }
    }

    /// Gives what was skipped.
    pub async fn add(&mut self, transaction: Transaction) -> u64 {
        let chain = transaction.chain.clone();
        let learned = self.session.learned_vaults(&chain).await.unwrap();
        let found =
            Scanner::new(&self.catalog, &chain, &learned).scan(vec![transaction], |it| it.time);
        let skipped = found.skipped;
        self.commit(&chain, found, None).await;
        skipped
    }

    pub async fn commit(&mut self, chain: &str, findings: Findings, time: Option<u64>) {
        let feed = match self.session.feed(chain).await.unwrap() {
            Some(feed) => feed,
            None => self.session.open_feed(chain, 0).await.unwrap(),
        };
        let batch = Batch {
            last: time.map(mark),
            final_below: 0,
            findings,
        };
        self.session.extend(&feed, batch).await.unwrap();
    }

    /// Removes a chain's legs above a height.
    pub async fn unwind(&mut self, chain: &str, kept: u64) {
        let feed = self.session.open_feed(chain, 0).await.unwrap();
        let kept = Mark {
            time: 0,
            ..mark(kept)
        };
        self.session.unwind(&feed, Some(kept)).await.unwrap();
    }

    /// Runs the matcher until it is idle, and gives the kinds of its changes.
    pub async fn settle(&mut self) -> Vec<String> {
        let mut kinds = Vec::new();
        loop {
            let round = self.session.match_round(&self.catalog, None).await.unwrap();
            if round.is_idle {
                return kinds;
            }
            for change in round.changes {
                let frame: Value = serde_json::from_str(&change.frame).unwrap();
                let (kind, transfer) = (frame["change"].as_str().unwrap(), &frame["transfer"]);
                let id = transfer["id"].as_str().unwrap().to_owned();
                match kind {
                    "withdrawn" | "merged" => assert!(self.mirror.remove(&id).is_some()),
                    _ => drop(self.mirror.insert(id, transfer.clone())),
                }
                kinds.push(kind.to_owned());
            }
        }
    }

    /// By id. The changes so far must add up to them.
    pub async fn transfers(&mut self) -> Vec<Value> {
        self.settle().await;
        let page = Query::default()
            .page(self.session.connection(), 100_000)
            .await
            .unwrap();
        let mut stored = Vec::from_iter(
            page.iter()
                .map(|it| serde_json::from_str::<Value>(&it.record).unwrap()),
        );
        stored.sort_by_key(|it| it["id"].to_string());
        assert!(
            stored.iter().eq(self.mirror.values()),
            "the changes do not add up"
        );
        stored
    }
}

fn mark(height: u64) -> Mark {
    Mark {
        height,
        hash: String::new(),
        time: height,
    }
}
