//! Makes a hub hold the prices that a chain's ledger holds.
//!
//! Each block commits its pushes, and a rollback removes them. What the hub has been told is kept
//! apart, in the Hub DB, and every push and retraction follows from how the two differ. So no crash,
//! reindex or lost database falls between a change and its report.

mod delivery;

use bitcoin::hashes::Hash;
use sha2::{Digest, Sha256};

use super::HubLink;
use crate::chain::Coin;
use crate::limits::hub::PUSHES_PER_STEP;
use crate::storage::hub::{Outbox, OutboxChange, Sent};
use crate::storage::registry::indexer::hub::HubPush;
use crate::storage::registry::node::StoredBlock;
use crate::storage::registry::{Cell, TableRow, Value};
use crate::storage::sql::rows_by_key;
use crate::storage::{Reader, StoreError};

pub use delivery::Delivered;

/// After an error, drop it.
pub struct Courier {
    pub coin: Coin,
    pub link: HubLink,
    pub hub: Reader,
    pub ledger: Reader,
    pub decoded: Reader,
    /// What was sent for the actions below this one is known to be in the ledger.
    pub agreed_below: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reconciled {
    Some,
    All,
    /// Nothing can be said until the ledger is back where it was.
    Replaying,
}

impl Courier {
    /// The ledger's own copy of the generation outlives the loss of the Hub DB, and the reverse.
    pub async fn outbox(&mut self) -> Result<(Outbox, Option<u64>), StoreError> {
        let coin = [self.name()];
        let stored = self.hub.select("WHERE coin = ?", &coin).await?.pop();
        let mut outbox = stored.unwrap_or_else(|| Outbox {
            coin: self.coin.tick().into(),
            ..Outbox::default()
        });
        let sql = "SELECT generation FROM push_generations WHERE coin = ?";
        let copy = self.ledger.connection().scalar(sql, &coin).await?;
        outbox.generation = outbox.generation.max(copy.unwrap_or(0));
        Ok((outbox, copy))
    }

    /// The ledger has lost the blocks from this height up.
    pub async fn doubt_from(&mut self, height: u64) -> Result<(), StoreError> {
        let sql = "SELECT action_index FROM node_hub_sent WHERE coin = ? AND block_index < ? \
                   ORDER BY block_index DESC LIMIT 1";
        let bounds = [self.name(), height.into_value()];
        let last: Option<u64> = self.hub.connection().scalar(sql, &bounds).await?;
        self.agreed_below = self.agreed_below.min(last.map_or(0, |it| it + 1));
        Ok(())
    }

    /// Queues what the hub has yet to hear.
    /// `is_level` says that the Decoder DB has all of the coin node's blocks.
    pub async fn reconcile(&mut self, is_level: bool) -> Result<Reconciled, StoreError> {
        self.ledger.begin_snapshot().await?;
        let expected = match self.is_replaying(is_level).await? {
            true => None,
            false => Some(self.expected().await?),
        };
        self.ledger.end_snapshot().await?;
        let Some(mut expected) = expected else {
            return Ok(Reconciled::Replaying);
        };
        let clause = "WHERE coin = ? AND action_index >= ? ORDER BY action_index LIMIT ?";
        let bounds = [
            self.name(),
            self.agreed_below.into_value(),
            PUSHES_PER_STEP.into_value(),
        ];
        let sent: Vec<Sent> = self.hub.select(clause, &bounds).await?;
        let is_same = |(a, b): &(&Sent, &Sent)| {
            (a.action_index, &a.digest, &a.block_hash) == (b.action_index, &b.digest, &b.block_hash)
        };
        let agreed = sent.iter().zip(&expected).take_while(is_same).count();
        let (has_more, last) = (
            expected.len() as u64 == PUSHES_PER_STEP,
            expected.last().map(|it| it.action_index),
        );

        let mut change = OutboxChange {
            sent: expected.split_off(agreed),
            ..OutboxChange::default()
        };
        if agreed < sent.len().max(agreed + change.sent.len()) {
            let (mut outbox, _) = self.outbox().await?;
            if let Some(void) = sent.get(agreed) {
                let firsts = [void].into_iter().chain(change.sent.first());
                change.forget_from = firsts.map(|it| it.action_index).min();
                outbox.retract_from = outbox
                    .retract_from
                    .into_iter()
                    .chain(change.forget_from)
                    .min();
                outbox.generation += 1;
            }
            change.outbox = Some(outbox);
            self.link.change_outbox(self.coin, change).await?;
        }
        self.agreed_below = last.map_or(self.agreed_below, |it| it + 1);
        Ok(if has_more {
            Reconciled::Some
        } else {
            Reconciled::All
        })
    }

    /// Whether the ledger has yet to redo the block of the last push, as in a reindex or after a late
    /// price. A retraction now would take prices from blocks that will have them again.
    async fn is_replaying(&mut self, is_level: bool) -> Result<bool, StoreError> {
        let clause = "WHERE coin = ? ORDER BY action_index DESC LIMIT 1";
        let Some(last) = self.hub.select::<Sent>(clause, &[self.name()]).await?.pop() else {
            return Ok(false);
        };
        if self.ledger.tip().await?.map(|it| it.height) >= Some(last.block_index) {
            return Ok(false);
        }
        let decoded = self
            .decoded
            .blocks(last.block_index..=last.block_index)
            .await?;
        Ok(decoded.first().map_or(!is_level, |it| {
            it.hash.as_byte_array()[..] == last.block_hash
        }))
    }

    /// What the ledger's next pushes would be recorded as.
    async fn expected(&mut self) -> Result<Vec<Sent>, StoreError> {
        let clause = "WHERE action_index >= ? ORDER BY action_index LIMIT ?";
        let bounds = [self.agreed_below, PUSHES_PER_STEP].map(Cell::into_value);
        let pushes: Vec<HubPush> = self.ledger.select(clause, &bounds).await?;
        let heights = Vec::from_iter(pushes.iter().map(|it| [it.block_index.into_value()]));
        let blocks = rows_by_key(
            self.ledger.connection(),
            StoredBlock::TABLE,
            &["block_index"],
            &heights,
        )
        .await?;
        let expect = |(push, height): (&HubPush, &[Value; 1])| {
            let block = blocks.get(&height[..]).cloned().unwrap_or_default();
            Ok(Sent {
                coin: self.coin.tick().into(),
                action_index: push.action_index,
                block_index: push.block_index,
                digest: digest(push),
                block_hash: StoredBlock::from_row(block)?.block_hash,
                round: push.round,
                attempts: 0,
                due_at: Some(0),
            })
        };
        pushes.iter().zip(&heights).map(expect).collect()
    }

    fn name(&self) -> Value {
        Value::Text(self.coin.tick().into())
    }
}

fn digest(push: &HubPush) -> Vec<u8> {
    Sha256::digest(&push.payload)[..16].to_vec()
}
