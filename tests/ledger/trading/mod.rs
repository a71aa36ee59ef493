//! Offers, and the actions that settle and close them.

mod amendment;
mod coinpay;
mod coinpay_expire;
mod desk;
mod dispense;
mod dispenser;
mod dispenser_close;
mod expiry;
mod markets;
mod matching_model;
mod order;
mod order_match;
mod swap;
mod swap_match;
mod sweep;
