//! Backups. Whichever engine the node uses, one is a folder of SQLite files and a manifest, so it
//! can be restored to either.

mod copy;
mod manifest;
mod restore;

use std::fs::{DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, ensure};

use self::manifest::fingerprint;
pub use self::manifest::{Entry, Manifest};
pub use self::restore::Restoration;
use super::{Engine, Place, Reader};

/// Copies those of the places that exist into `folder`, which must be new or empty. The node may be
/// running. If this fails or is dropped, it leaves no files.
pub async fn back_up(places: &[Place], folder: &Path) -> anyhow::Result<Manifest> {
    let shown = folder.display();
    let is_unused = folder.read_dir().map_or(true, |mut it| it.next().is_none());
    ensure!(is_unused, "{shown} is not empty; name a new folder");
    let snapshots = snapshots(places).await?;
    ensure!(
        !snapshots.is_empty(),
        "there is nothing to back up: no database exists yet; `xchaind run` creates them"
    );
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    let scratch = created
        .and_then(|()| {
            let mut builder = tempfile::Builder::new();
            let private = builder.permissions(Permissions::from_mode(0o700));
            private.prefix("unfinished-").tempdir_in(folder)
        })
        .with_context(|| format!("cannot write to {shown}"))?;
    let mut entries = Vec::new();
    for snapshot in snapshots {
        let database = snapshot.place.to_string();
        tracing::info!(database, "copying");
        let saved = snapshot.save(scratch.path()).await;
        entries.push(saved.with_context(|| format!("cannot copy {database} to {shown}"))?);
    }
    let manifest = Manifest::of(entries);
    for Entry { file, .. } in &manifest.databases {
        std::fs::rename(scratch.path().join(file), folder.join(file))
            .with_context(|| format!("cannot write to {shown}"))?;
    }
    manifest.write(folder)?;
    Ok(manifest)
}

/// A database, held at one commit.
struct Snapshot {
    place: Place,
    version: usize,
    reader: Reader,
    height: Option<u64>,
}

/// All are begun before any is copied, and the ledgers first: no ledger may be ahead of the blocks
/// and prices that it came from.
async fn snapshots(places: &[Place]) -> anyhow::Result<Vec<Snapshot>> {
    let mut snapshots = Vec::new();
    for place in places {
        let opening = async {
            let Some(version) = place.version().await? else {
                tracing::warn!(database = %place, "left out, since it does not exist yet");
                return Ok(None);
            };
            anyhow::Ok(Some(Snapshot {
                place: place.clone(),
                version,
                reader: place.reader().await?,
                height: None,
            }))
        };
        let opened = opening.await;
        snapshots.extend(opened.with_context(|| format!("cannot read {place}"))?);
    }
    snapshots.sort_by_key(|it| !it.place.is_a_ledger());
    for snapshot in &mut snapshots {
        snapshot.reader.begin_snapshot().await?;
        snapshot.height = snapshot.reader.tip().await?.map(|tip| tip.height);
    }
    Ok(snapshots)
}

impl Snapshot {
    async fn save(mut self, folder: &Path) -> anyhow::Result<Entry> {
        let target = self.place.backed_up_in(folder).at_version(self.version);
        let path = target.file(folder, "");
        target.migrate().await?;
        let mut connection = target.connect().await?;
        // Without a log, the file is whole on its own and can be read from read-only media.
        connection.script("PRAGMA journal_mode = DELETE").await?;
        match self.place.engine {
            Engine::Sqlite { .. } => {
                copy::attached(self.reader.connection(), &mut connection, &path).await?
            }
            Engine::MariaDb { .. } => copy::rows(self.reader.connection(), &mut connection).await?,
        }
        connection.close().await?;
        // A Hub DB can hold the logins that it hands to other services.
        std::fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        let (bytes, sha256) = fingerprint(&path).await?;
        Ok(Entry {
            file: self.place.backup_file(),
            identity: self.place.identity,
            schema_version: self.version,
            height: self.height,
            bytes,
            sha256,
        })
    }
}

impl Place {
    /// The name that it has on SQLite, whatever the prefix.
    fn portable_name(&self) -> String {
        match &self.engine {
            Engine::Sqlite { .. } => self.name.clone(),
            Engine::MariaDb { prefix, .. } => self.name.replacen(prefix, Engine::DEFAULT_PREFIX, 1),
        }
    }

    fn is_a_ledger(&self) -> bool {
        self.name.ends_with("_Indexer")
    }

    fn backup_file(&self) -> String {
        format!("{}.sqlite", self.portable_name())
    }

    fn backed_up_in(&self, folder: &Path) -> Self {
        let directory = folder.into();
        Self {
            engine: Engine::Sqlite { directory },
            name: self.portable_name(),
            ..self.clone()
        }
    }

    /// Migrating it then stops at that version.
    fn at_version(mut self, version: usize) -> Self {
        self.migrations = &self.migrations[..version];
        self
    }
}

/// Makes a file's bytes, or a folder's names, survive a power cut.
fn flush(path: &Path) -> std::io::Result<()> {
    File::open(path)?.sync_all()
}
