//! The ledger's rules, run in memory.

mod commitment;
mod hub;
mod manual;
mod memory;
mod property;
mod story;
mod tokens;
mod trading;
