//! Typed, blocking access to a LevelDB. This is the only file that knows the `leveldb` crate.

use std::io::ErrorKind;
use std::path::Path;

use leveldb::batch::{Batch, WriteBatch};
use leveldb::db::Database;
use leveldb::iterator::{Iterable, Iterator, LevelDBIterator};
use leveldb::options::{Options, ReadOptions, WriteOptions};
use leveldb::snapshots::{Snapshot, Snapshots};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::limits::utxo::{OPEN_FILES, TABLE_BLOCK_BYTES, WRITE_BUFFER_BYTES};
use crate::storage::StoreError;

const READ: ReadOptions = ReadOptions {
    verify_checksums: true,
    fill_cache: true,
};

pub struct Level(Database);

/// The store as it stood at one moment.
pub struct View<'a>(Snapshot<'a>);

/// Looks up many keys. In ascending order, that reads and checks each block only once.
pub struct Sweep<'a> {
    view: &'a View<'a>,
    entries: Iterator<'a>,
}

/// Applied in order, and all or none.
#[derive(Default)]
pub struct Edits {
    batch: WriteBatch,
    value: Vec<u8>,
}

impl Level {
    pub fn open(directory: &Path) -> Result<Self, StoreError> {
        if directory.to_str().is_none() {
            let name = directory.display();
            return Err(StoreError::Refused(format!("{name} is not valid UTF-8")));
        }
        remove_discarded(directory)?;
        // No cache is set: the files are mapped, and the options would have to outlive the store.
        let options = Options {
            create_if_missing: true,
            paranoid_checks: true,
            write_buffer_size: Some(WRITE_BUFFER_BYTES),
            max_open_files: Some(OPEN_FILES),
            block_size: Some(TABLE_BLOCK_BYTES),
            ..Options::new()
        };
        Ok(Self(Database::open(directory, &options).map_err(sorted)?))
    }

    /// Deletes a closed store. The rename makes that atomic, and `open` does the rest.
    pub fn discard(directory: &Path) -> Result<(), StoreError> {
        std::fs::rename(directory, directory.with_extension("old")).map_err(unavailable)
    }

    pub fn view(&self) -> View<'_> {
        View(self.0.snapshot())
    }

    /// After a failure LevelDB refuses every write until it is opened again.
    pub fn write(&self, edits: &Edits) -> Result<(), StoreError> {
        let durable = WriteOptions { sync: true };
        self.0.write(&durable, &edits.batch).map_err(sorted)
    }
}

impl View<'_> {
    pub fn bytes(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.get_u8(&READ, key).map_err(sorted)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>, StoreError> {
        self.bytes(key)?.as_deref().map(decode).transpose()
    }

    pub fn sweep(&self) -> Sweep<'_> {
        Sweep {
            view: self,
            entries: self.0.iter(&READ),
        }
    }

    /// Visits the entries from a key on, until `visit` gives `false`.
    ///
    /// The binding hides an iterator's errors, which pass for missing entries. So `from` is looked
    /// up first: that opens the same files and checks the same first blocks, and does report.
    pub fn scan(
        &self,
        from: &[u8],
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        self.bytes(from)?;
        for (key, value) in self.0.iter(&READ).from(from) {
            if !visit(&key, &value)? {
                break;
            }
        }
        Ok(())
    }
}

impl Sweep<'_> {
    pub fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>, StoreError> {
        self.entries.seek(key);
        match self.entries.valid(false) && self.entries.key() == key {
            true => decode(&self.entries.value()).map(Some),
            // Only a plain look-up tells a missing key from a failed read.
            false => self.view.get(key),
        }
    }
}

impl Edits {
    pub fn put(&mut self, key: &[u8], value: &impl Serialize) {
        self.value.clear();
        postcard::to_io(value, &mut self.value).expect("writing to memory cannot fail");
        self.batch.put_u8(key, &self.value);
    }

    pub fn delete(&mut self, key: &[u8]) {
        self.batch.delete_u8(key);
    }
}

pub fn decode<T: DeserializeOwned>(value: &[u8]) -> Result<T, StoreError> {
    postcard::from_bytes(value).map_err(|_| StoreError::Damaged("a value is malformed".into()))
}

fn remove_discarded(directory: &Path) -> Result<(), StoreError> {
    match std::fs::remove_dir_all(directory.with_extension("old")) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(unavailable(error)),
        _ => Ok(()),
    }
}

/// LevelDB's C interface gives a status as text only.
fn sorted(error: leveldb::error::Error) -> StoreError {
    match error.to_string() {
        text if text.starts_with("LevelDB error: IO error") => StoreError::Unavailable(text),
        text => StoreError::Damaged(text),
    }
}

fn unavailable(error: std::io::Error) -> StoreError {
    StoreError::Unavailable(error.to_string())
}
