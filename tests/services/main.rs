//! The conformance data through the whole node, with a real litecoind, on SQLite and MariaDB.

#[path = "../support/mod.rs"]
pub mod support;

mod decoder;
mod ledger;
mod litecoind;
