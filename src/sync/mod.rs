//! The sync protocol: serving a database, following one, and checking hashes against witnesses.

mod attested;
pub mod client;
mod feed;
pub mod follow;
mod frames;
pub mod replica;
pub mod server;
pub mod witnesses;

pub use attested::Attested;
pub use feed::{Feed, Pulse};
pub use frames::{Topic, Variant};
pub use server::{Closing, Delivery, Header, Roots, Service, StoredRow, Subscription, WireBlock};
