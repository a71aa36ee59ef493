//! The hub's settings for other services.

use super::HubWriter;
use crate::storage::StoreError;
use crate::storage::catalogue::current_time;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;

pub struct Setting {
    /// The coin, the network, the module and the parameter.
    pub path: [String; 4],
    pub value: String,
}

impl Setting {
    /// Each with the Unix time of its last change.
    pub async fn all(hub: &mut Connection) -> Result<Vec<(Self, i64)>, StoreError> {
        let sql = "SELECT coin, network, module, param_name, param_value, CAST(updated_at AS CHAR) FROM configs";
        let read = |row: Vec<Value>| {
            let mut texts = row.into_iter().map(String::from_value);
            let mut text = |()| texts.next().flatten().unwrap_or_default();
            let (path, value) = ([(); 4].map(&mut text), text(()));
            let time = format!("{}Z", text(())).parse::<jiff::Timestamp>();
            (Self { path, value }, time.map_or(0, |it| it.as_second()))
        };
        Ok(hub.fetch(sql, []).await?.into_iter().map(read).collect())
    }
}

impl HubWriter {
    pub async fn set(&mut self, Setting { path, value }: Setting) -> Result<(), StoreError> {
        let (hub, path) = (&mut self.connection, path.map(Value::Text));
        let sql = "SELECT COALESCE((SELECT id FROM configs WHERE coin = ? AND network = ? AND module = ? \
                   AND param_name = ?), (SELECT MAX(id) + 1 FROM configs), 1)";
        let id = hub.scalar::<u64>(sql, &path).await?.into_value();
        let rest = [value, current_time()].map(Value::Text);
        let row = [&id].into_iter().chain(&path).chain(&rest);
        let sql = "REPLACE INTO configs VALUES (?, ?, ?, ?, ?, ?, ?)";
        hub.execute(sql, Vec::from_iter(row)).await.map(drop)
    }
}
