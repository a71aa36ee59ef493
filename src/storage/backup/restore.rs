//! Puts a backup in place. Every database is loaded beside its target before any is replaced.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

use super::manifest::fingerprint;
use super::{Entry, Manifest, copy, flush};
use crate::storage::sql::Connection;
use crate::storage::{Engine, Place, StoreError};
use crate::task::blocking;

/// A backup, matched with the configured databases.
pub struct Restoration {
    folder: PathBuf,
    pub created_at: String,
    pub pairs: Vec<(Place, Entry)>,
    /// Files that no configured database takes.
    pub unused: Vec<String>,
    /// Configured databases that the backup lacks.
    pub untouched: Vec<Place>,
}

impl Restoration {
    pub fn plan(places: &[Place], folder: &Path) -> anyhow::Result<Self> {
        let manifest = Manifest::read(folder)?;
        let (mut entries, mut pairs, mut untouched) = (manifest.databases, Vec::new(), Vec::new());
        for place in places.iter().cloned() {
            let file = place.backup_file();
            let Some(entry) = entries.extract_if(.., |it| it.file == file).next() else {
                untouched.push(place);
                continue;
            };
            ensure!(
                entry.identity == place.identity,
                "the backup holds the {:?}, and the configuration is for the {:?}",
                entry.identity,
                place.identity
            );
            ensure!(
                entry.schema_version <= place.migrations.len(),
                "{file} has schema version {}, and this xchaind knows versions up to {}. \
                 Run the newer release that wrote it",
                entry.schema_version,
                place.migrations.len()
            );
            pairs.push((place, entry));
        }
        let unused = Vec::from_iter(entries.into_iter().map(|it| it.file));
        ensure!(
            pairs.iter().any(|(place, _)| place.is_a_chains())
                || !places.iter().any(Place::is_a_chains),
            "the backup has none of the configured chains; it holds {unused:?}"
        );
        Ok(Self {
            folder: folder.into(),
            created_at: manifest.created_at,
            pairs,
            unused,
            untouched,
        })
    }

    /// The targets that exist already. One that another program made is an error.
    pub async fn occupied(&self) -> anyhow::Result<Vec<&Place>> {
        if self.pairs.iter().any(|(place, _)| !place.is_a_chains()) {
            for place in self.untouched.iter().filter(|it| it.is_a_ledger()) {
                ensure!(
                    !place.exists().await?,
                    "{place} is not in the backup, and would be ahead of the hub's and bridges' \
                     data that is. Delete it, and it is synced again"
                );
            }
        }
        let mut occupied = Vec::new();
        for (place, _) in &self.pairs {
            let tables = async {
                match place.exists().await? {
                    true => copy::tables(&mut place.connect().await?).await,
                    false => Ok(Vec::new()),
                }
            };
            match tables.await {
                Ok(tables) if tables.is_empty() => {}
                Ok(tables) if !tables.iter().any(|it| it == "node_meta") => bail!(
                    "{place} holds tables that xchaind did not create. \
                     Move it away, or set another data_dir or storage.prefix"
                ),
                Ok(_) | Err(StoreError::Damaged(_)) => occupied.push(place),
                Err(error) => return Err(error).with_context(|| format!("cannot read {place}")),
            }
        }
        Ok(occupied)
    }

    /// Checks the files and loads them beside their targets. The caller holds the claim.
    pub async fn stage(&self) -> anyhow::Result<()> {
        for (_, entry) in &self.pairs {
            let path = self.folder.join(&entry.file);
            let found = fingerprint(&path).await;
            let (_, sha256) = found.with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(
                sha256.eq_ignore_ascii_case(&entry.sha256),
                "{} is damaged or was changed: its SHA-256 is not the one that the backup recorded",
                path.display()
            );
        }
        for (place, entry) in &self.pairs {
            tracing::info!(database = %place, "loading");
            let staging = place.staging().at_version(entry.schema_version);
            let loaded = load(self.folder.join(&entry.file), &staging).await;
            loaded.with_context(|| format!("cannot load {} into {staging}", entry.file))?;
        }
        Ok(())
    }

    /// Takes moments, and can be repeated from the backup if it is cut short.
    pub async fn replace(&self) -> anyhow::Result<()> {
        for (place, _) in &self.pairs {
            let replaced = replace(place, &place.staging()).await;
            replaced.with_context(|| format!("cannot replace {place}; run `restore` again"))?;
        }
        Ok(())
    }

    /// Removes whatever `stage` made and `replace` has not used.
    pub async fn clean_up(&self) {
        for staging in self.pairs.iter().map(|(place, _)| place.staging()) {
            if let Err(error) = staging.destroy().await {
                tracing::warn!(database = %staging, %error, "cannot remove");
            }
        }
    }
}

async fn load(file: PathBuf, staging: &Place) -> anyhow::Result<()> {
    staging.destroy().await?;
    if let Engine::Sqlite { directory } = &staging.engine {
        let (mut source, target) = (std::fs::File::open(file)?, staging.file(directory, ""));
        // Not `fs::copy`, which would carry over the mode of a read-only backup.
        let copying = blocking(move || {
            std::io::copy(&mut source, &mut std::fs::File::create(&target)?)?;
            flush(&target)
        });
        return Ok(copying.await?);
    }
    let options = SqliteConnectOptions::new().filename(std::path::absolute(file)?);
    let options = options.read_only(true).disable_statement_logging();
    let mut source = Connection::Sqlite(options.connect().await?);
    staging.migrate().await?;
    let mut target = staging.connect().await?;
    let keep_zero_ids = "SET sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')";
    target.script(keep_zero_ids).await?;
    copy::rows(&mut source, &mut target).await
}

async fn replace(place: &Place, staging: &Place) -> anyhow::Result<()> {
    place.destroy().await?;
    if let Engine::Sqlite { directory } = &place.engine {
        std::fs::rename(staging.file(directory, ""), place.file(directory, ""))?;
        flush(directory)?;
        // Opening it turns the log on, which a running node's many connections would race to do.
        return Ok(place.tidy().await?);
    }
    let tables = copy::tables(&mut staging.connect().await?).await?;
    let moves = (tables.iter()).map(|table| format!("`{}`.`{table}` TO `{table}`", staging.name));
    let rename = format!("RENAME TABLE {}", Vec::from_iter(moves).join(", "));
    Ok(place.create().await?.script(&rename).await?)
}

impl Place {
    fn staging(&self) -> Self {
        Self {
            name: format!("{}_Restoring", self.name),
            ..self.clone()
        }
    }

    fn is_a_chains(&self) -> bool {
        self.name.ends_with("_Decoder") || self.is_a_ledger()
    }
}
