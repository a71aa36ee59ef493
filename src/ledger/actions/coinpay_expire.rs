//! COINPAY_EXPIRE gives a seller back the tokens of a match that was not paid in time.

use super::coinpay::{Sides, close};
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::storage::registry::indexer::state::OfferStatus;
use crate::storage::registry::indexer::{CoinpayExpire, OrderStatus};

/// The tokens go to the seller's balance, so neither order gets the amount back to trade.
pub fn expire_overdue(cx: &mut Context) {
    for action in cx.state.unpaid_matches.index().due_before(cx.time) {
        let Some(unpaid) = cx.state.unpaid_matches.get(action).cloned() else {
            continue;
        };
        let Some(Sides {
            seller,
            token_amount,
            ..
        }) = Sides::of(cx, &unpaid)
        else {
            continue;
        };
        cx.begin_generated("COINPAY_EXPIRE", None, Name::default());
        cx.mention(seller.source(), &[seller.give_tick()]);
        let amount = if cx.gates.coinpay_expire_token_amount {
            &token_amount
        } else {
            &unpaid.coin_amount
        };
        let swept_to = seller
            .swept_to()
            .filter(|_| seller.status == OfferStatus::Cancelling);
        let mut entries = Entries::default();
        cx.give_back(&seller, amount, swept_to, &mut entries);

        let (action_index, status_id) = (cx.action, cx.valid());
        cx.changes.insert(CoinpayExpire {
            action_index,
            obligation_action_index: action,
            status_id,
        });
        cx.changes.insert(OrderStatus {
            action_index,
            order_action_index: action,
            status_id: "expired".into(),
        });
        close(cx, &unpaid, &seller, "expired", &mut entries);
        cx.book(entries);
        cx.end_action();
    }
}
