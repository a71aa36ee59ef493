//! The table registry: each table that the node writes, declared once as a typed row.
//!
//! Inserts, rollback and reads are all driven from these declarations, and a test holds them
//! against `migrations/`.

pub mod decoder;
pub mod indexer;
pub mod mempool;
pub mod node;
mod table;
mod value;

pub use table::{Column, Kind, MalformedRow, Scope, Table, TableRow};
pub(crate) use table::{column_name, tables};
pub use value::{Cell, Row, Value};
