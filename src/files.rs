//! Reads the files that users hand to a command.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};

pub fn read(path: &Path, limit_bytes: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit_bytes + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() as u64 <= limit_bytes,
        "{} is over the limit of {} MiB",
        path.display(),
        limit_bytes >> 20
    );
    Ok(bytes)
}

/// A UTF-8 file, without its byte-order mark.
pub fn read_text(path: &Path, limit_bytes: u64) -> anyhow::Result<String> {
    let bytes = read(path, limit_bytes)?;
    let text = std::str::from_utf8(&bytes)
        .with_context(|| format!("{} is not UTF-8 text", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
