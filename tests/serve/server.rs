//! A node with its API, and a client for it.

use std::sync::Arc;

use serde_json::Value;
use xchaind::actors::Node;
use xchaind::api::Servers;
use xchaind::chain::dev::DevChain;
use xchaind::config::ApiSettings;
use xchaind::storage::Database;
use xchaind::storage::registry::{self, Cell};
use xchaind::sync::{Service, StoredRow};

use crate::support::http::{self, Reply};
use crate::support::site::{Backend, Site, chain_section};
use crate::support::subscriber::Subscriber;
use crate::support::{reaches, within};

pub struct Server {
    pub node: Arc<Node>,
    pub servers: Servers,
    pub site: Site,
}

/// `{I}` and `{D}` in a path stand for the built-in chain's two databases.
pub fn expand(path: &str) -> String {
    let path = path.replace("{I}", "indexer/bitcoin/regtest");
    path.replace("{D}", "decoder/bitcoin/regtest")
}

impl Server {
    pub async fn of(backend: Backend, chain: &DevChain) -> Self {
        let server = Self::start(Site::following(backend, chain)).await;
        reaches(&server.node, chain.tip()).await;
        server
    }

    /// It has no blocks and gets none: the test fills its tables, as a follower would.
    pub async fn empty(backend: Backend, configure: impl FnOnce(&mut ApiSettings)) -> Self {
        let mut site = Site::new(
            backend,
            &chain_section(DevChain::CHAIN, "http://unused.invalid"),
        );
        site.config.chains[0].coin_node = None;
        configure(&mut site.config.api);
        let server = Self::start(site).await;
        within("the actors", server.node.health().at_tip())
            .await
            .unwrap();
        server
    }

    async fn start(site: Site) -> Self {
        let node = site.start().await;
        let servers = Servers::start(&site.config, node.clone()).await.unwrap();
        Self {
            node,
            servers,
            site,
        }
    }

    pub fn service(&self, database: Database) -> &Service {
        self.node.chains()[0].service(database)
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let address = format!("{}{}", self.servers.api, expand(path));
        tokio::task::block_in_place(|| http::send_with(method, &address, headers, body).unwrap())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], "")
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "{path}: {}", reply.text);
        reply.json()
    }

    /// Past the status that it is greeted with.
    pub async fn subscribe(&self, path: &str) -> Subscriber {
        let mut subscriber = Subscriber::connect(&self.servers, &expand(path))
            .await
            .unwrap();
        assert_eq!(subscriber.next().await["type"], "status");
        subscriber
    }

    pub async fn sql(&self, database: Database, script: &str) {
        let mut connection = self.site.store(database).connect().await.unwrap();
        connection.script(script).await.unwrap();
    }

    /// Stores `{table: [row]}`. A column that is left out gets its default, or else a filler.
    pub async fn insert(&self, database: Database, tables: &Value) {
        let mut connection = self.site.store(database).connect().await.unwrap();
        connection.script("BEGIN").await.unwrap();
        for (stored, row) in stored_rows(database, tables) {
            let columns = Vec::from_iter(stored.table.columns.iter().map(|it| it.name));
            let (table, marks) = (stored.table.name, vec!["?"; row.len()].join(","));
            let sql = format!(
                "REPLACE INTO `{table}` (`{}`) VALUES ({marks})",
                columns.join("`,`")
            );
            connection.execute(&sql, &row).await.expect(table);
        }
        connection.script("COMMIT").await.unwrap();
        let mut reader = self.site.store(database).reader().await.unwrap();
        self.service(database)
            .feed
            .caught_up(&mut reader)
            .await
            .unwrap();
    }
}

pub fn stored_rows(database: Database, tables: &Value) -> Vec<StoredRow> {
    let mut rows = Vec::new();
    for (name, given) in tables.as_object().into_iter().flatten() {
        let stored = database.stored(name).expect(name);
        for row in given.as_array().unwrap() {
            let columns = stored.table.columns.iter().zip(&stored.defaults);
            let cells = columns.map(|(column, default)| match row.get(column.name) {
                Some(given) => cell(given),
                None => default
                    .value()
                    .unwrap_or_else(|| filler(stored.definition, column.name)),
            });
            rows.push((stored, cells.collect()));
        }
    }
    rows
}

/// A `1` fits every type but an ENUM, which takes its first member.
fn filler(definition: &str, column: &str) -> registry::Value {
    let members = definition.split_once(&format!("`{column}` ENUM('"));
    let first = members.and_then(|(_, members)| members.split('\'').next());
    first.unwrap_or("1").to_owned().into_value()
}

fn cell(value: &Value) -> registry::Value {
    use base64::prelude::{BASE64_STANDARD, Engine};
    match value {
        Value::String(text) => text.clone().into_value(),
        Value::Object(blob) => {
            let bytes = BASE64_STANDARD.decode(blob["__xbin__"].as_str().unwrap());
            bytes.unwrap().into_value()
        }
        number => number.as_i64().into_value(),
    }
}

/// One column of some rows.
pub fn column(rows: &Value, name: &str) -> Value {
    let rows = rows.as_array().into_iter().flatten();
    rows.map(|row| row[name].clone()).collect()
}
