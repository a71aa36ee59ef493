//! Feeds a copy's rows to the state commitment.

use std::collections::BTreeMap;

use super::balances::Balances;
use super::history::Block;
use super::names::Names;
use super::{Cells, Filled, Journal, Refusal};
use crate::commitment::{Commitment, Grant, Revocation, Slash, Stake, StakeRows};
use crate::ledger::rules::Gates;
use crate::limits::SOURCE_PAGE_ROWS;
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::changes::Changes;
use crate::storage::registry::{Cell, Row};
use crate::storage::sql::Connection;

const ADDRESS_AND_TICK: &str = "(SELECT address FROM index_addresses WHERE id = address_id), \
                                (SELECT tick FROM index_tickers WHERE id = tick_id)";

/// Each kind of leaf, and the table whose last row for a key is that leaf.
#[derive(Clone, Copy)]
enum Leaves {
    Balances,
    Escrows,
    ContractState,
}

impl Leaves {
    const ALL: [Self; 3] = [Self::Balances, Self::Escrows, Self::ContractState];

    fn are_active(self, gates: &Gates) -> bool {
        gates.commitment
            && match self {
                Self::Balances => true,
                Self::Escrows => gates.escrow_leaves,
                Self::ContractState => gates.contract_state_leaves,
            }
    }

    fn table(self) -> &'static str {
        match self {
            Self::Balances => "balances",
            Self::Escrows => "escrow_leaf_journal",
            Self::ContractState => "contract_state",
        }
    }

    /// The first column is the caller's.
    fn select(self, first: &str) -> String {
        let columns = match self {
            Self::Balances => format!("{ADDRESS_AND_TICK}, amount"),
            Self::Escrows => format!("{ADDRESS_AND_TICK}, locked_amount"),
            Self::ContractState => "contract_index, state_key, state_value".into(),
        };
        format!("SELECT {first}, {columns} FROM {}", self.table())
    }

    fn stage(self, commitment: &mut Commitment, mut cells: Cells) -> Result<(), Refusal> {
        let staged = if let Self::ContractState = self {
            let (contract, key) = (cells.number(), cells.next::<String>().unwrap_or_default());
            commitment.set_contract_state(contract, &key, cells.next::<String>().as_deref())
        } else {
            let [address, tick, amount] = [(); 3].map(|()| cells.next::<String>());
            match (self, address.zip(tick)) {
                (_, None) => Ok(()),
                (Self::Balances, Some((address, tick))) => {
                    let amount = amount.as_deref().and_then(Amount::parse);
                    commitment.set_balance(&address, &tick, &amount.unwrap_or_default())
                }
                (_, Some((address, tick))) => {
                    commitment.set_escrow(&address, &tick, amount.as_deref())
                }
            }
        };
        staged.map_err(Refusal::Wrong)
    }
}

/// Whether the same kinds of leaf are committed to under both.
pub fn same_leaves(a: &Gates, b: &Gates) -> bool {
    (Leaves::ALL.iter()).all(|leaves| leaves.are_active(a) == leaves.are_active(b))
}

/// The escrow and contract leaves that a window's blocks wrote, by height.
pub struct Writes(BTreeMap<u64, Vec<(Leaves, Row)>>);

impl Writes {
    pub async fn read(
        db: &mut Connection,
        filled: &Filled,
        blocks: &[Block],
    ) -> Result<Self, StoreError> {
        let mut writes = BTreeMap::<u64, Vec<_>>::new();
        let (first, last) = (&blocks[0], &blocks[blocks.len() - 1]);
        let bounds = [first, last].map(|block| block.stored.height.into_value());
        for leaves in [Leaves::Escrows, Leaves::ContractState] {
            if leaves.are_active(&last.gates) && filled.has(leaves.table()) {
                let select = leaves.select("block_index");
                let sql = format!("{select} WHERE block_index BETWEEN ? AND ? ORDER BY id");
                for mut row in db.fetch(&sql, &bounds).await? {
                    let height = u64::from_value(row.remove(0)).unwrap_or_default();
                    writes.entry(height).or_default().push((leaves, row));
                }
            }
        }
        Ok(Self(writes))
    }

    pub fn stage(
        &mut self,
        commitment: &mut Commitment,
        block: &Block,
        balances: &Balances,
        names: &Names,
    ) -> Result<(), Refusal> {
        for ((address, tick), amount) in balances.moved_by(block) {
            let (address, tick) = (
                names.addresses.text(Some(address)),
                names.ticks.text(Some(tick)),
            );
            if let Some((address, tick)) = address.zip(tick) {
                commitment
                    .set_balance(address, tick, amount)
                    .map_err(Refusal::Wrong)?;
            }
        }
        let mut own = self.0.remove(&block.stored.height).into_iter().flatten();
        own.try_for_each(|(leaves, row)| leaves.stage(commitment, Cells::of(row)))
    }
}

/// Stages the whole state, as the tables stand, and writes the tree's rows as it goes.
pub async fn stage_all(
    db: &mut Connection,
    commitment: &mut Commitment,
    gates: &Gates,
    journal: &mut Journal,
) -> Result<(), Refusal> {
    for leaves in Leaves::ALL.into_iter().filter(|it| it.are_active(gates)) {
        let select = leaves.select("id");
        let sql = format!(
            "{select} WHERE id > ? ORDER BY id LIMIT {}",
            SOURCE_PAGE_ROWS / 4
        );
        let mut after = Some(0.into_value());
        while let Some(id) = after.take() {
            for mut row in db.fetch(&sql, [&id]).await? {
                after = Some(row.remove(0));
                leaves.stage(commitment, Cells::of(row))?;
            }
            let mut changes = Changes::default();
            commitment.flush(&mut changes);
            journal.write(db, changes.into()).await?;
        }
    }
    Ok(())
}

/// Those that had not ended by a height, from an Indexer DB or from the Hub DB's copy.
pub async fn read_stakes(db: &mut Connection, height: u64) -> Result<StakeRows, StoreError> {
    let mut rows = StakeRows::default();
    let key = "(SELECT pubkey FROM index_pubkeys WHERE id = signing_pubkey_id)";
    let valid = |table: &str, columns: &str| {
        format!(
            "SELECT a.address, {key}, {columns} FROM {table} t \
             JOIN index_addresses a ON a.id = t.source_id \
             JOIN index_statuses s ON s.id = t.status_id AND s.status = 'valid'"
        )
    };
    let grant = |cells: &mut Cells| Grant {
        source: cells.next().unwrap_or_default(),
        pubkey: cells.next(),
        activation_block: cells.number(),
        deactivation_block: cells.next(),
    };
    let span = "activation_block, deactivation_block";
    let lasting = " WHERE deactivation_block IS NULL OR deactivation_block > ?";
    let height = height.into_value();
    let sql = valid("stakes", &format!("{span}, action_index, amount")) + lasting;
    for mut cells in db.fetch(&sql, [&height]).await?.into_iter().map(Cells::of) {
        rows.stakes.push(Stake {
            grant: grant(&mut cells),
            action_index: cells.number(),
            amount: Amount::loose(cells.next::<String>().as_deref()),
        });
    }
    for row in db
        .fetch(&(valid("delegations", span) + lasting), [&height])
        .await?
    {
        rows.delegations.push(grant(&mut Cells::of(row)));
    }
    let sql = valid("stake_key_revocations", "action_index, deactivation_block");
    let revocations = db.fetch(&sql, []).await?.into_iter().map(Cells::of);
    rows.revocations.extend(revocations.filter_map(|mut cells| {
        Some(Revocation {
            source: cells.next()?,
            pubkey: cells.next()?,
            action_index: cells.next()?,
            deactivation_block: cells.next()?,
        })
    }));
    let sql = format!("SELECT {key}, block_index FROM capability_slash_events");
    let slashes = db.fetch(&sql, []).await?.into_iter().map(Cells::of);
    rows.slashes.extend(slashes.filter_map(|mut cells| {
        Some(Slash {
            pubkey: cells.next()?,
            block_index: cells.next()?,
        })
    }));
    Ok(rows)
}
