//! The actions that make, move, govern and describe tokens.

mod address;
mod airdrop;
mod batch;
mod broadcast;
mod callback;
mod destroy;
mod dividend;
mod fees;
mod file;
mod genesis;
mod halts;
mod issue;
mod large_inputs;
mod link;
mod list;
mod message;
mod mint;
mod own_verdicts;
mod parsing;
mod send;
mod sleep;
mod support;
