//! Keeps a second process away from data that this one is using.
//!
//! A claim is a courtesy that gives a clear error. What makes two writers safe is the epoch that
//! every write transaction checks.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use sqlx::mysql::MySqlConnectOptions;
use tokio_util::task::AbortOnDropHandle;

use super::registry::Value;
use super::sql::Connection;
use super::{Engine, Place, StoreError};
use crate::backoff::Backoff;
use crate::limits::LONGEST_RETRY;

const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const IN_USE: &str = "it is already in use by another xchaind process; stop that one first";

/// Held until it is dropped or the process ends, however that happens.
pub struct Claim {
    directory: Option<File>,
    _databases: Vec<AbortOnDropHandle<()>>,
}

impl Claim {
    /// Claims the data directory, which it creates if need be, and those of the places that are
    /// not in it. Waits for a database server that is down.
    pub async fn take(data_dir: &Path, places: &[Place]) -> Result<Self, StoreError> {
        let directory = lock_directory(data_dir)?;
        let mut claim = Self::take_more(places).await?;
        claim.directory = Some(directory);
        Ok(claim)
    }

    /// For a process that has claimed its data directory.
    pub async fn take_more(places: &[Place]) -> Result<Self, StoreError> {
        let mut databases = Vec::new();
        for place in places {
            if let Engine::MariaDb { server, .. } = &place.engine {
                let lock = DatabaseLock {
                    server: server.as_ref().clone(),
                    place: place.clone(),
                };
                let session = lock.take_when_up().await?;
                databases.push(AbortOnDropHandle::new(tokio::spawn(lock.keep(session))));
            }
        }
        Ok(Self {
            directory: None,
            _databases: databases,
        })
    }
}

impl Drop for Claim {
    /// Closing is not enough while a child that is being spawned has a copy of the descriptor.
    fn drop(&mut self) {
        self.directory.as_ref().map(File::unlock);
    }
}

fn lock_directory(directory: &Path) -> Result<File, StoreError> {
    let refuse = |cause: &dyn std::fmt::Display| {
        StoreError::Refused(format!(
            "cannot use the data directory {}: {cause}",
            directory.display()
        ))
    };
    let file = std::fs::create_dir_all(directory)
        .and_then(|()| {
            File::options()
                .create(true)
                .append(true)
                .open(directory.join("xchaind.lock"))
        })
        .map_err(|error| refuse(&error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(refuse(&IN_USE)),
        Err(TryLockError::Error(error)) => Err(refuse(&error)),
    }
}

/// A MariaDB user lock, which lasts as long as the session that took it.
struct DatabaseLock {
    server: MySqlConnectOptions,
    place: Place,
}

impl DatabaseLock {
    async fn take(&self) -> Result<Connection, StoreError> {
        let mut session = Connection::mariadb(self.server.clone()).await?;
        // The second of patience is for the server to notice that a killed holder has gone.
        let name = Value::Text(self.place.name.clone());
        match session.scalar("SELECT GET_LOCK(?, 1)", [&name]).await? {
            Some(true) => Ok(session),
            _ => Err(StoreError::Refused(format!(
                "cannot use {}: {IN_USE}",
                self.place
            ))),
        }
    }

    async fn take_when_up(&self) -> Result<Connection, StoreError> {
        let (mut backoff, mut reported) = (Backoff::up_to(LONGEST_RETRY), None);
        loop {
            match self.take().await {
                Err(StoreError::Unavailable(reason)) => {
                    if reported.as_ref() != Some(&reason) {
                        tracing::warn!(database = %self.place, reason, "waiting for MariaDB");
                    }
                    reported = Some(reason);
                    tokio::time::sleep(backoff.next_delay()).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Takes the lock again whenever the server has restarted.
    async fn keep(self, mut session: Connection) {
        loop {
            tokio::time::sleep(RENEWAL_INTERVAL).await;
            if session.script("DO 1").await.is_err() {
                match self.take_when_up().await {
                    Ok(renewed) => session = renewed,
                    Err(error) => tracing::warn!(%error, "cannot renew a claim"),
                }
            }
        }
    }
}
