//! A reply's body: unpacked as it arrives, and cut off at a limit.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;
use futures_util::TryStreamExt;
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{SourceError, causes};
use crate::limits::{SOURCE_REPLY_BYTES, SOURCE_ROW_BYTES};

/// `read` also gets the count of bytes since the end of the last row, which it must reset.
pub(super) fn read_on_thread(
    reply: Response,
    limit: u64,
    read: impl FnOnce(BufReader<Capped>, Arc<AtomicU64>) + Send + 'static,
) {
    let is_packed = (reply.headers().get(CONTENT_ENCODING)).is_some_and(|it| it == "gzip");
    let chunks = (reply.bytes_stream()).map_err(|error| io::Error::other(causes(&error)));
    let wire = SyncIoBridge::new(StreamReader::new(Box::pin(chunks)));
    // Not a blocking task, which the runtime would wait for when the node stops.
    std::thread::spawn(move || {
        let unbroken = Arc::<AtomicU64>::default();
        let capped = Capped {
            bytes: match is_packed {
                true => Box::new(MultiGzDecoder::new(wire)),
                false => Box::new(wire),
            },
            limit,
            total: 0,
            unbroken: unbroken.clone(),
        };
        read(BufReader::with_capacity(1 << 16, capped), unbroken);
    });
}

pub(super) async fn read_json<T: DeserializeOwned + Send + 'static>(
    reply: Response,
) -> Result<T, SourceError> {
    let (sender, parsed) = oneshot::channel();
    read_on_thread(reply, SOURCE_REPLY_BYTES, |body, _| {
        sender.send(serde_json::from_reader(body)).ok();
    });
    let lost = |_| SourceError::Unavailable("its reply could not be read".into());
    Ok(parsed.await.map_err(lost)??)
}

pub(super) struct Capped {
    bytes: Box<dyn Read>,
    limit: u64,
    total: u64,
    unbroken: Arc<AtomicU64>,
}

impl Read for Capped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.total += count as u64;
        let unbroken = self.unbroken.fetch_add(count as u64, Ordering::Relaxed);
        let excess = match () {
            _ if self.total > self.limit => format!("its reply is over {} bytes", self.limit),
            _ if unbroken > SOURCE_ROW_BYTES => format!("a row is over {SOURCE_ROW_BYTES} bytes"),
            _ => return Ok(count),
        };
        Err(io::Error::new(io::ErrorKind::FileTooLarge, excess))
    }
}
