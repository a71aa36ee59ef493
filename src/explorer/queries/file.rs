//! The bytes of a FILE.

use flate2::{Decompress, FlushDecompress, Status};

use super::lists::HAS_HASH;
use crate::explorer::catalogue;
use crate::explorer::cells::{Read, storable};
use crate::explorer::fields::fields;
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Outcome, Reading};
use crate::limits::explorer::FILE_RATIO;
use crate::storage::registry::Cell;
use crate::task::blocking;

const GATE_FIELD: usize = 6;
const COMPRESSION_FIELD: usize = 10;

pub struct File {
    pub bytes: Vec<u8>,
    /// As its publisher wrote it.
    pub media_type: String,
    pub form: Form,
}

pub enum Form {
    Plain,
    Encrypted,
    Inflated {
        stored_length: usize,
    },
    /// With the protocol's name for why it is not inflated.
    Compressed(&'static str),
}

pub async fn raw(reading: &mut Reading, query: &Query) -> Outcome<File> {
    let (index, db) = ([query.action_index()?], reading.db().await?);
    let about = (fields().lookup("type FROM index_mime_types", "type")).hash("t.tx_hash");
    let from = catalogue::list("files").source.from();
    let file = about.rows(db, &from, "m.action_index", &index).await?.pop();
    let file = file.ok_or(Failure::NotFound)?;
    let [media_type, hash] = ["type", "tx_hash"].map(|it| file[it].as_str().unwrap_or_default());
    let gated = "SELECT raw_data FROM gated_files WHERE action_index = ?";
    let (bytes, form) = match db.scalar(gated, [&index[0].into_value()]).await? {
        Some(bytes) => (bytes, Form::Encrypted),
        None => {
            let sql = format!("SELECT data, raw_data FROM transactions {HAS_HASH}");
            let row = reading
                .explorer
                .decoded(&sql, &[storable(hash)])
                .await?
                .pop();
            let mut row = row.ok_or(Failure::NotFound)?;
            let bytes = Vec::from_value(row.remove(1)).ok_or(Failure::NotFound)?;
            match is_compressed(row[0].text().unwrap_or_default()) {
                true => blocking(|| inflate(bytes)).await,
                false => (bytes, Form::Plain),
            }
        }
    };
    Ok(File {
        bytes,
        media_type: media_type.to_lowercase(),
        form,
    })
}

/// A gated file was compressed before it was encrypted, so only its readers can inflate it.
fn is_compressed(action: &str) -> bool {
    let is = |command: &str, name: &str| {
        (command.split('|').next()).is_some_and(|it| it.eq_ignore_ascii_case(name))
    };
    let commands = match is(action, "BATCH") {
        true => Vec::from_iter(action.splitn(3, '|').nth(2).unwrap_or_default().split(';')),
        false => vec![action],
    };
    let file = commands.into_iter().find(|command| is(command, "FILE"));
    let fields = Vec::from_iter(file.unwrap_or_default().split('|'));
    [1, GATE_FIELD, COMPRESSION_FIELD].map(|at| fields.get(at).copied()) == ["0", "", "1"].map(Some)
}

fn inflate(stored: Vec<u8>) -> (Vec<u8>, Form) {
    let (mut inflater, mut bytes) = (Decompress::new(false), Vec::new());
    let problem = loop {
        let before = (inflater.total_in(), inflater.total_out());
        bytes.reserve(stored.len().max(4_096));
        let rest = &stored[inflater.total_in() as usize..];
        match inflater.decompress_vec(rest, &mut bytes, FlushDecompress::None) {
            _ if stored.is_empty() => break "EMPTY_STREAM",
            _ if bytes.len() > stored.len() * FILE_RATIO => break "RATIO_GUARD_TRIPPED",
            Ok(Status::StreamEnd) => {
                let stored_length = stored.len();
                return (bytes, Form::Inflated { stored_length });
            }
            Ok(_) if before != (inflater.total_in(), inflater.total_out()) => {}
            _ => break "INVALID_DEFLATE_STREAM",
        }
    };
    (stored, Form::Compressed(problem))
}
