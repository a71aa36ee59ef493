//! Direct mode: the hub's own MariaDB, which announces nothing. New rows are found by their ids, and
//! rows that changed or went by checksums that the server computes.

use std::convert::Infallible;

use sqlx::mysql::MySqlConnectOptions;

use super::{Pages, Update, copy, read_whole};
use crate::hub::{HubLink, Interruption};
use crate::limits::PAGE_ROWS;
use crate::limits::hub::{DIRECT_INTERVAL, DIRECT_NEWEST_ROWS, DIRECT_POLLS_PER_AUDIT};
use crate::storage::StoreError;
use crate::storage::hub::Mirrored;
use crate::storage::registry::{Cell, Row};
use crate::storage::sql::Connection;
use crate::sync::client::SourceError;

struct Theirs(Connection);

/// How a table stood when it was last copied.
#[derive(Clone, Copy)]
struct Copied {
    last_id: u64,
    all: i64,
    newest: i64,
}

pub async fn follow(
    server: &MySqlConnectOptions,
    link: &HubLink,
    whole: &(impl Fn() + Sync),
) -> Result<Infallible, Interruption> {
    let mut hub = Theirs(Connection::mariadb(server.clone()).await.map_err(theirs)?);
    let (mut tables, mut polls) = ([None; Mirrored::ALL.len()], 0);
    loop {
        // Read before the snapshot starts, which therefore has every earlier row.
        let clock = hub.number("SELECT UNIX_TIMESTAMP()", []).await?;
        let begin = hub.0.dialect().begin_read();
        hub.0.script(begin).await.map_err(theirs)?;
        for (table, copied) in Mirrored::ALL.into_iter().zip(&mut tables) {
            let is_audit = polls % DIRECT_POLLS_PER_AUDIT == 0;
            *copied = Some(hub.catch_up(table, *copied, is_audit, link).await?);
        }
        hub.0.script("COMMIT").await.map_err(theirs)?;
        let watermark = Update::Watermark(clock.unsigned_abs());
        link.mirror(vec![watermark]).await?;
        if polls == 0 {
            whole();
        }
        polls += 1;
        tokio::time::sleep(DIRECT_INTERVAL).await;
    }
}

impl Theirs {
    async fn catch_up(
        &mut self,
        table: Mirrored,
        copied: Option<Copied>,
        is_audit: bool,
        link: &HubLink,
    ) -> Result<Copied, Interruption> {
        let (last_id, known_id, known) = match copied {
            Some(copied) if self.still_has(table, copied, is_audit).await? => {
                let mut last_id = copied.last_id;
                copy(self, table, &mut last_id, link).await?;
                if last_id == copied.last_id {
                    return Ok(copied);
                }
                (last_id, copied.last_id, copied.all)
            }
            _ => (read_whole(self, table, link).await?, 0, 0),
        };
        Ok(Copied {
            last_id,
            all: known + self.checksum(table, known_id, last_id).await?,
            newest: self.newest(table, last_id).await?,
        })
    }

    async fn still_has(
        &mut self,
        table: Mirrored,
        copied: Copied,
        is_audit: bool,
    ) -> Result<bool, SourceError> {
        Ok(match is_audit {
            true => self.checksum(table, 0, copied.last_id).await? == copied.all,
            false => self.newest(table, copied.last_id).await? == copied.newest,
        })
    }

    async fn newest(&mut self, table: Mirrored, last_id: u64) -> Result<i64, SourceError> {
        let after = last_id.saturating_sub(DIRECT_NEWEST_ROWS);
        self.checksum(table, after, last_id).await
    }

    async fn checksum(
        &mut self,
        table: Mirrored,
        after: u64,
        last: u64,
    ) -> Result<i64, SourceError> {
        let columns = Vec::from_iter(table.table().columns.iter().map(|it| it.expression()));
        let sql = format!(
            "SELECT CAST(COALESCE(SUM(CRC32(CONCAT_WS('|', {}))), 0) AS SIGNED) FROM `{}` t \
             WHERE id > ? AND id <= ? AND {}",
            columns.join(", "),
            table.name(),
            table.served()
        );
        self.number(&sql, [after, last]).await
    }

    async fn number<const N: usize>(
        &mut self,
        sql: &str,
        ids: [u64; N],
    ) -> Result<i64, SourceError> {
        let ids = ids.map(Cell::into_value);
        Ok(self.0.scalar(sql, &ids).await.map_err(theirs)?.unwrap_or(0))
    }
}

impl Pages for Theirs {
    async fn after(&mut self, table: Mirrored, id: u64) -> Result<(Vec<Row>, bool), Interruption> {
        let clause = format!(
            "WHERE id > ? AND {} ORDER BY id LIMIT {PAGE_ROWS}",
            table.served()
        );
        let (sql, id) = (table.table().select(&clause), [id.into_value()]);
        let rows = self.0.fetch(&sql, &id).await.map_err(theirs)?;
        let is_last = rows.len() < PAGE_ROWS;
        Ok((rows, is_last))
    }
}

/// Whatever is wrong with their database, ours is sound.
fn theirs(error: StoreError) -> SourceError {
    SourceError::Unavailable(error.cause())
}
