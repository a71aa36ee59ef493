//! The actions that need a federation: staking, prices, fees in the coin and cross-chain offers.

use super::Federation;
use super::compose::Composer;
use crate::chain::{ChainParams, Coin};
use crate::ledger::fees::GAS_TICK;
use crate::ledger::rules::stake_delay;
use crate::protocol::Amount;
use crate::protocol::signing::Signer;
use crate::storage::registry::indexer::state::GrantKind;

const CHARGED: [&str; 8] = [
    "AIRDROP",
    "CALLBACK",
    "DISPENSER",
    "DIVIDEND",
    "ISSUE",
    "ORDER",
    "SWAP",
    "SWEEP",
];
const BLOCKS_PER_ROUND: u64 = 5;
/// So few that no other account ever becomes a validator.
const MAX_SMALL_STAKES: usize = 4;

impl Composer<'_> {
    /// What the validators, who are the first accounts, send at the start of a Bitcoin block.
    pub(super) fn duty(&mut self, federation: &Federation, position: usize) -> Option<String> {
        let state = self.state;
        let stakes = federation
            .keys()
            .map(|key| (state.unended(&key, GrantKind::Stake, 0).next(), key));
        let mut unstaked = stakes
            .iter()
            .enumerate()
            .filter(|(_, (stake, _))| stake.is_none());
        if let Some((account, (_, key))) = unstaked.nth(position) {
            self.account = account;
            let amount = Federation::STAKE;
            return Some(format!(
                "BATCH|0|MINT|0|{GAS_TICK}|{amount};STAKE|1|{amount}|{key}"
            ));
        }
        // The hub judges a round by the validators of some blocks before it.
        let since = self.height.saturating_sub(stake_delay(Coin::Btc));
        let are_known = stakes
            .iter()
            .all(|(stake, _)| stake.is_some_and(|it| it.start_height <= since));
        // Dated after its block, the round changes none that has been decided.
        (are_known && position == 0 && self.is_round_due())
            .then(|| federation.round(self.height, self.time + 1, self.height - 1))
    }

    fn is_round_due(&self) -> bool {
        self.height.is_multiple_of(BLOCKS_PER_ROUND) || !self.has_prices()
    }

    pub(super) fn federated(&mut self, federation: &Federation) -> Option<String> {
        let (coin, expiration) = (self.coin, self.expiration());
        let own = self.rules.chain.coin;
        match self.rng.u8(..8) {
            0 => Some(format!(
                "PRICE|1|{coin}|{}|USD|{}.50|0.01",
                self.tick(),
                self.rng.u8(..)
            )),
            1 if self.has_prices() => {
                let dollars = Amount::loose(Some(Federation::price_of(own))).over(&4.into(), 2);
                let tick = self.tick();
                Some(format!(
                    "DISPENSER|0|{coin}|{tick}|5||20|{coin}||0.25||USD|{dollars}||{expiration}"
                ))
            }
            // Any two of one kind on each other's chains are a match.
            2 | 3 => {
                let other = self.rng.choice(Vec::from_iter(
                    Coin::ALL.into_iter().filter(|it| *it != own),
                ))?;
                let (kind, payee) = (
                    ["ORDER", "SWAP"][self.rng.usize(..2)],
                    &self.accounts[self.account],
                );
                Some(format!(
                    "{kind}|0|{coin}|GOLD|10||{other}|GOLD|10||{payee}|{expiration}"
                ))
            }
            4 | 5 if own == Coin::Btc => Some(self.change_stake(federation)),
            6 if own == Coin::Btc => Some(self.delegate()),
            7 if own == Coin::Btc => Some(self.collect()),
            _ => None,
        }
    }

    fn change_stake(&mut self, federation: &Federation) -> String {
        let (keys, stakes) = (
            federation.keys(),
            self.state.stakes_of(self.source_id(), self.height),
        );
        let small = Vec::from_iter(stakes.filter(|stake| !keys.contains(&stake.pubkey)));
        let (has_room, amount) = (small.len() < MAX_SMALL_STAKES, self.rng.u8(1..20));
        match (self.rng.choice(small), self.rng.u8(..4)) {
            (Some(stake), 0) if has_room => format!("STAKE|2|{amount}|{}", stake.pubkey),
            (Some(stake), 1) => format!("UNSTAKE|0|{}|0.5", stake.pubkey),
            (Some(stake), choice) if choice == 2 || !has_room => {
                format!("UNSTAKE|0|{}", stake.pubkey)
            }
            _ => format!("STAKE|1|{amount}|{:064x}", self.rng.u128(..)),
        }
    }

    /// Each account has one spare key, which it gives and takes back in turn.
    fn delegate(&mut self) -> String {
        let spare = Signer::from_seed([!(self.account as u8); 32]).pubkey();
        let mut held = self
            .state
            .unended(&spare, GrantKind::Delegation, self.height);
        format!(
            "DELEGATE|{}|{spare}",
            if held.next().is_some() { 2 } else { 0 }
        )
    }

    fn collect(&mut self) -> String {
        let pool = &self.rules.reward_address;
        let ids = self
            .state
            .addresses
            .find(pool)
            .zip(self.state.ticks.find(GAS_TICK));
        if ids.is_none_or(|(pool, gas)| self.state.balance(pool, gas) < 1_000.into()) {
            return format!("MINT|0|{GAS_TICK}|10000|{pool}");
        }
        self.account %= 3;
        ["COLLECT|0", "COLLECT|0|1"][self.rng.usize(..2)].into()
    }

    /// The other chains are taken to start after Bitcoin's first round.
    fn has_prices(&self) -> bool {
        self.rules.chain.coin != Coin::Btc || self.state.reward_rounds.count() > 0
    }

    /// A dollar's worth, which covers any one action. Bitcoin's accounts mostly pay from balances,
    /// and always beside a round, which would price the fee only once its block had been decided.
    pub(super) fn pay_fee(&mut self, data: &str) {
        let chain = self.rules.chain;
        let is_charged = data
            .split('|')
            .next()
            .is_some_and(|name| CHARGED.contains(&name));
        if is_charged
            && self.has_prices()
            && (chain.coin != Coin::Btc || (!self.is_round_due() && self.rng.u8(..4) == 0))
        {
            let price = Amount::loose(Some(Federation::price_of(chain.coin)));
            let satoshis = super::satoshis_per_coin().over(&price, 0).to_whole();
            let address = ChainParams::of(chain).fee_address.clone();
            self.payments
                .extend(satoshis.map(|satoshis| (address, satoshis)));
        }
    }
}
