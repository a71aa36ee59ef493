//! A chain's database that another program writes, on a server that a hub has named.

use std::sync::{Arc, Mutex};

use sqlx::ConnectOptions;
use sqlx::mysql::MySqlConnectOptions;

use super::sql::Connection;
use super::{Store, StoreError};
use crate::lock::Lock;

/// Shared by its clones, since the hub may name it late, or move it.
#[derive(Clone, Default)]
pub struct Foreign(Arc<Mutex<Option<MySqlConnectOptions>>>);

impl Foreign {
    /// Returns whether that is news.
    pub fn set(&self, server: MySqlConnectOptions) -> bool {
        let address = server.to_url_lossy();
        self.0
            .locked()
            .replace(server)
            .is_none_or(|old| old.to_url_lossy() != address)
    }

    pub fn server(&self) -> Option<MySqlConnectOptions> {
        self.0.locked().clone()
    }

    pub(super) async fn connect(&self) -> Result<Connection, StoreError> {
        let unnamed = || StoreError::Unavailable("the hub has not named it".into());
        let mut connection = Connection::mariadb(self.server().ok_or_else(unnamed)?).await?;
        connection
            .script("SET SESSION TRANSACTION READ ONLY")
            .await?;
        Ok(match connection {
            Connection::MariaDb(connection) => Connection::Foreign(connection),
            other => other,
        })
    }
}

impl Store {
    pub fn foreign(mut self, foreign: Foreign) -> Self {
        self.place.foreign = Some(foreign);
        self
    }
}
