//! Tokens: their terms, their supply, and the `tokens` rows that show both.

use std::collections::BTreeSet;

use super::State;
use super::balances::paired_with;
use super::tracked::{Index, entities, toggle};
use crate::protocol::Amount;
use crate::storage::changes::Changes;
use crate::storage::registry::indexer::Token;
use crate::storage::registry::indexer::state::{Terms, Totals};

entities! {
    Terms: u64 = |row| row.tick_id;
    Totals: u64 = |row| row.tick_id;
}

/// In the order in which ISSUE checks them, which is also that of their stored bits.
#[derive(Clone, Copy)]
pub enum Lock {
    MaxSupply,
    Mint,
    MintSupply,
    MaxMint,
    Description,
    Sleep,
    Callback,
}

impl Terms {
    /// `None` if the lock was never sent.
    pub fn lock(&self, lock: Lock) -> Option<bool> {
        let bit = 1 << lock as u8;
        (self.locks_sent & bit != 0).then_some(self.locks_set & bit != 0)
    }

    pub fn is_locked(&self, lock: Lock) -> bool {
        self.lock(lock) == Some(true)
    }

    /// A lock that is set stays set.
    pub fn send_lock(&mut self, lock: Lock, set: bool) {
        self.locks_sent |= 1 << lock as u8;
        self.locks_set |= u8::from(set) << lock as u8;
    }
}

impl Totals {
    pub fn supply(&self, decimals: u8) -> Amount {
        self.credits_less_debits.plus(&self.escrows, decimals)
    }
}

#[derive(Default)]
pub struct Owners(BTreeSet<(u64, u64)>);

impl Index<Terms> for Owners {
    fn set(&mut self, row: &Terms, present: bool) {
        if row.escrow_action.is_none() {
            toggle(&mut self.0, (row.owner_id, row.tick_id), present);
        }
    }
}

impl State {
    pub fn supply(&self, tick: u64) -> Amount {
        let both = self.tokens.get(tick).zip(self.totals.get(tick));
        both.map(|(terms, totals)| totals.supply(terms.decimals))
            .unwrap_or_default()
    }

    /// The tokens that an address owns and has not put up for sale.
    pub fn owned_by(&self, address: u64) -> impl Iterator<Item = u64> {
        paired_with(&self.tokens.index().0, address)
    }

    pub(super) fn flush_token_rows(&self, changes: &mut Changes) {
        for &tick in BTreeSet::from_iter(self.tokens.touched().chain(self.totals.touched())) {
            let before = self.tokens.before_block(tick);
            changes.replace(
                before.map(|terms| token_row(terms, self.totals.before_block(tick))),
                self.tokens
                    .get(tick)
                    .map(|terms| token_row(terms, self.totals.get(tick))),
            );
        }
    }
}

fn token_row(terms: &Terms, totals: Option<&Totals>) -> Token {
    let padded =
        |text: &Option<String>| Some(Amount::loose(text.as_deref()).to_fixed(terms.decimals));
    let height = |text: &Option<String>| {
        Amount::loose(text.as_deref())
            .round(0)
            .to_whole()
            .or(Some(0))
    };
    Token {
        id: terms.token_id,
        tick_id: terms.tick_id,
        action_index: Some(terms.first_action),
        last_action_index: Some(terms.last_action),
        supply: totals
            .map(|totals| totals.supply(terms.decimals))
            .unwrap_or_default()
            .to_string(),
        max_supply: padded(&terms.max_supply),
        max_mint: padded(&terms.max_mint),
        decimals: terms.decimals,
        description: terms.description.clone(),
        lock_max_supply: terms.is_locked(Lock::MaxSupply),
        lock_mint: terms.is_locked(Lock::Mint),
        lock_mint_supply: terms.is_locked(Lock::MintSupply),
        lock_max_mint: terms.is_locked(Lock::MaxMint),
        lock_description: terms.is_locked(Lock::Description),
        lock_sleep: terms.is_locked(Lock::Sleep),
        lock_callback: terms.is_locked(Lock::Callback),
        callback_block: height(&terms.callback_block),
        callback_tick_id: Some(terms.callback_tick_id).filter(|&id| id != 0),
        callback_amount: terms.callback_amount.clone().or_else(|| Some("0".into())),
        allow_list: terms.allow_list,
        block_list: terms.block_list,
        mint_address_max: padded(&terms.mint_address_max),
        mint_start_block: height(&terms.mint_start_block),
        mint_stop_block: height(&terms.mint_stop_block),
        owner_id: Some(terms.owner_id),
        escrow_action_index: terms.escrow_action,
        coin_price: "0".into(),
        coin_floor: "0".into(),
    }
}
