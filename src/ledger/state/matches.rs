//! Cross-chain matches that wait, in the order in which they are settled.

use std::collections::BTreeSet;

use super::tracked::{Index, entities, toggle};
use crate::storage::registry::indexer::hub::{
    DispenserPrice, ForeignOffer, PendingMatch, SettledMatch,
};
use crate::storage::registry::indexer::state::Standing;

entities! {
    PendingMatch: String = |row| row.match_key.clone();
    SettledMatch: String = |row| row.match_key.clone();
    ForeignOffer: u64 = |row| row.action_index;
    DispenserPrice: u64 = |row| row.action_index;
}

/// By snapshot block and key.
#[derive(Default)]
pub struct MatchQueue {
    pub all: BTreeSet<(u64, String)>,
    pub signed: BTreeSet<(u64, String)>,
}

impl Index<PendingMatch> for MatchQueue {
    fn set(&mut self, row: &PendingMatch, present: bool) {
        let place = (row.snapshot_block, row.match_key.clone());
        if row.standing == Standing::Signed {
            toggle(&mut self.signed, place.clone(), present);
        }
        toggle(&mut self.all, place, present);
    }
}
