//! The sync protocol: committed blocks and reorgs as subscribers see them.

mod feed;
mod frames;
pub mod server;

pub use feed::Feed;
pub use frames::{Topic, Variant};
pub use server::{Closing, Delivery, Header, Roots, Service, StoredRow, Subscription, WireBlock};
