//! The database server, and each database.

use anyhow::{Context, anyhow, ensure};
use indicatif::HumanBytes;

use super::{Checks, Finding};
use crate::config::Config;
use crate::limits::operator::MARIADB_PACKET_BYTES;
use crate::storage::{Engine, Place, StoreError};

pub fn examine<'a>(config: &'a Config, checks: &mut Checks<'a>) {
    if let Engine::MariaDb { .. } = config.engine {
        checks.add("MariaDB", server(&config.engine));
    }
    for place in config.places() {
        checks.add("database", async move {
            let found = database(&place).await.map_err(|error| match error {
                StoreError::Refused(_) => error.into(),
                _ => advised(error).context(place.to_string()),
            });
            Ok(Finding::Ok(format!("{place}: {}", found?)))
        });
    }
}

async fn server(engine: &Engine) -> anyhow::Result<Finding> {
    let connection = engine.server().await.map_err(advised)?;
    let mut connection = connection.context("SQLite has no server")?;
    let version = connection.scalar::<String>("SELECT VERSION()", []).await?;
    let version = version.unwrap_or_default();
    ensure!(
        version.contains("MariaDB"),
        "the server is {version}, and the schema needs MariaDB; correct storage.url"
    );
    let sql = "SELECT @@max_allowed_packet";
    let packet = connection.scalar(sql, []).await?.unwrap_or(0);
    ensure!(
        packet >= MARIADB_PACKET_BYTES,
        "its max_allowed_packet is {}, too small for a large block; set it to 16M or more",
        HumanBytes(packet)
    );
    Ok(Finding::Ok(version))
}

async fn database(place: &Place) -> Result<String, StoreError> {
    let Some(version) = place.version().await? else {
        // MariaDB tells a missing grant from a missing database.
        if let Err(refusal @ StoreError::Refused(_)) = place.connect().await {
            return Err(refusal);
        }
        return Ok("`xchaind run` will create it".into());
    };
    let tip = place.reader().await?.tip().await?;
    let height = tip.map(|tip| format!(", up to block {}", tip.height));
    let upgrade = match place.expect_current().await {
        Ok(()) => "",
        Err(_) => "; `xchaind run` will upgrade it",
    };
    let height = height.unwrap_or_default();
    Ok(format!("schema {version}{height}{upgrade}"))
}

fn advised(error: StoreError) -> anyhow::Error {
    match error {
        StoreError::Unavailable(_) => anyhow!(
            "{error}; check storage.url and that the server is up, or this user's access to data_dir"
        ),
        StoreError::Damaged(_) => anyhow!(
            "{error}; `xchaind restore` a backup, or `xchaind reindex` if it is an Indexer DB"
        ),
        _ => error.into(),
    }
}
