//! COINPAY pays for an order match in the coin, and so releases the seller's tokens.

use super::Request;
use super::order_match::{PENDING, match_row};
use crate::decoder::DecodedOutput;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::verdict::{Halt, require};
use crate::ledger::wire::{self, Layout};
use crate::protocol::Amount;
use crate::storage::registry::indexer::state::{Offer, OfferStatus, UnpaidMatch};
use crate::storage::registry::indexer::{Coinpay, CoinpayStatus};

pub const LAYOUTS: &[Layout] = &[Layout::Fixed("ORDER_MATCH_ACTION_INDEX")];

/// A run that does not pay a waiting match in full leaves no action.
pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let Some((unpaid, output)) = find_payment(cx, request) else {
        cx.drop_action();
        return Ok(());
    };
    let verdict = require(cx.time < unpaid.expiration, "COINPAY obligation expired");
    let row = Coinpay {
        action_index: cx.action,
        obligation_action_index: unpaid.action_index,
        coin_amount: output.amount.clone(),
        txid: request.transaction.hash.clone(),
        vout: output.vout,
        status_id: cx.status(&verdict)?,
        block_index: cx.height,
    };
    cx.changes.insert(row);
    if verdict.is_ok() {
        if let Some(used) = &mut cx.sender.used {
            let used = used.payments.entry(output.address.clone()).or_default();
            *used = used.plus(&unpaid.coin_amount, Amount::COIN_PLACES);
        }
        if let Some(sides) = Sides::of(cx, &unpaid) {
            deliver(cx, &unpaid, &sides);
        }
    }
    cx.end_action();
    Ok(())
}

/// In a BATCH the parts share the first output to each seller.
fn find_payment<'a>(
    cx: &Context,
    request: &Request<'a>,
) -> Option<(UnpaidMatch, &'a DecodedOutput)> {
    let action = wire::leading_action_index(request.fields().get("ORDER_MATCH_ACTION_INDEX")?)?;
    let unpaid = cx.state.unpaid_matches.get(action)?;
    let pays_seller =
        |output: &&DecodedOutput| cx.state.addresses.text(unpaid.payee_id) == Some(&output.address);
    let (output, used) = match &cx.sender.used {
        Some(used) => request
            .transaction
            .outputs
            .iter()
            .find(pays_seller)
            .map(|output| (output, used.payments.get(&output.address)))?,
        None => (request.output.filter(pays_seller)?, None),
    };
    let available = &Amount::loose(Some(&output.amount)) - used.unwrap_or(&Amount::zero());
    (available >= unpaid.coin_amount).then(|| (unpaid.clone(), output))
}

fn deliver(cx: &mut Context, unpaid: &UnpaidMatch, sides: &Sides) {
    let Sides {
        seller,
        buyer,
        token_amount,
    } = sides;
    cx.mention(seller.source(), &[seller.give_tick()]);
    cx.mention(buyer.get_address(), &[]);
    let mut entries = Entries::default();
    match seller.gives_ownership {
        true => cx.deliver_ownership(seller, buyer.get_address()),
        false => entries.release(
            seller.give_tick_id,
            token_amount,
            seller.source(),
            buyer.get_address(),
        ),
    }
    cx.changes.replace(
        Some(match_row(cx, unpaid, "coinpay", PENDING)),
        Some(match_row(cx, unpaid, "coinpay", "valid")),
    );
    if !close(cx, unpaid, seller, "fulfilled", &mut entries) && seller.is_filled() {
        cx.set_offer_status(seller.action_index, OfferStatus::Complete);
    }
    if buyer.is_filled() {
        cx.set_offer_status(buyer.action_index, OfferStatus::Complete);
    }
    cx.book(entries);
}

/// Who is who in a match that waits for the coin.
pub struct Sides {
    pub seller: Offer,
    pub buyer: Offer,
    pub token_amount: Amount,
}

impl Sides {
    /// `None` unless exactly one order gives the coin. A token named like the coin counts as it.
    pub fn of(cx: &Context, unpaid: &UnpaidMatch) -> Option<Self> {
        let [maker, taker] =
            [unpaid.maker, unpaid.taker].map(|order| cx.state.offer(order).clone());
        let gives_coin = |order: &Offer| {
            cx.state
                .ticks
                .text(order.give_tick_id)
                .is_none_or(|tick| tick == cx.coin())
        };
        if cx.gates.coinpay_native_reciprocity && gives_coin(&maker) == gives_coin(&taker) {
            return None;
        }
        Some(match gives_coin(&maker) {
            true => Self {
                seller: taker,
                buyer: maker,
                token_amount: unpaid.give_amount.clone(),
            },
            false => Self {
                seller: maker,
                buyer: taker,
                token_amount: unpaid.get_amount.clone(),
            },
        })
    }
}

/// Ends the wait for a payment. If the seller's order was only waiting for that to close, it does,
/// and the answer is true.
pub fn close(
    cx: &mut Context,
    unpaid: &UnpaidMatch,
    seller: &Offer,
    status: &str,
    entries: &mut Entries,
) -> bool {
    cx.changes.insert(CoinpayStatus {
        action_index: cx.action,
        coinpay_action_index: unpaid.action_index,
        status_id: status.into(),
    });
    cx.state.unpaid_matches.remove(unpaid.action_index);
    for order in [unpaid.maker, unpaid.taker] {
        cx.state
            .offers
            .update(order, |order| order.unpaid_matches -= 1);
    }
    let (closed, refund_to): (_, Option<Name>) = match seller.status {
        _ if seller.unpaid_matches > 1 => return false,
        OfferStatus::Cancelling => (OfferStatus::Cancelled, seller.swept_to()),
        OfferStatus::Expiring => (OfferStatus::Expired, None),
        _ => return false,
    };
    cx.set_offer_status(seller.action_index, closed);
    if !seller.gives_ownership && seller.give_remaining.is_positive() {
        cx.give_back(seller, &seller.give_remaining, refund_to, entries);
    }
    true
}
