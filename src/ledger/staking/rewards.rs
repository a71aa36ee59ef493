//! What validators earn, for signing a round of prices or publishing an anchor. COLLECT pays it out.

use crate::chain::Coin;
use crate::ledger::attested::ANCHOR_REWARD;
use crate::ledger::context::Context;
use crate::ledger::hub::{Anchor, Attestation};
use crate::ledger::verdict::Check;
use crate::protocol::Amount;
use crate::protocol::signing::{Signature, SigningRules, is_hex};
use crate::storage::registry::indexer::staking::{
    DisplacedReward, Reward, RewardRound, Share, Shares,
};

/// What a round or an anchor earns: 10 XCHAIN, in hundred-millionths.
const REWARD_UNITS: u64 = 1_000_000_000;
const ORACLE_ROUND: &str = "oracle_round";
const MAX_TYPE_LENGTH: usize = 20;
const TXID_DIGITS: usize = 64;

/// The rewards of one round, while they are being changed.
struct Payout {
    row: RewardRound,
    shares: Vec<Share>,
}

impl Payout {
    fn of(cx: &Context, reward_type: &str, round: u64) -> Self {
        let stored = cx
            .state
            .reward_rounds
            .get(RewardRound::key_for(reward_type, round));
        let row = stored.cloned().unwrap_or_else(|| RewardRound {
            reward_type: reward_type.into(),
            round,
            ..RewardRound::default()
        });
        Self {
            shares: row.shares.to_vec(),
            row,
        }
    }

    /// Takes the place of what the same source and key earned in this round before.
    fn pay(&mut self, cx: &mut Context, pubkey: &str, mut share: Share) {
        let Some(grant) = cx.state.earning_grant(pubkey, share.earned_height) else {
            return;
        };
        share.grant = grant.action_index;
        let is_same = |old: &Share| {
            let old = cx.state.grant(old.grant);
            old.source_id == grant.source_id && old.pubkey == pubkey
        };
        let old = (self.shares.iter().position(is_same)).map(|at| self.shares.remove(at));
        share.id = old.map_or_else(|| cx.state.next_id(|it| &mut it.rewards), |old| old.id);
        self.replace(cx, old, Some(share));
        self.shares.push(share);
    }

    /// An anchor is paid to the publisher with the lowest key alone.
    fn displace_all_but_lowest(&mut self, cx: &mut Context) {
        let lowest = self.lowest_key(cx);
        let wins = |share: &Share| Some(&cx.state.grant(share.grant).pubkey) == lowest.as_ref();
        let losers: Vec<Share>;
        (self.shares, losers) = self.shares.iter().copied().partition(wins);
        for share in losers {
            let reward = self.reward(cx, share);
            let row = DisplacedReward {
                id: cx.state.next_id(|it| &mut it.displaced_rewards),
                reward_type: reward.reward_type,
                round_reference: reward.round_reference,
                source_id: reward.source_id,
                signing_pubkey_id: reward.signing_pubkey_id,
                amount: reward.amount,
                reward_block_index: reward.block_index,
                reward_derive_block_index: reward.derive_block_index,
                block_index: cx.height,
            };
            cx.changes.insert(row);
            self.replace(cx, Some(share), None);
        }
    }

    fn lowest_key(&self, cx: &Context) -> Option<String> {
        let keys = self
            .shares
            .iter()
            .map(|it| &cx.state.grant(it.grant).pubkey);
        keys.min().cloned()
    }

    fn replace(&self, cx: &mut Context, old: Option<Share>, new: Option<Share>) {
        let source = |cx: &Context, share: Share| cx.state.grant(share.grant).source_id;
        old.inspect(|&old| cx.state.add_unclaimed(source(cx, old), &-&old.amount()));
        new.inspect(|&new| cx.state.add_unclaimed(source(cx, new), &new.amount()));
        let [old, new] = [old, new].map(|share| share.map(|it| self.reward(cx, it)));
        cx.changes.replace(old, new);
    }

    fn reward(&self, cx: &Context, share: Share) -> Reward {
        let grant = cx.state.grant(share.grant);
        Reward {
            id: share.id,
            source_id: grant.source_id,
            signing_pubkey_id: grant.pubkey.clone(),
            reward_type: self.row.reward_type.clone(),
            round_reference: self.row.round,
            amount: match share.derived_height {
                Some(_) => ANCHOR_REWARD.into(),
                None => share.amount().to_string(),
            },
            block_index: share.earned_height,
            derive_block_index: share.derived_height,
        }
    }

    fn save(mut self, cx: &mut Context) {
        let Some(first) = self.shares.first() else {
            return;
        };
        if self.row.first_reward == 0 {
            self.row.first_reward = first.id;
        }
        self.row.shares = Shares::new(&self.shares);
        cx.state.reward_rounds.set(self.row);
    }
}

impl Share {
    fn amount(self) -> Amount {
        Amount::from_units(self.units)
    }

    /// Its id and grant are filled in when it is paid.
    fn new(units: u64, earned_height: u64, derived_height: Option<u64>) -> Self {
        Self {
            id: 0,
            grant: 0,
            units,
            earned_height,
            derived_height,
        }
    }
}

/// The signers share the reward equally, rounded down.
pub fn reward_round(cx: &mut Context, round: u64, signers: &[Signature]) {
    let mut payout = Payout::of(cx, ORACLE_ROUND, round);
    for signer in signers {
        let share = Share::new(REWARD_UNITS / signers.len() as u64, cx.height, None);
        payout.pay(cx, &signer.pubkey, share);
    }
    payout.save(cx);
}

/// An attestation that fails now would always fail, so none is kept.
pub fn reward_anchors(cx: &mut Context, mut attestations: Vec<Attestation>) -> Check {
    if cx.rules.chain.coin != Coin::Btc {
        return Ok(());
    }
    let round =
        |it: &Attestation| RewardRound::key_for(&it.anchor.reward_type, it.anchor.round_reference);
    for attestation in &mut attestations {
        attestation.anchor.publisher.make_ascii_lowercase();
    }
    attestations.sort_by_cached_key(|it| {
        (
            round(it),
            it.anchor.publisher.clone(),
            it.anchor.snapshot_block,
        )
    });
    for group in attestations.chunk_by(|a, b| round(a) == round(b)) {
        let Anchor {
            reward_type,
            round_reference,
            ..
        } = &group[0].anchor;
        let mut payout = Payout::of(cx, reward_type, *round_reference);
        let winner = payout.lowest_key(cx);
        for attestation in group {
            let anchor = &attestation.anchor;
            let could_win = winner.as_ref().is_none_or(|key| anchor.publisher < *key);
            if could_win && is_earned(cx, attestation)? {
                let share = Share::new(REWARD_UNITS, anchor.snapshot_block, Some(cx.height));
                payout.pay(cx, &anchor.publisher, share);
            }
        }
        if payout.lowest_key(cx) != winner {
            payout.displace_all_but_lowest(cx);
            payout.save(cx);
        }
    }
    Ok(())
}

fn is_earned(cx: &mut Context, attestation: &Attestation) -> Check<bool> {
    let (anchor, network) = (&attestation.anchor, cx.rules.chain.network);
    let is_derived = cx.rules.gates_at(anchor.snapshot_block).derived_rewards;
    let fits = anchor.reward_type.len() <= MAX_TYPE_LENGTH && anchor.reward_type.is_ascii();
    let Some(text) = anchor.signed_text(network).filter(|_| is_derived && fits) else {
        return Ok(false);
    };
    let rules = SigningRules::at(network, anchor.snapshot_block);
    let set = cx.validators("oracle_publish", anchor.snapshot_block, rules.is_weighted);
    let signatures = Signature::list(&attestation.publisher_attestations);
    let txid = anchor.doge_anchor_txid.as_deref();
    Ok(set.contains(&anchor.publisher)
        && txid.is_some_and(|txid| is_hex(txid, TXID_DIGITS))
        && rules.tally(&text, &signatures, &set).is_met
        && cx.hub.is_mined(anchor)?)
}
