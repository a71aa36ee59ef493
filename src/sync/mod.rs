//! The sync protocol: committed blocks and reorgs as subscribers see them.

mod feed;
mod frames;

pub use feed::{Closing, Delivery, Feed, Subscription};
pub use frames::Topic;
