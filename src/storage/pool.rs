//! Connections for serving reads, behind a circuit breaker.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::registry::Cell;
use super::sql::Dialect;
use super::{Place, Reader, StoreError};
use crate::limits::{CIRCUIT_FAILURES, DATABASE_CONNECT_TIMEOUT};
use crate::lock::Lock;

/// Once the database has failed several times in a row, the circuit is open: reads fail at once,
/// and only a `probe` that succeeds lets them through again.
pub struct ReadPool {
    place: Place,
    permits: Arc<Semaphore>,
    /// Replaced to disown the connections that are in use too.
    idle: Mutex<Idle>,
    failures: AtomicU64,
}

type Idle = Arc<Mutex<Vec<Reader>>>;

/// One consistent read. Unless it is released, as after an error, its connection is closed.
pub struct View {
    reader: Reader,
    home: Idle,
    permit: OwnedSemaphorePermit,
}

impl ReadPool {
    pub fn new(place: Place, connections: usize) -> Self {
        Self {
            place,
            permits: Arc::new(Semaphore::new(connections)),
            idle: Mutex::default(),
            failures: AtomicU64::new(0),
        }
    }

    pub async fn view(&self) -> Result<View, StoreError> {
        match self.is_circuit_open() {
            true => Err(StoreError::Unavailable("the circuit is open".into())),
            false => self.begin(self.failures() > 0).await,
        }
    }

    /// Tries the database, whatever the state of the circuit.
    pub async fn probe(&self) -> Result<(), StoreError> {
        self.begin(true).await.map(View::release)
    }

    /// How many attempts in a row have failed.
    pub fn failures(&self) -> u64 {
        self.failures.load(Ordering::Relaxed)
    }

    pub fn is_circuit_open(&self) -> bool {
        self.failures() >= CIRCUIT_FAILURES
    }

    /// No connection that exists now is used for a later read.
    pub fn disconnect(&self) {
        *self.idle.locked() = Idle::default();
    }

    pub fn database_name(&self) -> String {
        self.place.name()
    }

    async fn begin(&self, is_doubted: bool) -> Result<View, StoreError> {
        let permit = self.permits.clone().acquire_owned();
        let Ok(Ok(permit)) = timeout(DATABASE_CONNECT_TIMEOUT, permit).await else {
            return Err(StoreError::Unavailable("every connection is busy".into()));
        };
        let home = self.idle.locked().clone();
        let silent = |_| Err(StoreError::Unavailable("it does not answer".into()));
        let begun = timeout(
            DATABASE_CONNECT_TIMEOUT,
            self.begin_on_any(&home, is_doubted),
        )
        .await;
        let reader = begun.unwrap_or_else(silent).inspect_err(|_| {
            self.failures.fetch_add(1, Ordering::Relaxed);
            self.disconnect();
        })?;
        self.failures.store(0, Ordering::Relaxed);
        Ok(View {
            reader,
            home,
            permit,
        })
    }

    /// The server may have closed an idle connection, which says nothing about a new one.
    async fn begin_on_any(&self, idle: &Idle, is_doubted: bool) -> Result<Reader, StoreError> {
        // Another program's database has no `node_meta`.
        let is_doubted = is_doubted && self.place.foreign.is_none();
        let reused = idle.locked().pop();
        if let Some(mut reader) = reused
            && begin_on(&mut reader, is_doubted).await.is_ok()
        {
            return Ok(reader);
        }
        let mut reader = self.place.reader().await?;
        if reader.connection().dialect() == Dialect::Sqlite {
            // There are many of these connections, and a scan gains nothing from a cache.
            let small_cache = "PRAGMA cache_size = -1024";
            reader.connection().script(small_cache).await?;
        }
        begin_on(&mut reader, is_doubted).await?;
        Ok(reader)
    }
}

/// Beginning a transaction alone touches no table, and on SQLite not even the file. On MariaDB
/// touching one costs a round trip, which reads of a sound database are spared.
async fn begin_on(reader: &mut Reader, is_doubted: bool) -> Result<(), StoreError> {
    reader.begin_snapshot().await?;
    let connection = reader.connection();
    match is_doubted || connection.dialect() == Dialect::Sqlite {
        true => connection.script("SELECT 1 FROM node_meta").await,
        false => Ok(()),
    }
}

impl View {
    /// Ends the read, and gives the connection back. No call on it may have failed or been cancelled.
    pub fn release(mut self) {
        tokio::spawn(async move {
            let ending = timeout(DATABASE_CONNECT_TIMEOUT, self.reader.end_snapshot());
            if let Ok(Ok(())) = ending.await {
                self.home.locked().push(self.reader);
            }
            drop(self.permit);
        });
    }

    /// The bytes of rows and of indexes. SQLite does not tell them apart.
    pub async fn size_bytes(&mut self) -> Result<[u64; 2], StoreError> {
        let sql = match self.connection().dialect() {
            Dialect::Sqlite => {
                "SELECT page_count * page_size, 0 FROM pragma_page_count, pragma_page_size"
            }
            Dialect::MariaDb => {
                "SELECT CAST(SUM(data_length) AS SIGNED), CAST(SUM(index_length) AS SIGNED) \
                 FROM information_schema.tables WHERE table_schema = DATABASE()"
            }
        };
        let mut sizes = self
            .connection()
            .fetch(sql, [])
            .await?
            .into_iter()
            .flatten();
        Ok([(); 2].map(|()| sizes.next().and_then(u64::from_value).unwrap_or(0)))
    }
}

impl Deref for View {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl DerefMut for View {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.reader
    }
}
