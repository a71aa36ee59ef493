//! `xchaind backup`

use std::path::PathBuf;

use anyhow::Context;
use indicatif::HumanBytes;

use super::ConfigFile;
use super::output::Output;
use super::signals::Signals;
use crate::storage::backup::{Entry, back_up};

#[derive(clap::Args)]
pub struct Backup {
    #[command(flatten)]
    file: ConfigFile,
    /// A new or empty folder
    folder: PathBuf,
}

impl Backup {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let places = self.file.load()?.places();
        let mut signals = Signals::catch()?;
        let outcome = signals.interrupt(back_up(&places, &self.folder)).await;
        let manifest = outcome.context("stopped by a signal; no backup was made")??;
        let describe = |entry: &Entry| {
            let file = self.folder.join(&entry.file);
            format!("{}: {}", file.display(), describe(entry))
        };
        output.lines(manifest.databases.iter().map(describe), &manifest)
    }
}

pub fn describe(entry: &Entry) -> String {
    let height = entry.height.map(|height| format!(", up to block {height}"));
    format!("{}{}", HumanBytes(entry.bytes), height.unwrap_or_default())
}
