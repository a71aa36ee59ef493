//! The rules that read the hub or make validators, against a hub in memory.

mod anchors;
mod coin_fees;
mod delegation;
mod dispensers;
mod model;
mod net;
mod prices;
mod rewards;
mod settlement;
mod signing;
mod staking;
