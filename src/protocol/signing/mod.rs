//! What validators sign, and how many of them must.

mod keys;
mod quorum;
mod rounds;

pub use keys::{Signature, Signer, is_hex};
pub use quorum::{Needed, Tally, Validator, ValidatorSet, count_quorum};
pub use rounds::{PairPrice, Round, is_decimal, is_pair};

use crate::chain::{ChainId, Coin, Network};
use crate::ledger::rules::Rules;

/// The rules for one signed item. The default has no gate on, as on a hub that knows no network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SigningRules {
    pub has_header: bool,
    /// A quorum is of stake, and not of keys.
    pub is_weighted: bool,
    /// A forged signature in a price round does not use up its key.
    pub verifies_first: bool,
    pub signs_retractions: bool,
    pub signs_payout_legs: bool,
}

impl SigningRules {
    /// On every chain they go by the Bitcoin height that the item names.
    pub fn at(network: Network, btc_height: u64) -> Self {
        let gates = Rules::of(ChainId::new(Coin::Btc, network)).gates_at(btc_height);
        Self {
            has_header: gates.equivocation_header,
            is_weighted: gates.weighted_quorum,
            verifies_first: gates.verify_before_counting,
            signs_retractions: gates.signed_retractions,
            signs_payout_legs: gates.signed_payout_legs,
        }
    }

    /// The text that is signed for a payload.
    pub fn text(self, tag: &str, round: &str, view: i64, payload: String) -> String {
        match self.has_header {
            true => format!("EQUIV|{tag}|{round}|{view}||{payload}"),
            false => payload,
        }
    }

    /// For anything but a price round.
    pub fn tally(self, text: &str, signatures: &[Signature], set: &ValidatorSet) -> Tally {
        set.judge(set.verify(text, signatures, true), self.is_weighted)
    }

    pub fn tally_round(self, round: &Round, signatures: &[Signature], set: &ValidatorSet) -> Tally {
        let verified = set.verify(&round.text(self), signatures, self.verifies_first);
        set.judge(verified, self.is_weighted)
    }
}
