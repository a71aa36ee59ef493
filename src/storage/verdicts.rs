//! Finds a transaction by its txid, and the statuses of its actions.

use bitcoin::Txid;
use serde::{Deserialize, Serialize};

use super::catalogue::{Stored, Travel};
use super::registry::{Cell, Value};
use super::{Database, Reader, StoreError};

pub struct Sent {
    tx_index: u64,
    pub block: u64,
    pub source: Option<String>,
    pub data: Option<String>,
    pub raw_data_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub action_index: u64,
    pub action: String,
    /// One for each of the action's legs.
    pub statuses: Vec<String>,
}

impl Reader {
    pub async fn sent(
        &mut self,
        database: Database,
        txid: Txid,
        in_block: Option<u64>,
    ) -> Result<Option<Sent>, StoreError> {
        let raw_data_bytes = match database {
            Database::Decoder => "LENGTH(t.raw_data)",
            Database::Indexer => "NULL",
        };
        let sql = "SELECT id FROM index_transactions WHERE hash = ?";
        let hash = Value::Text(txid.to_string());
        let Some(id) = self.connection().scalar::<u64>(sql, [&hash]).await? else {
            return Ok(None);
        };
        let sql = format!(
            "SELECT t.tx_index, t.block_index, \
             (SELECT address FROM index_addresses WHERE id = t.source_id), t.data, {raw_data_bytes} \
             FROM transactions t WHERE t.tx_hash_id = ?{}",
            in_block.map_or("", |_| " AND t.block_index = ?")
        );
        let parameters = Vec::from_iter([id].into_iter().chain(in_block).map(Cell::into_value));
        let rows = self.connection().fetch(&sql, &parameters).await?;
        Ok(rows.into_iter().find_map(|row| {
            let [tx_index, block, source, data, bytes] = row.try_into().ok()?;
            Some(Sent {
                tx_index: Cell::from_value(tx_index)?,
                block: Cell::from_value(block)?,
                source: Cell::from_value(source),
                data: Cell::from_value(data),
                raw_data_bytes: Cell::from_value(bytes),
            })
        }))
    }

    /// In the Indexer DB.
    pub async fn verdicts(&mut self, sent: &Sent) -> Result<Vec<Verdict>, StoreError> {
        let sql = "SELECT a.action_index, n.action FROM actions a \
                   JOIN index_actions n ON n.id = a.action_id \
                   WHERE a.block_index = ? AND a.tx_index = ? ORDER BY a.action_index";
        let place = [sent.block, sent.tx_index].map(Cell::into_value);
        let actions = self.indexed_texts(sql, &place).await?;
        let mut verdicts = Vec::from_iter(actions.map(|(action_index, action)| Verdict {
            action_index,
            action,
            statuses: Vec::new(),
        }));
        let Some((first, last)) = verdicts.first().zip(verdicts.last()) else {
            return Ok(verdicts);
        };
        let range = [first, last].map(|it| it.action_index.into_value());
        for stored in Database::Indexer.catalogue().iter().filter(holds_verdicts) {
            let sql = format!(
                "SELECT t.action_index, (SELECT status FROM index_statuses WHERE id = t.status_id) \
                 FROM `{}` t WHERE t.action_index BETWEEN ? AND ?",
                stored.table.name
            );
            for (index, status) in self.indexed_texts(&sql, &range).await? {
                if let Ok(at) = verdicts.binary_search_by_key(&index, |it| it.action_index) {
                    verdicts[at].statuses.push(status);
                }
            }
        }
        Ok(verdicts)
    }

    async fn indexed_texts(
        &mut self,
        sql: &str,
        parameters: &[Value],
    ) -> Result<impl Iterator<Item = (u64, String)> + use<>, StoreError> {
        let rows = self.connection().fetch(sql, parameters).await?;
        Ok(rows.into_iter().filter_map(|row| {
            let [index, text] = row.try_into().ok()?;
            Some((Cell::from_value(index)?, Cell::from_value(text)?))
        }))
    }
}

/// The other tables with a status hold an offer's state, or a part of an action.
fn holds_verdicts(stored: &&Stored) -> bool {
    const PARTS: [&str; 4] = ["fees", "gated_files", "list_edits", "list_items_invalid"];
    let name = stored.table.name;
    stored.travel == Travel::ByAction("action_index")
        && stored.column("status_id").is_some()
        && !name.ends_with("_statuses")
        && !PARTS.contains(&name)
}
