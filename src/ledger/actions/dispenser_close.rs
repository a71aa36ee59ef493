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
    if !dispenser.gives_ownership {
        if dispenser.give_remaining.is_positive() {
            cx.deliver(
                &dispenser,
                &dispenser.give_remaining,
                refund_to,
                &mut entries,
            );
        }
    } else if cx
        .state
        .tokens
        .get(dispenser.give_tick_id)
        .is_some_and(|terms| terms.escrow_action == Some(action))
    {
        // Before a gate, an ownership too went to whoever cancelled.
        let heir = if cx.gates.dispenser_ownership_cancel {
            dispenser.swept_to()
        } else {
            Some(refund_to)
        };
        cx.give_back(
            &dispenser,
            &dispenser.give_remaining,
            heir.filter(|&heir| heir != dispenser.source()),
            &mut entries,
        );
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
