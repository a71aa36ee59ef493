//! EVM chains, over JSON-RPC.

mod client;
pub mod dev;
mod reader;
mod search;
mod wire;

pub use client::{EvmError, EvmNode};
pub use reader::{Read, Reader, Span};
pub use search::Searcher;
pub use wire::Header;
