//! The balances tree of the committed block. The validator's own runs ahead of the database.

use std::sync::Mutex;

use foldhash::HashMap;

use super::holdings::stored_balances;
use super::tail::{Movements, Tail};
use super::{Index, Step};
use crate::chain::ChainId;
use crate::commitment::{Commitment, SparseProof};
use crate::explorer::Point;
use crate::explorer::cells::{Read, fetch_in};
use crate::ledger::rules::Rules;
use crate::lock::Lock;
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::changes::Changes;
use crate::storage::live::LiveState;
use crate::storage::registry::indexer::commitment::TreeLeaf;
use crate::storage::registry::{Cell, TableRow, Value};
use crate::storage::sql::Connection;
use crate::task::blocking;

pub struct Tree {
    chain: ChainId,
    commitment: Mutex<Commitment>,
    movements: Movements,
    journal: Tail,
}

impl Tree {
    pub fn new(chain: ChainId) -> Self {
        Self {
            chain,
            commitment: Mutex::new(Commitment::new(chain)),
            movements: Movements::default(),
            journal: Tail::default(),
        }
    }

    pub fn prove(&self, address: &str, tick: &str) -> Result<SparseProof, String> {
        self.commitment.locked().prove_balance(address, tick)
    }

    fn take(&self) -> Commitment {
        std::mem::replace(&mut self.commitment.locked(), Commitment::new(self.chain))
    }

    async fn load(&mut self, db: &mut Connection) -> Result<Commitment, StoreError> {
        let mut commitment = Commitment::new(self.chain);
        let put = |row| Ok(commitment.put(TreeLeaf::TABLE, row)?);
        db.for_each(&TreeLeaf::TABLE.select(""), [], put).await?;
        self.movements = Movements::end(db).await?;
        self.journal = Tail::end_of(db, "escrow_leaf_journal").await?;
        Ok(commitment)
    }

    /// A leaf that cannot be set shows as a wrong root.
    async fn update(&mut self, db: &mut Connection, height: u64) -> Result<Commitment, StoreError> {
        let moved = self.movements.read(db).await?;
        let amounts = HashMap::from_iter(stored_balances(db, &moved).await?);
        let mut names: [HashMap<u64, String>; 2] = Default::default();
        let lookups = ["address FROM index_addresses", "tick FROM index_tickers"];
        for (side, lookup) in lookups.into_iter().enumerate() {
            let ids = Vec::from_iter(moved.iter().map(|pair| pair[side]));
            let sql = format!("SELECT id, {lookup} WHERE id IN ({{ids}})");
            let rows = fetch_in(db, &sql, &ids).await?;
            let name = |row: &Vec<Value>| Some((row[0].int()?, row[1].text()?.to_owned()));
            names[side].extend(rows.iter().filter_map(name));
        }
        let mut commitment = self.take();
        for pair in moved {
            if let [Some(address), Some(tick)] = [0, 1].map(|side| names[side].get(&pair[side])) {
                let amount = Amount::loose(amounts.get(&pair).map(|it| &**it));
                commitment.set_balance(address, tick, &amount).ok();
            }
        }
        let has_escrows = Rules::of(self.chain).gates_at(height).escrow_leaves;
        let lock = |_, row: &[Value]| {
            if has_escrows && let [Some(address), Some(tick)] = [0, 1].map(|at| row[at].text()) {
                commitment.set_escrow(address, tick, row[2].text()).ok();
            }
        };
        let columns = "(SELECT address FROM index_addresses WHERE id = m.address_id), \
                       (SELECT tick FROM index_tickers WHERE id = m.tick_id), m.locked_amount";
        (self
            .journal
            .read(db, columns, "escrow_leaf_journal m", lock))
        .await?;
        Ok(commitment)
    }

    /// Keeps the tree if it has the root.
    async fn settle(&self, mut commitment: Commitment, root: &Option<String>) -> bool {
        let (commitment, own_root) = blocking(move || {
            commitment.flush(&mut Changes::default());
            let root = commitment.balances_root();
            (commitment, root)
        })
        .await;
        let is_right = *root == Some(own_root);
        if is_right {
            *self.commitment.locked() = commitment;
        }
        is_right
    }
}

impl Index for Tree {
    async fn advance(
        &mut self,
        db: &mut Connection,
        step: Step,
        tip: Option<Point>,
    ) -> Result<(), StoreError> {
        let height = tip.map_or(0, |tip| tip.height);
        let sql = "SELECT balances_root FROM state_tree_roots WHERE block_index = ?";
        let root = db.scalar(sql, [&height.into_value()]).await?;
        // An update falls short where a new kind of leaf begins.
        if step == Step::Onward {
            let updated = self.update(db, height).await?;
            if self.settle(updated, &root).await {
                return Ok(());
            }
        }
        drop(self.take());
        let loaded = self.load(db).await?;
        let wrong = || StoreError::Damaged(format!("the leaves miss the root of block {height}"));
        (self.settle(loaded, &root).await.then_some(())).ok_or_else(wrong)
    }
}
