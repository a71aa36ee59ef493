//! Where a database is on either engine, and how to open it.

use std::fmt;
use std::path::PathBuf;

use sqlx::mysql::MySqlConnectOptions;

use super::migrate::Script;
use super::sql::Connection;
use super::{Foreign, Reader, StoreError, registry};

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

    /// A connection to no database in particular; `None` on SQLite.
    pub async fn server(&self) -> Result<Option<Connection>, StoreError> {
        match self {
            Self::Sqlite { .. } => Ok(None),
            Self::MariaDb { server, .. } => Connection::mariadb(*server.clone()).await.map(Some),
        }
    }

    /// The database `PREFIX_SUFFIX`. It records its `identity`, and refuses to be opened as another.
    pub(super) fn place(
        &self,
        suffix: &str,
        identity: String,
        migrations: &'static [Script],
    ) -> Place {
        let prefix = match self {
            Self::Sqlite { .. } => Self::DEFAULT_PREFIX,
            Self::MariaDb { prefix, .. } => prefix,
        };
        Place {
            engine: self.clone(),
            name: format!("{prefix}_{suffix}"),
            identity,
            migrations,
            foreign: None,
        }
    }
}

/// One database: a chain's, or one that the whole node shares.
#[derive(Clone)]
pub struct Place {
    pub(super) engine: Engine,
    pub(super) name: String,
    pub(super) identity: String,
    /// Its schema version is the number of these that it has had.
    pub(super) migrations: &'static [Script],
    /// If set, it is only ever read, and lies there.
    pub(super) foreign: Option<Foreign>,
}

impl Place {
    pub async fn reader(&self) -> Result<Reader, StoreError> {
        Ok(Reader::new(self.connect().await?))
    }

    pub fn name(&self) -> String {
        let server = self.foreign.as_ref().and_then(Foreign::server);
        (server.as_ref().and_then(|it| it.get_database()))
            .map_or_else(|| self.name.clone(), Into::into)
    }

    pub async fn connect(&self) -> Result<Connection, StoreError> {
        if let Some(foreign) = &self.foreign {
            return foreign.connect().await;
        }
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

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let server = match (
            self.foreign.as_ref().and_then(Foreign::server),
            &self.engine,
        ) {
            (Some(server), _) => server,
            (None, Engine::MariaDb { server, .. }) => *server.clone(),
            (None, Engine::Sqlite { directory }) => {
                return self.file(directory, "").display().fmt(f);
            }
        };
        write!(
            f,
            "{} on {}:{}",
            self.name(),
            server.get_host(),
            server.get_port()
        )
    }
}
