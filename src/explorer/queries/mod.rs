//! A function for each route, from a reading and a request to the reply.

pub mod action;
pub mod blocks;
pub mod file;
pub mod holdings;
pub mod hub;
mod item_lists;
pub mod lists;
pub mod markets;
pub mod mempool;
pub mod node;
pub mod offers;
pub mod proof;
pub mod search;
mod staking;
pub mod summaries;
pub mod token;

use super::cells::parse_index;
use super::paging::{Order, Paging, Query};
use super::{Failure, Outcome};
use crate::limits::explorer::PAGE_ROWS;

impl Query {
    fn newest_first(&self) -> Outcome<Paging> {
        self.paging(PAGE_ROWS, Order::Descending)
    }

    /// The `{type}` that follows `{query}`, in lower case.
    fn kind(&self) -> String {
        (self.segments.get(1)).map_or_else(String::new, |kind| kind.to_ascii_lowercase())
    }

    fn action_index(&self) -> Outcome<u64> {
        let invalid = Failure::Invalid("INVALID_ACTION_INDEX", "Invalid action_index");
        parse_index(&self.segments[0]).ok_or(invalid)
    }
}

fn height(text: &str) -> Outcome<u64> {
    parse_index(text).ok_or(Failure::Invalid("INVALID_HEIGHT", "Invalid height"))
}
