//! What a backup holds. It is written last, so a folder without one is no backup.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::flush;
use crate::files::read_text;
use crate::limits::CONFIG_BYTES;
use crate::task::blocking;

const FILE: &str = "backup.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    xchaind_version: String,
    pub created_at: String,
    pub databases: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub file: String,
    pub identity: String,
    pub schema_version: usize,
    pub height: Option<u64>,
    pub bytes: u64,
    pub sha256: String,
}

impl Manifest {
    pub(super) fn of(databases: Vec<Entry>) -> Self {
        Self {
            format: FORMAT,
            xchaind_version: env!("CARGO_PKG_VERSION").into(),
            created_at: format!("{:.0}", jiff::Timestamp::now()),
            databases,
        }
    }

    pub(super) fn read(folder: &Path) -> anyhow::Result<Self> {
        let path = folder.join(FILE);
        let text = read_text(&path, CONFIG_BYTES)
            .with_context(|| format!("{} is not a finished backup", folder.display()))?;
        let manifest: Self = serde_json::from_str(&text)
            .with_context(|| format!("{} is damaged", path.display()))?;
        ensure!(
            manifest.format == FORMAT,
            "the backup has format {}, and this xchaind reads format {FORMAT}. Run the release that wrote it",
            manifest.format
        );
        Ok(manifest)
    }

    pub(super) fn write(&self, folder: &Path) -> anyhow::Result<()> {
        let path = folder.join(FILE);
        std::fs::write(&path, serde_json::to_string_pretty(self)? + "\n")
            .and_then(|()| flush(&path))
            .and_then(|()| flush(folder))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// A file's size and SHA-256.
pub(super) async fn fingerprint(path: &Path) -> std::io::Result<(u64, String)> {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
    blocking(move || {
        let (mut bytes, mut hash) = (0, Sha256::new());
        while let piece @ [_, ..] = file.fill_buf()? {
            let length = piece.len();
            hash.update(piece);
            bytes += length as u64;
            file.consume(length);
        }
        let hex = hex_simd::encode_to_string(hash.finalize(), hex_simd::AsciiCase::Lower);
        Ok((bytes, hex))
    })
    .await
}
