//! The sync server, as its clients see it. With the `conformance` feature, on MariaDB too, and
//! against the recorded exchange.

#[path = "../support/mod.rs"]
pub mod support;

mod catch_up;
mod feed;
mod limits;
#[cfg(feature = "conformance")]
mod recorded;
mod replica;
mod routes;
mod server;
mod streams;
