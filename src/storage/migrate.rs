//! Creates a database's tables and brings them up to date.

use super::registry::{Cell, Value};
use super::sql::{Connection, Dialect};
use super::{Database, Place, StoreError};

/// One script per engine. MariaDB cannot undo DDL, so its scripts must be safe to run again.
pub(super) struct Script {
    pub sqlite: &'static str,
    pub mariadb: &'static str,
}

macro_rules! script {
    ($path:literal) => {
        $crate::storage::migrate::Script {
            sqlite: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/migrations/sqlite/",
                $path
            )),
            mariadb: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/migrations/mariadb/",
                $path
            )),
        }
    };
}

const BOOKKEEPING: Script = script!("store.sql");

pub(super) fn migrations(database: Database) -> &'static [Script] {
    match database {
        Database::Decoder => &[
            script!("decoder/0001_protocol.sql"),
            script!("decoder/0002_decoder_state.sql"),
            script!("decoder/0003_serving.sql"),
            script!("decoder/0004_reading.sql"),
        ],
        Database::Indexer => &[
            script!("indexer/0001_protocol.sql"),
            script!("indexer/0002_ledger_state.sql"),
            script!("indexer/0003_commitment.sql"),
            script!("indexer/0004_serving.sql"),
            script!("indexer/0005_hub_data.sql"),
            script!("indexer/0006_reading.sql"),
            script!("indexer/0007_hub_readings.sql"),
        ],
    }
}

impl Script {
    async fn run(&self, connection: &mut Connection) -> Result<(), StoreError> {
        let sql = match connection.dialect() {
            Dialect::Sqlite => self.sqlite,
            Dialect::MariaDb => self.mariadb,
        };
        connection.script(sql).await
    }
}

impl Place {
    /// Creates or upgrades the database. The caller holds its claim.
    pub async fn migrate(&self) -> Result<(), StoreError> {
        let mut connection = self.create().await?;
        let migrations = self.migrations;
        let version = self.schema_version(&mut connection).await?;
        if version != Some(migrations.len()) {
            connection
                .script(connection.dialect().begin_write())
                .await?;
            if version.is_none() {
                BOOKKEEPING.run(&mut connection).await?;
                let identity = self.identity.clone().into_value();
                connection
                    .execute("INSERT INTO node_meta VALUES (1, ?, 0, 0, 0)", [&identity])
                    .await?;
            }
            for migration in &migrations[version.unwrap_or(0)..] {
                migration.run(&mut connection).await?;
                connection
                    .script("UPDATE node_meta SET schema_version = schema_version + 1")
                    .await?;
            }
            connection.script("COMMIT").await?;
        }
        connection.close().await
    }

    /// `None` for a database that is missing or empty; an error for one that is not ours.
    pub async fn version(&self) -> Result<Option<usize>, StoreError> {
        match self.exists().await? {
            true => self.schema_version(&mut self.connect().await?).await,
            false => Ok(None),
        }
    }

    /// Checks, without writing, that the database exists and has this release's schema.
    pub async fn expect_current(&self) -> Result<(), StoreError> {
        let current = self.migrations.len();
        match self.version().await? {
            Some(version) if version == current => Ok(()),
            Some(version) => Err(StoreError::Refused(format!(
                "{self} has schema version {version}; `xchaind run` upgrades it to {current}"
            ))),
            None => Err(StoreError::Refused(format!(
                "{self} does not exist; `xchaind run` creates it"
            ))),
        }
    }

    async fn schema_version(
        &self,
        connection: &mut Connection,
    ) -> Result<Option<usize>, StoreError> {
        let refuse = |reason: String| Err(StoreError::Refused(format!("{self} {reason}")));
        let tables = connection
            .fetch(connection.dialect().list_tables(), [])
            .await?;
        if !tables.contains(&vec![Value::Text("node_meta".into())]) {
            return match tables.is_empty() {
                true => Ok(None),
                false => refuse(
                    "holds tables that xchaind did not create, and so has no undo data. \
                     Move it away, or set another storage.prefix"
                        .into(),
                ),
            };
        }
        let meta = connection
            .fetch("SELECT identity, schema_version FROM node_meta", [])
            .await?;
        let Some([Value::Text(identity), Value::Int(version)]) = meta.first().map(Vec::as_slice)
        else {
            return Ok(None);
        };
        let (expected, current) = (&self.identity, self.migrations.len());
        match usize::try_from(*version) {
            _ if identity != expected => refuse(format!(
                "holds the {identity:?}, not the {expected:?}. Move it away, or set another data_dir or storage.prefix"
            )),
            Ok(version) if version <= current => Ok(Some(version)),
            _ => refuse(format!(
                "has schema version {version}, and this xchaind knows versions up to {current}. \
                 Run the newer release that wrote it"
            )),
        }
    }
}
