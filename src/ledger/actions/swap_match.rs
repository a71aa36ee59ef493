//! SWAP_MATCH settles a new swap against the oldest one that mirrors it.

use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::storage::registry::indexer::SwapMatch;
use crate::storage::registry::indexer::state::OfferStatus;

pub fn run(cx: &mut Context, action: u64) {
    let taker = cx.state.offer(action).clone();
    let makers = cx.state.offers.index().counter_swaps(&taker);
    let maker = makers
        .map(|maker| cx.state.offer(maker))
        .find(|maker| maker.source_id != taker.source_id && cx.may_trade(&taker, maker));
    let Some(maker) = maker.cloned() else { return };

    cx.begin_generated("SWAP_MATCH", None, Name::default());
    let mut entries = Entries::default();
    cx.deliver(
        &taker,
        &taker.give_remaining,
        maker.get_address(),
        &mut entries,
    );
    cx.deliver(
        &maker,
        &maker.give_remaining,
        taker.get_address(),
        &mut entries,
    );
    cx.book(entries);
    let amount = |ownership: bool, text: &Option<String>| {
        ownership.then(|| "1".into()).or_else(|| text.clone())
    };
    cx.changes.insert(SwapMatch {
        action_index: cx.action,
        give_action_index: maker.action_index,
        give_coin_id: Some(cx.coin().into()),
        give_tick_id: maker.give_tick_id,
        give_amount: amount(maker.gives_ownership, &maker.give_amount),
        get_action_index: action,
        get_coin_id: Some(cx.coin().into()),
        get_tick_id: maker.get_tick_id,
        get_amount: amount(maker.gets_ownership, &maker.get_amount),
        status_id: "valid".into(),
    });
    cx.set_offer_status(action, OfferStatus::Complete);
    cx.set_offer_status(maker.action_index, OfferStatus::Complete);
    cx.end_action();
}
