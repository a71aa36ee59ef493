//! The plain fields of a status or a frame.

use serde::Deserialize;

use super::SourceError;
use crate::protocol::signing::is_hex;
use crate::storage::Database;
use crate::sync::Attested;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Head {
    pub r#type: String,
    pub schema_version: Option<u64>,
    #[serde(alias = "block_height")]
    pub block_index: Option<u64>,
    /// The rows include those that stock frames leave out.
    pub complete: bool,
    block_time: Option<u64>,
    block_hash: Option<String>,
    ledger_hash: Option<String>,
    actions_hash: Option<String>,
    contract_hash: Option<String>,
    state_hash: Option<String>,
    balances_root: Option<String>,
    block_merkle_root: Option<String>,
    state_root: Option<String>,
}

impl Head {
    /// `None` if the server has no block yet.
    pub fn attested(self, database: Database) -> Result<Option<Attested>, SourceError> {
        let Some(height) = self.block_index else {
            return Ok(None);
        };
        let attested = Attested {
            height,
            time: self.block_time,
            hashes: match database {
                Database::Decoder => vec![self.block_hash],
                Database::Indexer => vec![self.ledger_hash, self.actions_hash, self.contract_hash],
            },
            state_hash: self.state_hash,
            roots: [self.balances_root, self.block_merkle_root, self.state_root],
        };
        well_formed(attested).map(Some)
    }
}

pub fn well_formed(attested: Attested) -> Result<Attested, SourceError> {
    let is_hash = |text: &String| is_hex(text, 64);
    let hashes = (attested.hashes.iter().chain(&attested.roots)).chain([&attested.state_hash]);
    match hashes.flatten().all(is_hash) && i64::try_from(attested.height).is_ok() {
        true => Ok(attested),
        false => Err(SourceError::Invalid(format!(
            "block {} has a malformed height or hash",
            attested.height
        ))),
    }
}

pub fn expect_schema(database: Database, version: Option<u64>) -> Result<(), SourceError> {
    let ours = u64::from(database.wire_version());
    match version {
        Some(version) if version != ours => Err(SourceError::Invalid(format!(
            "its schema version is {version}, and this node's is {ours}"
        ))),
        _ => Ok(()),
    }
}
