//! What the mempool puts in the Decoder DB: its own table, and public keys ahead of their blocks.

use bitcoin::Txid;
use foldhash::HashMap;

use super::changes::{Change, Changes};
use super::ids::assign_serials;
use super::registry::decoder::Pubkey;
use super::registry::mempool::MempoolTransaction;
use super::registry::{Cell, Row, Table, TableRow, Value};
use super::sql::{Connection, Tuples, write_changes};
use super::{Store, StoreError};

const TABLE: &Table = MempoolTransaction::TABLE;

/// After an error or a cancelled call, drop it: that ends its transaction. Any write can be
/// repeated, so it needs no epoch, and never deposes the writer of the blocks.
pub struct MempoolWriter(Connection);

impl MempoolWriter {
    pub async fn open(store: &Store) -> Result<Self, StoreError> {
        Ok(Self(store.connect().await?))
    }

    /// Each stored transaction, and whether it has an action.
    pub async fn stored(&mut self) -> Result<HashMap<Txid, bool>, StoreError> {
        let sql = format!("SELECT tx_hash, data <> '' FROM `{}`", TABLE.name);
        let mut stored = HashMap::default();
        let keep = |row: Row| {
            if let [Value::Text(hash), has_action] = &row[..] {
                stored.extend(hash.parse().ok().zip(Some(*has_action == Value::Int(1))));
            }
            Ok(())
        };
        self.0.for_each(&sql, [], keep).await?;
        Ok(stored)
    }

    /// One transaction.
    pub async fn change(
        &mut self,
        removed: &[Txid],
        added: Vec<MempoolTransaction>,
    ) -> Result<(), StoreError> {
        let removed = Vec::from_iter(removed.iter().map(|txid| [txid.to_string().into_value()]));
        let added = Vec::from_iter(added.into_iter().map(TableRow::into_row));
        let delete = Tuples::matching(&format!("DELETE FROM `{}`", TABLE.name), &["tx_hash"]);
        // A killed watcher's last commit can land after its successor has read the table.
        let insert = Tuples::upsert(TABLE, self.0.dialect());
        self.0.script(self.0.dialect().begin_write()).await?;
        delete.execute(&mut self.0, &removed).await?;
        insert.execute(&mut self.0, &added).await?;
        self.0.script("COMMIT").await
    }

    /// Stores the key of each address that is in `index_addresses`, and has none yet.
    pub async fn offer_keys(&mut self, keys: &HashMap<String, String>) -> Result<(), StoreError> {
        if self.missing_keys(keys).await?.is_empty() {
            return Ok(());
        }
        // The writer of the blocks holds this row too, so the two take turns with the ids.
        self.0.script(self.0.dialect().begin_write()).await?;
        let turn = "UPDATE node_meta SET writes = writes + 1 WHERE id = 1";
        self.0.script(turn).await?;
        let mut rows = self.missing_keys(keys).await?;
        assign_serials(&mut self.0, &mut Vec::from_iter(&mut rows)).await?;
        write_changes(&mut self.0, &Vec::from_iter(&rows)).await?;
        self.0.script("COMMIT").await
    }

    async fn missing_keys(
        &mut self,
        keys: &HashMap<String, String>,
    ) -> Result<Vec<Change>, StoreError> {
        let keyless = "SELECT id, address FROM (SELECT a.id, a.address FROM index_addresses a \
                       LEFT JOIN pubkeys p ON p.address_id = a.id WHERE p.id IS NULL) keyless";
        let addresses = Vec::from_iter(keys.keys().map(|it| [it.clone().into_value()]));
        let select = Tuples::matching(keyless, &["address"]);
        let mut changes = Changes::default();
        for row in select.fetch(&mut self.0, &addresses).await? {
            if let [id, Value::Text(address)] = &row[..]
                && let Some(key) = keys.get(address)
            {
                changes.extend([Change {
                    table: Pubkey::TABLE,
                    before: None,
                    after: Some(vec![id.clone(), key.clone().into_value(), Value::Null]),
                }]);
            }
        }
        Ok(changes.into())
    }
}

/// Makes way for the keys that blocks show, which take over the ids of those from the mempool. The
/// ledger reads only a block's, so nothing in consensus depends on what the mempool once held.
pub(super) async fn replace_early_keys(
    connection: &mut Connection,
    changes: &mut [&mut Change],
) -> Result<(), StoreError> {
    let (table, id) = (Pubkey::TABLE, Pubkey::TABLE.position("id"));
    let is_new_key = |change: &&mut &mut Change| change.table == table && change.before.is_none();
    let new = changes.iter_mut().filter(is_new_key);
    let mut new = Vec::from_iter(new.map(|change| change.row_mut()));
    let keys = Vec::from_iter(new.iter().map(|row| table.key_of(row)));
    let select = Tuples::matching("SELECT address_id, id FROM pubkeys", table.key_columns());
    let early = select.fetch(connection, &keys).await?.into_iter();
    let early: HashMap<Row, Row> = early.map(|mut row| (vec![row.remove(0)], row)).collect();
    for (row, key) in new.iter_mut().zip(&keys) {
        if let Some(early) = early.get(key) {
            row[id] = early[0].clone();
        }
    }
    let delete = Tuples::matching("DELETE FROM pubkeys", table.key_columns());
    let replaced = Vec::from_iter(early.into_keys());
    delete.execute(connection, &replaced).await
}
