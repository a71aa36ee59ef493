//! Raw parameterized SQL, the same on SQLite and MariaDB.

mod bulk;
mod connection;
mod dialect;

pub(super) use bulk::{Tuples, write_changes};
pub use connection::Connection;
pub use dialect::Dialect;
