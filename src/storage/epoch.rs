//! The fence that keeps an earlier writer of a database from committing.

use super::StoreError;
use super::registry::Cell;
use super::sql::Connection;

/// Raised, in the database, by every new writer and every reorg. Work of an older one is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch(u64);

impl Epoch {
    pub(super) async fn take_over(connection: &mut Connection) -> Result<Self, StoreError> {
        let begin = connection.dialect().begin_write();
        connection.script(begin).await?;
        // This waits for any transaction of an earlier writer, which holds the same row.
        let epoch = Self::raise(connection).await?;
        connection.script("COMMIT").await?;
        Ok(epoch)
    }

    /// Within a transaction.
    pub(super) async fn raise(connection: &mut Connection) -> Result<Self, StoreError> {
        connection
            .script("UPDATE node_meta SET epoch = epoch + 1 WHERE id = 1")
            .await?;
        let epoch = connection
            .scalar("SELECT epoch FROM node_meta WHERE id = 1", [])
            .await?;
        epoch
            .map(Self)
            .ok_or_else(|| StoreError::Damaged("node_meta is empty".into()))
    }

    /// Starts a transaction that only the current epoch's writer can commit. The update must
    /// change its row, or Galera would let a deposed writer through.
    pub(super) async fn begin(self, connection: &mut Connection) -> Result<(), StoreError> {
        connection
            .script(connection.dialect().begin_write())
            .await?;
        let fence = "UPDATE node_meta SET writes = writes + 1 WHERE id = 1 AND epoch = ?";
        match connection.execute(fence, [&self.0.into_value()]).await? {
            1 => Ok(()),
            _ => Err(StoreError::Stale(
                "another writer has taken over the database".into(),
            )),
        }
    }
}
