//! DISPENSER_CLOSE ends a dispenser that is empty, has sold enough, or was cancelled a while ago.

use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::storage::registry::indexer::DispenserClose;
use crate::storage::registry::indexer::state::OfferStatus;

/// Time for payments that were already on their way.
const CLOSE_DELAY_SECONDS: u64 = 3_600;

pub fn close_cancelled(cx: &mut Context) {
    let cancelled = &cx.state.offers.index().cancelling_since;
    for action in cancelled.due_before(cx.time.saturating_sub(CLOSE_DELAY_SECONDS)) {
        close(cx, action, OfferStatus::Cancelled);
    }
}

/// What is left goes where a SWEEP said, or else to whoever cancelled, or else to the source.
pub fn close(cx: &mut Context, action: u64, status: OfferStatus) {
    let dispenser = cx.state.offer(action).clone();
    cx.begin_generated("DISPENSER_CLOSE", cx.sender.tx_index, Name::default());
    let canceller = Name::stored(dispenser.cancelled_by_id)
        .column()
        .map(Name::stored);
    let refund_to = dispenser
        .swept_to()
        .or(canceller)
        .unwrap_or(dispenser.source());
    let mut entries = Entries::default();
    if cx.has_stock(&dispenser) {
        // Before a gate, an ownership too went to whoever cancelled.
        let heir = match dispenser.gives_ownership && cx.gates.dispenser_ownership_cancel {
            true => dispenser.swept_to().unwrap_or(dispenser.source()),
            false => refund_to,
        };
        let left = &dispenser.give_remaining;
        match heir == dispenser.source() {
            true => cx.give_back(&dispenser, left, None, &mut entries),
            false => cx.deliver(&dispenser, left, heir, &mut entries),
        }
    }
    cx.mention(dispenser.get_address(), &[dispenser.give_tick()]);
    cx.mention(refund_to, &[]);
    let row = DispenserClose {
        action_index: cx.action,
        dispenser_action_index: action,
        status_id: cx.valid(),
    };
    cx.changes.insert(row);
    cx.set_offer_status(action, status);
    cx.book(entries);
    cx.end_action();
}
