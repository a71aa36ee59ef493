//! DISPENSE serves a payment, in the coin or by a SEND, from each dispenser at the paid address.

use super::{Request, dispenser_close};
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::lists::Access;
use crate::ledger::pricing::fiat::{self, Quote};
use crate::ledger::verdict::{Check, Halt, require, require_field};
use crate::ledger::wire::Layout;
use crate::protocol::{Amount, collation, js};
use crate::storage::registry::indexer::Dispense;
use crate::storage::registry::indexer::state::{Offer, OfferStatus, Pricing};

pub const LAYOUTS: &[Layout] = &[Layout::Fixed("")];

const MAX_DISPENSES: u64 = 1_000;
/// An edit of a dispenser's lists waits this long, so that it cannot catch out a buyer.
pub const LIST_DELAY_SECONDS: u64 = 3_600;
const FULL: u8 = Amount::FULL_PLACES;

pub struct Payment {
    to: u64,
    /// 0 for the coin.
    tick: u64,
    amount: String,
}

/// A payment in the coin that meets no dispenser leaves no action.
pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    cx.drop_action();
    let is_our_coin = cx
        .sender
        .coin
        .as_deref()
        .is_some_and(|coin| coin.eq_ignore_ascii_case(cx.coin()));
    let Some(output) = request.output.filter(|_| is_our_coin) else {
        return Ok(());
    };
    let payment = Payment {
        to: cx.address(Some(&output.address)).id,
        tick: 0,
        amount: output.amount.clone(),
    };
    let used = cx
        .sender
        .used
        .as_ref()
        .and_then(|used| used.payments.get(&output.address))
        .cloned();
    let begin = |cx: &mut Context| cx.begin_action("DISPENSE", request.version);
    let is_met = triggered(cx, &payment).next().is_some();
    let last_action = cx.tip.last_action;
    let used = serve(cx, &payment, cx.source(), used.unwrap_or_default(), begin)?;
    // A dispenser without a source serves nobody, but the action stays.
    if is_met && cx.tip.last_action == last_action {
        begin(cx);
    }
    if let Some(batch) = &mut cx.sender.used {
        batch.payments.insert(output.address.clone(), used);
    }
    Ok(())
}

/// The payment that a SEND's leg makes, if a dispenser takes it. Amounts are compared as text here.
pub fn token_payment(cx: &Context, to: u64, tick: u64, amount: Option<&str>) -> Option<Payment> {
    let amount = amount?;
    let is_enough = |price: &str| collation::general_ci_cmp(amount, price).is_ge();
    let mut dispensers = cx
        .state
        .offers
        .index()
        .selling_at
        .of(to)
        .map(|action| cx.state.offer(action));
    let takes_it = dispensers.any(|dispenser| {
        dispenser.get_tick_id == tick && dispenser.get_amount.as_deref().is_some_and(is_enough)
    });
    takes_it.then(|| Payment {
        to,
        tick,
        amount: amount.into(),
    })
}

pub fn buy_with_tokens(cx: &mut Context, payment: &Payment) -> Result<(), Halt> {
    let (buyer, tx_index) = (Name::stored(cx.source().id), cx.sender.tx_index);
    serve(cx, payment, buyer, Amount::zero(), |cx| {
        cx.begin_generated("DISPENSE", tx_index, buyer)
    })
    .map(drop)
}

/// Gives how much of the payment has then been used.
fn serve(
    cx: &mut Context,
    payment: &Payment,
    buyer: Name,
    mut used: Amount,
    begin: impl Fn(&mut Context),
) -> Result<Amount, Halt> {
    let paid = Amount::loose(Some(&payment.amount));
    // Before this gate, each dispenser saw the whole payment.
    let is_shared = cx.gates.batch_issuance_limits;
    let dispensers = triggered(cx, payment).filter(|dispenser| dispenser.source_id != 0);
    for dispenser in Vec::from_iter(dispensers.cloned()) {
        begin(cx);
        let available = if is_shared {
            paid.minus(&used, Amount::COIN_PLACES)
        } else {
            paid.clone()
        };
        let sale = affordable_units(cx, &dispenser, &available);
        let given = sale.as_ref().map_or(Amount::zero(), |sale| {
            sale.units.times(&dispenser.amounts().0, FULL)
        });
        let verdict =
            sale.and_then(|sale| check(cx, &dispenser, buyer, &sale.units).map(|()| sale));

        let mut charged = payment.amount.clone();
        if let Some(Quote { units, unit_price }) = verdict
            .as_ref()
            .ok()
            .filter(|sale| is_shared && sale.units.is_positive())
        {
            let cost = units.times(unit_price, Amount::COIN_PLACES).min(available);
            charged = cost.to_fixed(Amount::COIN_PLACES);
            used += &cost;
        }
        let row = Dispense {
            action_index: cx.action,
            dispenser_action_index: Some(dispenser.action_index),
            give_coin_id: Some(cx.coin().into()),
            give_tick_id: dispenser.give_tick().column(),
            give_amount: Some(given.to_string()),
            get_coin_id: Some(cx.coin().into()),
            get_tick_id: dispenser.get_tick().column(),
            get_amount: Some(charged),
            destination_id: buyer.column(),
            status_id: cx.status(&verdict)?,
        };
        cx.changes.insert(row);
        cx.mention(buyer, &[dispenser.give_tick()]);
        cx.mention(dispenser.get_address(), &[dispenser.get_tick()]);
        match verdict {
            Ok(_) => hand_out(cx, &dispenser, buyer, &given),
            Err(_) => cx.end_action(),
        }
    }
    Ok(used)
}

/// Before a gate, a dispenser stopped selling once cancelled, and the coin bought from any.
fn triggered<'a>(cx: &'a Context, payment: &'a Payment) -> impl Iterator<Item = &'a Offer> {
    let paid = Amount::loose(Some(&payment.amount));
    let is_strict = cx.gates.dispense_while_cancelling;
    let is_triggered = move |dispenser: &&Offer| {
        (is_strict || dispenser.status == OfferStatus::Open)
            && (dispenser.get_tick_id == payment.tick || (!is_strict && payment.tick == 0))
            && (dispenser.pricing != Pricing::Fixed || paid >= dispenser.amounts().1)
    };
    let dispensers = cx
        .state
        .offers
        .index()
        .selling_at
        .of(payment.to)
        .map(|action| cx.state.offer(action));
    dispensers.filter(is_triggered)
}

/// As many as the payment covers and the stock allows. No change is given.
fn affordable_units(cx: &mut Context, dispenser: &Offer, available: &Amount) -> Check<Quote> {
    let (unit, unit_price) = dispenser.amounts();
    let quote = if dispenser.pricing == Pricing::Fixed {
        require(*available >= unit_price, "GET_AMOUNT (insufficient funds)")?;
        Quote {
            units: available.over(&unit_price, FULL),
            unit_price,
        }
    } else {
        fiat::quote(cx, dispenser, available)?
    };
    let most = if dispenser.gives_ownership {
        1
    } else {
        js::MAX_SAFE_INTEGER as u64
    };
    let units = quote.units.floor(0).min(most.into());
    let is_short = units.is_positive()
        && unit.is_positive()
        && units.times(&unit, FULL) > dispenser.give_remaining;
    let units = if is_short {
        dispenser.give_remaining.over(&unit, FULL).floor(0)
    } else {
        units
    };
    Ok(Quote { units, ..quote })
}

fn check(cx: &Context, dispenser: &Offer, buyer: Name, units: &Amount) -> Check {
    require(
        buyer != dispenser.get_address(),
        "SOURCE and GET_ADDRESS can not be same",
    )?;
    // The protocol's status ends with a space.
    require(!units.is_zero(), "insufficient funds ")?;
    let lists = [
        (
            cx.token_access(dispenser.get_tick_id),
            "GET_TOKEN allow list",
            "GET_TOKEN block list",
        ),
        (
            cx.token_access(dispenser.give_tick_id),
            "GIVE_TOKEN allow list",
            "GIVE_TOKEN block list",
        ),
        (
            own_access(cx, dispenser),
            "dispenser allow list",
            "DISPENSER block list",
        ),
    ];
    let parties = [
        ("DESTINATION", buyer),
        ("GET_ADDRESS", dispenser.get_address()),
    ];
    for (access, allow_list, block_list) in lists {
        parties.iter().try_for_each(|&(field, party)| {
            require_field(access.allows(party), field, allow_list)
        })?;
        parties.iter().try_for_each(|&(field, party)| {
            require_field(!access.blocks(party), field, block_list)
        })?;
    }
    require(buyer.id != 0, "SOURCE (null)")
}

fn own_access(cx: &Context, dispenser: &Offer) -> Access {
    let edits = || {
        let newest_first = cx
            .state
            .dispenser_lists
            .index()
            .of(dispenser.action_index)
            .rev();
        let edits = newest_first.filter_map(|edit| cx.state.dispenser_lists.get(edit));
        edits.filter(|edit| cx.time > edit.edited_time + LIST_DELAY_SECONDS)
    };
    cx.access(
        edits()
            .find_map(|edit| edit.allow_list)
            .or(dispenser.allow_list),
        edits()
            .find_map(|edit| edit.block_list)
            .or(dispenser.block_list),
    )
}

fn hand_out(cx: &mut Context, dispenser: &Offer, buyer: Name, given: &Amount) {
    let mut entries = Entries::default();
    if dispenser.gives_ownership || given.is_positive() {
        cx.deliver(dispenser, given, buyer, &mut entries);
    }
    cx.book(entries);
    cx.end_action();

    let (give_remaining, dispenses) = (
        dispenser.give_remaining.minus(given, FULL),
        dispenser.dispenses + 1,
    );
    let next_sale = if cx.gates.dispenser_close_per_unit {
        dispenser.amounts().0
    } else {
        given.clone()
    };
    let is_empty = give_remaining < next_sale;
    cx.state.offers.set(Offer {
        give_remaining,
        dispenses,
        ..dispenser.clone()
    });
    if is_empty {
        dispenser_close::close(cx, dispenser.action_index, OfferStatus::Empty);
    } else if cx.gates.dispenser_caps && dispenses >= MAX_DISPENSES {
        dispenser_close::close(cx, dispenser.action_index, OfferStatus::MaxDispenses);
    }
}
