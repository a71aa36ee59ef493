//! Reads the conformance data.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use xchaind::storage::registry::{self, Table};

/// The tables that the reference's dumps fill.
pub const DECODER_TABLES: [&str; 7] = [
    "blocks",
    "transactions",
    "transaction_outputs",
    "dispensers",
    "index_addresses",
    "index_transactions",
    "pubkeys",
];

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/conformance")
        .join(name)
}

pub fn text(name: &str) -> String {
    read(&path(name))
}

pub fn read(path: &Path) -> String {
    let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let reader: Box<dyn Read> = match path.extension() == Some("gz".as_ref()) {
        true => Box::new(GzDecoder::new(file)),
        false => Box::new(file),
    };
    std::io::read_to_string(reader).unwrap()
}

pub fn json(name: &str) -> Value {
    serde_json::from_str(&text(name)).unwrap()
}

pub fn json_lines(name: &str) -> Vec<Value> {
    text(name)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn from_hex(hex: &str) -> Vec<u8> {
    hex_simd::decode_to_vec(hex.trim()).unwrap()
}

pub fn bytes(hex: &Value) -> Vec<u8> {
    from_hex(hex.as_str().unwrap())
}

pub fn to_hex(bytes: impl AsRef<[u8]>) -> String {
    hex_simd::encode_to_string(bytes, hex_simd::AsciiCase::Lower)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    to_hex(Sha256::digest(bytes))
}

/// A row as the reference's dumps have it.
pub fn dump_line(table: &Table, row: &[registry::Value]) -> String {
    let cells = table.columns.iter().zip(row).map(|(column, value)| {
        let value = match value {
            registry::Value::Null => json!(null),
            registry::Value::Int(number) => json!(number),
            registry::Value::Text(text) => json!(text),
            registry::Value::Blob(bytes) => json!(to_hex(bytes)),
        };
        format!("\"{}\":{value}", column.name)
    });
    format!("{{{}}}\n", cells.collect::<Vec<_>>().join(","))
}
