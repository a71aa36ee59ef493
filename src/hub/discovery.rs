//! The chains' databases that a hub's configuration names.

use serde_json::Value as Json;
use sqlx::mysql::MySqlConnectOptions;

use crate::chain::{ChainId, Coin, Network};
use crate::storage::Database;

/// Not `Debug`: it holds a password.
pub struct Found {
    pub chain: ChainId,
    pub database: Database,
    /// `None` if the entry lacks a name or a user.
    pub server: Option<MySqlConnectOptions>,
}

/// From the result of `getallconfigs`. Coins and networks that we do not know are left out.
pub fn databases(result: &Json) -> Vec<Found> {
    // Older hubs return the bare tree.
    let is_wrapped = result["configs"].is_object() && result.get("seq").is_some();
    let tree = if is_wrapped {
        &result["configs"]
    } else {
        result
    };
    let mut found = Vec::new();
    for (coin, network) in Coin::ALL
        .into_iter()
        .flat_map(|coin| Network::ALL.map(|it| (coin, it)))
    {
        for database in Database::ALL {
            let entry = &tree[coin.name()][network.name()][format!("xchain-{}", database.name())];
            found.extend(entry.is_object().then(|| Found {
                chain: ChainId::new(coin, network),
                database,
                server: server(entry),
            }));
        }
    }
    found
}

fn server(entry: &Json) -> Option<MySqlConnectOptions> {
    let text = |name: &str| match &entry[name] {
        Json::String(text) if !text.is_empty() => Some(text.clone()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let host = text("db_host").or_else(|| text("host"));
    let port = text("db_port").or_else(|| text("port"));
    let server = MySqlConnectOptions::new()
        .host(host.as_deref().unwrap_or("127.0.0.1"))
        .port(port.and_then(|it| it.parse().ok()).unwrap_or(3306))
        .username(&text("user")?)
        .database(&text("name")?);
    Some(match text("pass") {
        Some(password) => server.password(&password),
        None => server,
    })
}
