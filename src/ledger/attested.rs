//! The texts that validators sign for the hub's rows.

use super::hub::{Anchor, Leg, Match};
use crate::chain::Network;
use crate::protocol::signing::SigningRules;

/// What an anchor earns its publisher, as it is signed and stored.
pub(super) const ANCHOR_REWARD: &str = "10.00000000";

impl Match {
    pub fn signed_text(&self, rules: SigningRules) -> String {
        let terms = |leg: &Leg| {
            let tick = leg.tick.as_deref().unwrap_or_default();
            format!(
                "{}|{}|{tick}|{}|{}|{}",
                leg.chain, leg.action_index, leg.amount, leg.ownership, leg.payout_addr
            )
        };
        let fill = |leg: &Leg| match leg.kind.as_str() {
            "" => format!("swap|{}", leg.filled_before),
            kind => format!("{kind}|{}", leg.filled_before),
        };
        let mut fields = vec![
            "XMATCH".into(),
            self.match_id.clone(),
            self.snapshot_block.to_string(),
            terms(&self.a),
            terms(&self.b),
            self.effective_time.to_string(),
            self.network.clone(),
            fill(&self.a),
            fill(&self.b),
        ];
        if rules.signs_payout_legs {
            let legs = [&self.a, &self.b];
            fields.extend(legs.map(|leg| leg.payout_legs.clone().unwrap_or_default()));
        }
        let payload = fields.join("|");
        rules.text("XDEX", &self.match_id, self.finalizing_view, payload)
    }
}

impl Anchor {
    /// `None` unless the reward is an anchor's.
    pub fn signed_text(&self, network: Network) -> Option<String> {
        let subject = self.reward_type.strip_prefix("anchor_")?;
        let place = format!("{}|{}", self.round_reference, self.snapshot_block);
        let publisher = self.publisher.to_lowercase();
        let payload = format!("XANCPUB|anchor_{subject}|{place}|{publisher}|{ANCHOR_REWARD}");
        let round = format!("XANCPUB|{subject}|{network}|{place}");
        let rules = SigningRules::at(network, self.snapshot_block);
        Some(rules.text("XCHECKPOINT", &round, 0, payload))
    }
}
