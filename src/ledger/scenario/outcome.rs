//! The ledger that a scenario ends with, read from the stored rows, and how it differs from another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ledger::wire::Command;
use crate::protocol::Amount;
use crate::storage::registry::indexer::hub::Price;
use crate::storage::registry::indexer::staking::{
    Delegation, KeyRevocation, RewardClaim, Stake, Unstake,
};
use crate::storage::registry::indexer::*;
use crate::storage::registry::{Cell, MalformedRow, Row, Table, TableRow};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Outcome {
    /// By address and tick.
    pub balances: BTreeMap<String, BTreeMap<String, String>>,
    pub supply: BTreeMap<String, String>,
    pub statuses: Vec<Status>,
    /// By height.
    pub hashes: BTreeMap<u64, Hashes>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub height: u64,
    /// The transaction's position in its block.
    pub tx: u64,
    pub action: String,
    pub valid: bool,
    pub status: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hashes {
    pub ledger: Option<String>,
    pub actions: Option<String>,
    pub contracts: Option<String>,
}

/// Those with one row for each action that was sent, or for each of its legs, and that of DISPENSE.
const STATUS_TABLES: [&Table; 33] = [
    AddressOptions::TABLE,
    Airdrop::TABLE,
    Batch::TABLE,
    Broadcast::TABLE,
    Callback::TABLE,
    Coinpay::TABLE,
    Delegation::TABLE,
    Destroy::TABLE,
    Dispense::TABLE,
    Dispenser::TABLE,
    DispenserCancel::TABLE,
    DispenserEdit::TABLE,
    Dividend::TABLE,
    File::TABLE,
    Issue::TABLE,
    KeyRevocation::TABLE,
    Link::TABLE,
    List::TABLE,
    Message::TABLE,
    Mint::TABLE,
    Order::TABLE,
    OrderCancel::TABLE,
    OrderEdit::TABLE,
    Price::TABLE,
    RewardClaim::TABLE,
    Send::TABLE,
    Sleep::TABLE,
    Stake::TABLE,
    Swap::TABLE,
    SwapCancel::TABLE,
    SwapEdit::TABLE,
    Sweep::TABLE,
    Unstake::TABLE,
];

type Rows<'a> = dyn FnMut(&'static Table) -> Vec<Row> + 'a;

fn typed<R: TableRow>(rows: &mut Rows) -> Result<Vec<R>, MalformedRow> {
    rows(R::TABLE).into_iter().map(R::from_row).collect()
}

impl Outcome {
    /// The tables that `from_rows` asks for.
    pub fn tables() -> impl Iterator<Item = &'static Table> {
        let names = [IndexAddress::TABLE, IndexTicker::TABLE];
        let ledger = [
            Balance::TABLE,
            Token::TABLE,
            Block::TABLE,
            Transaction::TABLE,
            Action::TABLE,
        ];
        names.into_iter().chain(ledger).chain(STATUS_TABLES)
    }

    /// `rows` gives a whole table, once, in the order it was written, with text in place of lookup ids.
    pub fn from_rows(
        mut rows: impl FnMut(&'static Table) -> Vec<Row>,
    ) -> Result<Self, MalformedRow> {
        let rows: &mut Rows = &mut rows;
        let addresses = BTreeMap::from_iter(
            typed::<IndexAddress>(rows)?
                .into_iter()
                .map(|row| (row.id, row.address)),
        );
        let ticks = BTreeMap::from_iter(
            typed::<IndexTicker>(rows)?
                .into_iter()
                .map(|row| (row.id, row.tick)),
        );
        let name = |names: &BTreeMap<u64, String>, id| names.get(&id).cloned().unwrap_or_default();
        let mut outcome = Self {
            statuses: statuses(rows)?,
            ..Self::default()
        };
        for row in typed::<Balance>(rows)? {
            let held = outcome
                .balances
                .entry(name(&addresses, row.address_id))
                .or_default();
            held.insert(name(&ticks, row.tick_id), row.amount.to_string());
        }
        outcome.supply = typed::<Token>(rows)?
            .into_iter()
            .map(|row| (name(&ticks, row.tick_id), row.supply))
            .collect();
        for row in typed::<Block>(rows)? {
            let [ledger, actions, contracts] = [
                row.ledger_hash_id,
                row.actions_hash_id,
                row.contract_hash_id,
            ]
            .map(Some);
            outcome.hashes.insert(
                row.block_index,
                Hashes {
                    ledger,
                    actions,
                    contracts,
                },
            );
        }
        Ok(outcome)
    }

    /// One line for each entry of `expected` that does not hold.
    pub fn differences(&self, expected: &Self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut compare = |what: String, actual: Option<&String>, expected: &String| {
            let actual = actual.map_or("0", String::as_str);
            if Amount::parse(actual) != Amount::parse(expected) {
                lines.push(format!("{what} is {actual}, not {expected:?}"));
            }
        };
        for (address, ticks) in &expected.balances {
            for (tick, amount) in ticks {
                let actual = self.balances.get(address).and_then(|held| held.get(tick));
                compare(
                    format!("the balance of {address:?} in {tick:?}"),
                    actual,
                    amount,
                );
            }
        }
        for (tick, amount) in &expected.supply {
            compare(
                format!("the supply of {tick:?}"),
                self.supply.get(tick),
                amount,
            );
        }

        let actual_statuses = by_action(&self.statuses);
        for (key @ (height, tx, action), expected) in by_action(&expected.statuses) {
            let actual = actual_statuses.get(&key).map_or(&[][..], Vec::as_slice);
            let holds = |(actual, expected): (&&Status, &&Status)| {
                actual.valid == expected.valid
                    && (expected.status.is_none() || actual.status == expected.status)
            };
            if actual.len() != expected.len() || !actual.iter().zip(&expected).all(holds) {
                let [actual, expected] = [actual, &expected]
                    .map(|legs| Vec::from_iter(legs.iter().map(|leg| leg.text())));
                lines.push(format!("{action:?} in transaction {tx} of block {height} is {actual:?}, not {expected:?}"));
            }
        }

        for (height, expected) in &expected.hashes {
            let actual = self.hashes.get(height).cloned().unwrap_or_default();
            let kinds = [
                ("ledger", actual.ledger, &expected.ledger),
                ("actions", actual.actions, &expected.actions),
                ("contracts", actual.contracts, &expected.contracts),
            ];
            for (kind, actual, expected) in kinds {
                if let Some(expected) = expected
                    .as_ref()
                    .filter(|&expected| actual.as_ref() != Some(&expected.to_lowercase()))
                {
                    let actual = actual.as_deref().unwrap_or("missing");
                    lines.push(format!(
                        "the {kind} hash of block {height} is {actual}, not {expected:?}"
                    ));
                }
            }
        }
        lines
    }
}

impl Status {
    fn text(&self) -> &str {
        self.status
            .as_deref()
            .unwrap_or(if self.valid { "valid" } else { "invalid" })
    }
}

fn by_action(statuses: &[Status]) -> BTreeMap<(u64, u64, &str), Vec<&Status>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for status in statuses {
        groups
            .entry((status.height, status.tx, status.action.as_str()))
            .or_default()
            .push(status);
    }
    groups
}

fn statuses(rows: &mut Rows) -> Result<Vec<Status>, MalformedRow> {
    let mut texts: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for table in STATUS_TABLES {
        let (index, status) = (table.position("action_index"), table.position("status_id"));
        for row in rows(table) {
            let both =
                u64::from_value(row[index].clone()).zip(String::from_value(row[status].clone()));
            let (action, text) = both.ok_or(MalformedRow {
                table: table.name,
                column: "status_id",
            })?;
            let texts = texts.entry(action).or_default();
            // What a partial UNSTAKE leaves is a stake under the same action.
            if table == Unstake::TABLE {
                texts.clear();
            }
            texts.push(text);
        }
    }
    let transactions = BTreeMap::from_iter(
        typed::<Transaction>(rows)?
            .into_iter()
            .map(|row| (row.tx_index, row)),
    );
    let first_of_block = BTreeMap::from_iter(
        transactions
            .values()
            .rev()
            .map(|row| (row.block_index, row.tx_index)),
    );
    let mut actions = typed::<Action>(rows)?;
    actions.sort_by_key(|action| action.action_index);

    let mut statuses = Vec::new();
    for action in actions {
        let Some(transaction) = action.tx_index.and_then(|index| transactions.get(&index)) else {
            continue;
        };
        let texts = texts.remove(&action.action_index).unwrap_or_default();
        // The ISSUE that records a change of owner was not sent.
        let is_generated = || {
            (action.action_format.is_none() && texts == ["valid"])
                || Command::parse(&transaction.data).name == "SWEEP"
        };
        if action.action_id == "ISSUE" && is_generated() {
            continue;
        }
        statuses.extend(texts.into_iter().map(|text| Status {
            height: action.block_index,
            tx: transaction.tx_index - first_of_block[&transaction.block_index],
            action: action.action_id.clone(),
            valid: text == "valid" || text == "completed",
            status: Some(text),
        }));
    }
    Ok(statuses)
}
