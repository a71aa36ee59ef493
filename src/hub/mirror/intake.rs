//! The protocol's rules for what a mirror makes of the stream's rows and retractions.

use foldhash::HashMap;

use super::{Taken, Update};
use crate::chain::{Coin, Network};
use crate::hub::ledger::validator_set;
use crate::hub::wire::Retraction;
use crate::protocol::signing::{Signature, SigningRules};
use crate::storage::StoreError;
use crate::storage::hub::{HubWriter, Mirrored};
use crate::storage::registry::{Cell, Row, Value};

pub struct Intake {
    network: Option<Network>,
    /// By table and chain, that of the last retraction.
    generations: HashMap<(Mirrored, String), u64>,
}

impl Intake {
    pub fn new(network: Option<Network>) -> Self {
        Self {
            network,
            generations: HashMap::default(),
        }
    }

    /// Nothing after a refused retraction is taken, so no watermark passes it.
    pub async fn take(
        &mut self,
        writer: &mut HubWriter,
        updates: Vec<Update>,
    ) -> Result<Taken, StoreError> {
        let (mut taken, mut updates) = (Taken::default(), updates.into_iter().peekable());
        while let Some(update) = updates.next() {
            match update {
                Update::Page(table, rows) => {
                    taken.ids |= writer.put(table, rows, |_, new| new).await?;
                    writer.doubt_wholeness().await?;
                }
                Update::Sweep(table, ids) => {
                    writer.keep_only(table, &ids).await?;
                    writer.doubt_wholeness().await?;
                }
                Update::Insert(table, row) => {
                    let mut rows = vec![row];
                    let is_alike =
                        |it: &Update| matches!(it, Update::Insert(other, _) if *other == table);
                    while let Some(Update::Insert(_, row)) = updates.next_if(is_alike) {
                        rows.push(row);
                    }
                    writer
                        .put(table, rows, |old, new| merge(table, old, new))
                        .await?;
                }
                Update::Retract(table, retraction) => {
                    if let Some(doubt) = self.doubt(writer, table, &retraction).await? {
                        taken.refusal = Some(format!(
                            "it sent a retraction from {} {doubt}",
                            table.name()
                        ));
                        break;
                    }
                    if let Some((condition, bounds)) = retraction.condition(table) {
                        let rows = writer.select(table, &condition, &bounds).await?;
                        writer.remove(table, &rows).await?;
                    }
                }
                Update::Watermark(time) => writer.reach_watermark(time).await?,
            }
        }
        Ok(taken)
    }

    async fn doubt(
        &mut self,
        writer: &mut HubWriter,
        table: Mirrored,
        retraction: &Retraction,
    ) -> Result<Option<&'static str>, StoreError> {
        let chain = [retraction.source_chain.clone().into_value()];
        let sql = "SELECT generation FROM node_hub_outboxes WHERE coin = ?";
        let own: Option<u64> = writer.connection.scalar(sql, &chain).await?;
        let needs_quorum = matches!(table, Mirrored::Matches | Mirrored::Calls);
        let Some(generation) = retraction.retraction_generation else {
            return Ok((needs_quorum || own.is_some()).then_some("that has no generation"));
        };
        let key = (table, retraction.source_chain.clone());
        if self
            .generations
            .get(&key)
            .is_some_and(|last| generation < *last)
        {
            return Ok(Some("of an earlier generation than the last"));
        }
        if needs_quorum && !self.has_quorum(writer, table, retraction).await? {
            return Ok(Some("that no quorum has signed"));
        }
        if !needs_quorum && own.is_some_and(|own| generation >= own) {
            return Ok(Some("for a reorg that this node has not seen"));
        }
        if retraction.source_chain.parse::<Coin>().is_ok() {
            self.generations.insert(key, generation);
        }
        Ok(None)
    }

    async fn has_quorum(
        &self,
        writer: &mut HubWriter,
        table: Mirrored,
        retraction: &Retraction,
    ) -> Result<bool, StoreError> {
        let sql =
            "SELECT MAX(snapshot_block) FROM capability_snapshots WHERE capability = 'cross_chain'";
        let newest = writer.connection.scalar(sql, []).await?;
        let rules_at = |height: Option<u64>| {
            let rules = SigningRules::at(self.network?, height?);
            rules.signs_retractions.then_some(rules)
        };
        if rules_at(newest).is_none() {
            return Ok(true);
        }
        let block = retraction.snapshot_block;
        let (Some(rules), Some(block)) = (rules_at(block), block) else {
            return Ok(false);
        };
        let set = validator_set(&mut writer.connection, block).await?;
        let signatures = retraction.retraction_signatures.iter().flatten();
        let signatures = signatures.filter_map(|it| Signature::parse(&it.pubkey, &it.sig));
        let text = retraction.signed_text(table);
        Ok(rules.tally(&text, &Vec::from_iter(signatures), &set).is_met)
    }
}

/// The stream may repeat a row, or bring one that a snapshot has overtaken.
fn merge(table: Mirrored, held_row: &Row, new_row: Row) -> Row {
    let (held, new) = (table.record(held_row), table.record(&new_row));
    let (new_wins, rising): (_, &[_]) = match table {
        Mirrored::Rounds => (new.is_finalized(), &[]),
        Mirrored::OraclePrices => (
            new.number("push_generation") >= held.number("push_generation"),
            &[],
        ),
        Mirrored::Calls => (new.is_finalized(), &["push_generation"]),
        Mirrored::Matches => {
            let [held, new] =
                [held, new].map(|it| (it.number("effective_time"), !it.is_finalized()));
            (new >= held, &["a_push_generation", "b_push_generation"])
        }
        Mirrored::ValidatorSets | Mirrored::Checkpoints | Mirrored::Attestations => (false, &[]),
    };
    let mut row = Row::clone(if new_wins { &new_row } else { held_row });
    for column in rising {
        row[table.table().position(column)] = held.cell(column).max(new.cell(column)).clone();
    }
    if table == Mirrored::Matches {
        let anchors = [held, new].map(|it| it.cell("anchor_txid"));
        let first = anchors.into_iter().find(|it| **it != Value::Null);
        row[table.table().position("anchor_txid")] = first.cloned().unwrap_or(Value::Null);
    }
    row
}
