//! Streams rows as compressed JSON, from one consistent read and in constant memory.
//!
//! One task reads and writes JSON while the connection's task compresses it, so they can share the
//! work between two cores. Both wait for the client.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::Stream;
use tokio::sync::mpsc;

use super::Contents;
use super::json::{Object, write_row};
use crate::limits::EXPORT_PIECE_BYTES;
use crate::storage::registry::Value;
use crate::storage::{Selection, StoreError, View};

/// What follows the first fields of a reply.
pub enum Rows {
    /// `tables`, and perhaps `updated_rows`.
    Tables(Contents),
    /// `rows`.
    List(Selection),
}

enum Piece {
    More(Vec<u8>),
    Last(Vec<u8>),
}

#[derive(Debug, thiserror::Error)]
enum Interruption {
    #[error("the client left")]
    ClientLeft,
    #[error(transparent)]
    Store(#[from] StoreError),
}

struct Export {
    view: View,
    json: Object,
    pieces: mpsc::Sender<Piece>,
}

/// The stream ends in an error unless every row was written. `ended` is told which it was.
pub fn export(
    view: View,
    head: Object,
    rows: Rows,
    ended: impl FnOnce(bool) + Send + 'static,
) -> impl Stream<Item = io::Result<Bytes>> + Send + Sync {
    let (pieces, written) = mpsc::channel(2);
    let export = Export {
        view,
        json: head,
        pieces,
    };
    tokio::spawn(async move {
        let outcome = export.write(rows).await;
        if let Err(Interruption::Store(error)) = &outcome {
            tracing::warn!(%error, "a snapshot was broken off");
        }
        ended(outcome.is_ok());
    });
    compress(written)
}

fn compress(mut pieces: mpsc::Receiver<Piece>) -> impl Stream<Item = io::Result<Bytes>> {
    let mut encoder = Some(GzEncoder::new(Vec::new(), Compression::new(2)));
    futures_util::stream::poll_fn(move |context| {
        let Some(gzip) = &mut encoder else {
            return None.into();
        };
        let compressed = match std::task::ready!(pieces.poll_recv(context)) {
            Some(Piece::More(text)) => gzip
                .write_all(&text)
                .map(|()| std::mem::take(gzip.get_mut())),
            Some(Piece::Last(text)) => {
                let written = gzip.write_all(&text).and_then(|()| gzip.try_finish());
                let rest = std::mem::take(gzip.get_mut());
                encoder = None;
                written.map(|()| rest)
            }
            None => Err(io::Error::other("the snapshot is incomplete")),
        };
        Some(compressed.map(Bytes::from)).into()
    })
}

impl Export {
    async fn write(mut self, rows: Rows) -> Result<(), Interruption> {
        match rows {
            Rows::Tables(contents) => {
                self.write_tables("tables", contents.tables).await?;
                if let Some(updated) = contents.updated_rows {
                    self.write_tables("updated_rows", updated).await?;
                }
            }
            Rows::List(selection) => {
                self.json.open("rows", b'[');
                self.write_rows(selection, &mut true).await?;
                self.json.close(b']');
            }
        }
        self.view.release();
        let last = self.pieces.send(Piece::Last(self.json.finish()));
        last.await.map_err(|_| Interruption::ClientLeft)
    }

    async fn write_tables(
        &mut self,
        key: &str,
        selections: Vec<Selection>,
    ) -> Result<(), Interruption> {
        self.json.open(key, b'{');
        let (mut selections, mut is_open) = (selections.into_iter().peekable(), false);
        while let Some(selection) = selections.next() {
            let table = &selection.stored.table;
            self.write_rows(selection, &mut is_open).await?;
            if is_open
                && selections
                    .peek()
                    .is_none_or(|next| next.stored.table != *table)
            {
                self.json.close(b']');
                is_open = false;
            }
        }
        self.json.close(b'}');
        Ok(())
    }

    /// The table's array is opened by its first row, since empty tables are left out.
    async fn write_rows(
        &mut self,
        mut selection: Selection,
        is_open: &mut bool,
    ) -> Result<(), Interruption> {
        let (table, columns) = (selection.stored.table.name, selection.columns().to_vec());
        loop {
            let write = |row: &[Value]| {
                if !std::mem::replace(is_open, true) {
                    self.json.open(table, b'[');
                }
                write_row(self.json.element(), columns.iter().copied().zip(row));
            };
            if !selection.next_page(self.view.connection(), write).await? {
                return Ok(());
            }
            if let Some(piece) = self.json.take_piece(EXPORT_PIECE_BYTES) {
                let sent = self.pieces.send(Piece::More(piece)).await;
                sent.map_err(|_| Interruption::ClientLeft)?;
            }
        }
    }
}
