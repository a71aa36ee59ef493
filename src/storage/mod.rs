//! Tables, the changes that a block makes to them, and the SQL stores that keep them.
//!
//! `registry`, `changes` and `live` are plain data, which the pure core uses too.

pub mod changes;
pub mod live;
pub mod registry;
