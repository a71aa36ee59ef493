//! One transaction: the ACTION that it carries, beside what the ledger made of it.

use anyhow::bail;
use bitcoin::Txid;
use serde::{Deserialize, Serialize};

use crate::actors::ChainPlan;
use crate::chain::block::Transaction;
use crate::decoder::action::{Action, pushes};
use crate::decoder::carrier;
use crate::storage::{Database, Store, Verdict};

#[derive(Serialize, Deserialize)]
pub struct Inspection {
    pub txid: Txid,
    pub chain: Option<String>,
    pub stage: Stage,
    pub block: Option<u64>,
    pub source: Option<String>,
    /// The ACTION string.
    pub action: Option<String>,
    pub raw_data_bytes: Option<u64>,
    pub verdicts: Vec<Verdict>,
}

/// How far the transaction got.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    NoAction,
    /// The decoder drops it: the action is too large, or has an unknown name.
    Rejected,
    /// In no block that the node has stored.
    Unseen,
    /// In the Decoder DB only.
    Decoded,
    Judged,
}

/// A chain, and its stores.
pub type Scope<'a> = (&'a ChainPlan, Vec<Store>);

impl Inspection {
    /// What the bytes alone tell.
    pub fn of(transaction: &Transaction) -> Self {
        let payload = carrier::extract(transaction, true);
        let raw = pushes(&payload.bytes);
        let (stage, action) = match Action::read(&payload) {
            None => (Stage::NoAction, None),
            Some(Action::Accepted { data, .. }) => (Stage::Unseen, Some(data)),
            Some(Action::Rejected) => {
                let text = raw.map(|(action, _)| String::from_utf8_lossy(action).into());
                (Stage::Rejected, text)
            }
        };
        Self {
            stage,
            action,
            raw_data_bytes: raw.and_then(|(_, data)| Some(data?.len() as u64)),
            ..Self::blank(transaction.txid())
        }
    }

    fn blank(txid: Txid) -> Self {
        Self {
            txid,
            chain: None,
            stage: Stage::Unseen,
            block: None,
            source: None,
            action: None,
            raw_data_bytes: None,
            verdicts: Vec::new(),
        }
    }

    /// Looks in the databases, and then at the coin nodes.
    pub async fn find(txid: Txid, scopes: &[Scope<'_>]) -> anyhow::Result<Self> {
        if let Some(stored) = Self::stored(txid, scopes).await? {
            return Ok(stored);
        }
        let mut answers = String::new();
        for (plan, _) in scopes {
            let Some(coin_node) = &plan.coin_node else {
                continue;
            };
            match coin_node.transactions(vec![txid]).await {
                Ok(found) => {
                    return Ok(Self {
                        chain: Some(plan.id.to_string()),
                        ..Self::of(&found[0])
                    });
                }
                Err(error) => answers += &format!("; {} {error}", plan.id),
            }
        }
        bail!("transaction {txid} was not found: it is in none of the node's databases{answers}")
    }

    pub async fn stored(txid: Txid, scopes: &[Scope<'_>]) -> anyhow::Result<Option<Self>> {
        for (plan, stores) in scopes {
            if let Some(mut found) = Self::stored_in(txid, stores).await? {
                found.chain = Some(plan.id.to_string());
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    async fn stored_in(txid: Txid, stores: &[Store]) -> anyhow::Result<Option<Self>> {
        let (mut found, mut judged_to) = (Self::blank(txid), None);
        // The ledger first: its block spares the Decoder DB a scan.
        for store in stores.iter().rev() {
            if store.version().await?.is_none() {
                continue;
            }
            let mut reader = store.reader().await?;
            reader.begin_snapshot().await?;
            let sent = reader.sent(store.database, txid, found.block).await?;
            if store.database == Database::Indexer {
                judged_to = reader.tip().await?.map(|tip| tip.height);
                if let Some(sent) = &sent {
                    found.verdicts = reader.verdicts(sent).await?;
                }
            }
            if let Some(sent) = sent {
                let given = |text: Option<String>| text.filter(|text| !text.is_empty());
                (found.source, found.action) = (given(sent.source), given(sent.data));
                (found.block, found.raw_data_bytes) = (Some(sent.block), sent.raw_data_bytes);
            }
        }
        found.stage = match found.block <= judged_to {
            true => Stage::Judged,
            false => Stage::Decoded,
        };
        Ok(found.block.is_some().then_some(found))
    }
}
