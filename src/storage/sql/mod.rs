//! Raw parameterized SQL, the same on SQLite and MariaDB.

mod bulk;
mod connection;
mod dialect;

pub use bulk::{Tuples, rows_by_key, write_changes};
pub use connection::Connection;
pub use dialect::Dialect;
