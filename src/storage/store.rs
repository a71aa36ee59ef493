//! Where each chain's databases are, and how to open them.

use std::fmt;
use std::path::PathBuf;

use sqlx::mysql::MySqlConnectOptions;

use super::registry::{self, Table};
use super::sql::Connection;
use super::{Reader, StoreError, Writer};
use crate::chain::ChainId;
use crate::probe::Probe;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Database {
    Decoder,
    Indexer,
}

impl Database {
    pub const ALL: [Self; 2] = [Self::Decoder, Self::Indexer];

    /// The databases of a chain that does or does not keep a ledger, upstream first.
    pub fn of_chain(ledger: bool) -> &'static [Self] {
        if ledger { &Self::ALL } else { &[Self::Decoder] }
    }

    /// The name that the sync protocol uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decoder => "decoder",
            Self::Indexer => "indexer",
        }
    }

    /// The version of the schema that the sync protocol names.
    pub fn wire_version(self) -> u8 {
        match self {
            Self::Decoder => 3,
            Self::Indexer => 7,
        }
    }

    pub(super) fn own_table(self, name: &str) -> Option<&'static Table> {
        self.tables().iter().copied().find(|it| it.name == name)
    }

    pub fn tables(self) -> &'static [&'static Table] {
        match self {
            Self::Decoder => registry::decoder::TABLES,
            Self::Indexer => &registry::indexer::TABLES,
        }
    }
}

/// Not `Debug`: the MariaDB options hold a password.
#[derive(Clone)]
pub enum Engine {
    Sqlite {
        directory: PathBuf,
    },
    MariaDb {
        server: Box<MySqlConnectOptions>,
        prefix: String,
    },
}

impl Engine {
    pub const DEFAULT_PREFIX: &str = "XChain";

    pub fn store(&self, chain: ChainId, database: Database) -> Store {
        let prefix = match self {
            Self::Sqlite { .. } => Self::DEFAULT_PREFIX,
            Self::MariaDb { prefix, .. } => prefix,
        };
        Store {
            engine: self.clone(),
            chain,
            database,
            is_copy: false,
            name: format!("{prefix}_{}_{:?}_{database:?}", chain.coin, chain.network),
        }
    }
}

/// One database of one chain.
#[derive(Clone)]
pub struct Store {
    pub(super) engine: Engine,
    pub chain: ChainId,
    pub database: Database,
    /// A follower's, which lacks the live state that validating needs.
    pub is_copy: bool,
    pub(super) name: String,
}

impl Store {
    pub async fn reader(&self) -> Result<Reader, StoreError> {
        Ok(Reader::new(self.connect().await?))
    }

    /// Takes over as the only writer: whatever an earlier one still tries to commit is refused.
    pub async fn writer(&self, probe: Probe) -> Result<Writer, StoreError> {
        Writer::take_over(self.connect().await?, self.database, probe).await
    }

    pub async fn connect(&self) -> Result<Connection, StoreError> {
        match &self.engine {
            Engine::Sqlite { directory } => {
                Connection::sqlite(&self.file(directory, ""), false).await
            }
            Engine::MariaDb { server, .. } => {
                Connection::mariadb(server.as_ref().clone().database(&self.name)).await
            }
        }
    }

    pub async fn exists(&self) -> Result<bool, StoreError> {
        match &self.engine {
            Engine::Sqlite { directory } => Ok(self.file(directory, "").exists()),
            Engine::MariaDb { server, .. } => {
                let mut connection = Connection::mariadb(server.as_ref().clone()).await?;
                let sql = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?";
                let name = registry::Value::Text(self.name.clone());
                Ok(!connection.fetch(sql, [&name]).await?.is_empty())
            }
        }
    }

    pub(super) async fn create(&self) -> Result<Connection, StoreError> {
        match &self.engine {
            Engine::Sqlite { directory } => {
                Connection::sqlite(&self.file(directory, ""), true).await
            }
            Engine::MariaDb { server, .. } => {
                // Asking first spares the need for a grant when an administrator created it.
                if !self.exists().await? {
                    let mut connection = Connection::mariadb(server.as_ref().clone()).await?;
                    connection
                        .script(&format!("CREATE DATABASE `{}`", self.name))
                        .await?;
                }
                self.connect().await
            }
        }
    }

    /// Deletes the database and all that it holds.
    pub async fn destroy(&self) -> Result<(), StoreError> {
        match &self.engine {
            Engine::Sqlite { directory } => {
                // The log goes first, or it could be replayed into a new file.
                let files = ["-wal", "-shm", ""].map(|suffix| self.file(directory, suffix));
                files
                    .iter()
                    .filter(|file| file.exists())
                    .try_for_each(|file| {
                        std::fs::remove_file(file).map_err(|error| {
                            StoreError::Refused(format!(
                                "cannot delete {}: {error}",
                                file.display()
                            ))
                        })
                    })
            }
            Engine::MariaDb { server, .. } => {
                let mut connection = Connection::mariadb(server.as_ref().clone()).await?;
                connection
                    .script(&format!("DROP DATABASE IF EXISTS `{}`", self.name))
                    .await
            }
        }
    }

    /// Moves SQLite's log into the main file, so that a stopped node's file is whole on its own.
    pub async fn tidy(&self) -> Result<(), StoreError> {
        if let Engine::Sqlite { .. } = self.engine {
            let mut connection = self.connect().await?;
            connection
                .script("PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE)")
                .await?;
            connection.close().await?;
        }
        Ok(())
    }

    pub(super) fn file(&self, directory: &std::path::Path, suffix: &str) -> PathBuf {
        directory.join(format!("{}.sqlite{suffix}", self.name))
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.engine {
            Engine::Sqlite { directory } => self.file(directory, "").display().fmt(f),
            Engine::MariaDb { server, .. } => {
                write!(
                    f,
                    "{} on {}:{}",
                    self.name,
                    server.get_host(),
                    server.get_port()
                )
            }
        }
    }
}
