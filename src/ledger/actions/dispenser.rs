//! DISPENSER opens a vending machine at an address: whoever pays that address is served.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name, Token};
use crate::ledger::entries::Entries;
use crate::ledger::hub::Feed;
use crate::ledger::offers::amendment::{
    Amendment, check_deadline_and_lists, check_expiration_form,
};
use crate::ledger::offers::proposal::Proposal;
use crate::ledger::pricing::oracle_fee;
use crate::ledger::verdict::{Check, Halt, Refusal, require};
use crate::ledger::wire::Fields;
use crate::ledger::wire::Layout::{self, Fixed};
use crate::protocol::{Amount, js};
use crate::storage::registry::indexer::Dispenser;
use crate::storage::registry::indexer::hub::DispenserPrice;
use crate::storage::registry::indexer::state::{DispenserLists, OfferKind, Pricing};

pub const LAYOUTS: &[Layout] = &[
    Fixed(
        "GIVE_COIN GIVE_TICK GIVE_AMOUNT GIVE_OWNERSHIP GIVE_ESCROW GET_COIN GET_TICK GET_AMOUNT \
         GET_ADDRESS FIAT_CODE FIAT_AMOUNT ORACLE_ADDRESS EXPIRATION ALLOW_LIST BLOCK_LIST MEMO",
    ),
    Fixed("DISPENSER_ACTION_INDEX MEMO"),
    Fixed("DISPENSER_ACTION_INDEX GIVE_ESCROW EXPIRATION ALLOW_LIST BLOCK_LIST MEMO"),
];

const FIAT_PLACES: u8 = 2;
const MAX_REFILLS: u64 = 5;

/// An address that is missing is filed as the text `undefined` or `null`. That takes an address id,
/// which the state hash covers.
pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let host = match request.version {
        Some(0) => Some(open(cx, request)?),
        Some(version @ (1 | 2)) => amend(
            cx,
            request,
            &Amendment::new(cx, OfferKind::Dispenser, version == 1, request.fields()),
        )?,
        _ => None,
    };
    let host = host.unwrap_or_else(|| cx.address(Some("undefined")));
    cx.mention(host, &[]);
    cx.end_action();
    Ok(())
}

fn open(cx: &mut Context, request: &Request) -> Result<Name, Halt> {
    let fields = request.fields();
    let mut addresses = Vec::from_iter(
        ["GET_ADDRESS", "ORACLE_ADDRESS"]
            .into_iter()
            .filter_map(|name| fields.get(name)),
    );
    addresses.retain(|address| cx.is_address(address));
    addresses.sort_unstable();
    for address in addresses {
        cx.address(Some(address));
    }
    let oracle = cx.resolve(fields.get("ORACLE_ADDRESS"));
    let dispenser = Proposal::new(cx, fields, &request.transaction.source);
    let verdict = check_opening(cx, &dispenser, oracle.as_deref(), request);

    let (fields, mut offer) = (&dispenser.fields, dispenser.offer(cx, OfferKind::Dispenser));
    let row = Dispenser {
        action_index: cx.action,
        give_coin_id: fields.text("GIVE_COIN"),
        give_tick_id: offer.give_tick().column(),
        give_amount: offer.give_amount.clone(),
        give_escrow: fields.numeric("GIVE_ESCROW"),
        give_ownership: offer.gives_ownership,
        get_coin_id: fields.text("GET_COIN"),
        get_tick_id: offer.get_tick().column(),
        get_amount: offer.get_amount.clone(),
        get_address_id: offer.get_address().column(),
        fiat_id: fields.text("FIAT_CODE"),
        fiat_amount: fields.numeric("FIAT_AMOUNT"),
        oracle_address_id: cx.address(oracle.as_deref()).column(),
        expiration: dispenser.expiration,
        allow_list: offer.allow_list,
        block_list: offer.block_list,
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    if let (Ok(_), Some(fiat)) = (&verdict, &row.fiat_id) {
        cx.state.dispenser_prices.set(DispenserPrice {
            action_index: cx.action,
            fiat: fiat.clone(),
            fiat_amount: row.fiat_amount.clone(),
            oracle_id: row.oracle_address_id.unwrap_or(0),
        });
    }
    cx.changes.insert(row);
    cx.mention_source(&[offer.give_tick(), offer.get_tick()]);
    let host = match dispenser.cross_chain && dispenser.get_address.is_none() {
        true => cx.address(Some("null")),
        false => offer.get_address(),
    };
    if let Ok(entries) = verdict {
        if !offer.gives_ownership {
            offer.give_remaining = fields.loose("GIVE_ESCROW");
        }
        offer.pricing = match (oracle, fields.has("FIAT_CODE")) {
            (Some(_), _) => Pricing::Oracle,
            (None, true) => Pricing::Fiat,
            (None, false) => Pricing::Fixed,
        };
        cx.open_offer(offer);
        cx.book(entries);
    }
    Ok(host)
}

/// Without GET_TICK the price is in the coin, and its form is not checked.
fn check_opening(
    cx: &mut Context,
    dispenser: &Proposal,
    oracle: Option<&str>,
    request: &Request,
) -> Check<Entries> {
    let (fields, host) = (&dispenser.fields, dispenser.get_address.as_deref());
    cx.check_resolved(host, "GET_ADDRESS")?;
    cx.check_resolved(oracle, "ORACLE_ADDRESS")?;
    dispenser.check_coins(cx)?;
    require(!dispenser.cross_chain, "GET_COIN (network)")?;
    let give = cx.known_token(dispenser.give_tick, "GIVE_TICK")?;
    let get = fields
        .has("GET_TICK")
        .then(|| cx.known_token(dispenser.get_tick, "GET_TICK"))
        .transpose()?;
    check_fiat(cx, fields, oracle)?;
    checks::amount_form(fields, "GIVE_AMOUNT", give.decimals)?;
    checks::amount_form(fields, "GIVE_ESCROW", give.decimals)?;
    dispenser.check_flag("GIVE_OWNERSHIP")?;
    dispenser.check_ownership_sale(cx, Some(give), &["GIVE_AMOUNT", "GIVE_ESCROW"])?;
    let gives_something = dispenser.gives_ownership || fields.loose("GIVE_AMOUNT").is_positive();
    require(
        gives_something || !cx.gates.dispenser_give_amount,
        "GIVE_AMOUNT (required and greater than 0 when GIVE_OWNERSHIP=0)",
    )?;
    if let Some(get) = get {
        checks::amount_form(fields, "GET_AMOUNT", get.decimals)?;
    }
    require(
        host.is_none_or(|host| cx.is_address(host)),
        "GET_ADDRESS (format)",
    )?;
    check_expiration_form(fields)?;
    checks::amount_form(fields, "FIAT_AMOUNT", FIAT_PLACES)?;
    // Here the tick is as it was sent, so a `^N` finds no price.
    let feed = oracle.map(|oracle| Feed {
        source_address: oracle.into(),
        coin: cx.coin().into(),
        tick: fields.text("GIVE_TICK").unwrap_or_default(),
        fiat: fields.text("FIAT_CODE").unwrap_or_default(),
    });
    pay_oracle(cx, request, fields, feed)?;
    dispenser.check_seller(cx, Some(give))?;
    if let Some(host) = host.filter(|&host| host != request.transaction.source) {
        let host = cx.address(Some(host));
        cx.check_permitted(give, host, "GET_ADDRESS")?;
        check_host(cx, host.id)?;
    }
    let stored = Token {
        tick: Name::stored(give.tick.id),
        ..give
    };
    dispenser.check_funds(
        cx,
        fields.has("GIVE_ESCROW").then_some(("GIVE_ESCROW", stored)),
    )
}

fn check_fiat(cx: &Context, fields: &Fields, oracle: Option<&str>) -> Check {
    let (code, has_amount) = (fields.get("FIAT_CODE"), fields.has("FIAT_AMOUNT"));
    require(
        code.is_none_or(checks::is_fiat),
        "FIAT_CODE (unsupported FIAT)",
    )?;
    require(
        code.is_none() || has_amount || oracle.is_some(),
        "FIAT_AMOUNT (required when FIAT_CODE is set without ORACLE_ADDRESS)",
    )?;
    require(
        code.is_some() || !has_amount,
        "FIAT_CODE (required when FIAT_AMOUNT is set)",
    )?;
    require(
        code.is_some() || oracle.is_none(),
        "FIAT_CODE (required when ORACLE_ADDRESS is set)",
    )?;
    require(
        oracle.is_none_or(|oracle| cx.is_address(oracle)),
        "ORACLE_ADDRESS (format)",
    )
}

/// An oracle is paid for the stock that its price will sell.
fn pay_oracle(cx: &mut Context, request: &Request, fields: &Fields, feed: Option<Feed>) -> Check {
    let stock = fields.loose("GIVE_ESCROW");
    match feed.filter(|_| stock.is_positive()) {
        Some(feed) => oracle_fee::pay(cx, feed, &stock, &request.transaction.outputs),
        None => Ok(()),
    }
}

/// Another's address must welcome dispensers, have hosted one of this source, or be unused.
fn check_host(cx: &Context, host: u64) -> Check {
    if cx.state.preferences_of(host).hosts_any_dispenser
        || cx.state.offers.index().has_hosted(host, cx.source().id)
    {
        return Ok(());
    }
    if !cx.gates.dispenser_freshness {
        let reason =
            "whether a dispenser's address is unused depends, at this height, on a UTXO tracker";
        return Err(Refusal::Undecidable(reason.into()));
    }
    require(
        cx.state.addresses.first_height(host) == Some(cx.height),
        "GET_ADDRESS (dispenser not permitted)",
    )
}

/// Gives the dispenser's address, if there is such a dispenser.
fn amend(cx: &mut Context, request: &Request, amendment: &Amendment) -> Result<Option<Name>, Halt> {
    let verdict = check_amendment(cx, request, amendment);
    let fields = &amendment.fields;
    if let Some(dispenser) = amendment.apply(cx, verdict)? {
        let refill = fields.loose("GIVE_ESCROW");
        if refill.is_positive() {
            // The database counts the refills, and it reads `0x10` as 0.
            let is_counted = fields
                .get("GIVE_ESCROW")
                .and_then(js::split_radix)
                .is_none();
            cx.state.offers.update(dispenser.action_index, |dispenser| {
                if !dispenser.gives_ownership {
                    dispenser.give_remaining =
                        dispenser.give_remaining.plus(&refill, Amount::FULL_PLACES);
                }
                if is_counted {
                    (dispenser.refills, dispenser.dispenses) = (dispenser.refills + 1, 0);
                }
            });
        }
        let (allow_list, block_list) = (fields.whole("ALLOW_LIST"), fields.whole("BLOCK_LIST"));
        if allow_list.or(block_list).is_some() {
            let (action_index, dispenser, edited_time) =
                (cx.action, dispenser.action_index, cx.time);
            cx.state.dispenser_lists.set(DispenserLists {
                action_index,
                dispenser,
                edited_time,
                allow_list,
                block_list,
            });
        }
    }
    Ok(amendment
        .offer
        .as_ref()
        .map(|dispenser| dispenser.get_address()))
}

fn check_amendment(cx: &mut Context, request: &Request, amendment: &Amendment) -> Check<Entries> {
    let (fields, found) = (&amendment.fields, amendment.offer.as_ref());
    let stock = found
        .and_then(|dispenser| cx.token(dispenser.give_tick()))
        .filter(|_| fields.has("GIVE_ESCROW"));
    if let Some(stock) = stock {
        checks::amount_form(fields, "GIVE_ESCROW", stock.decimals)?;
    }
    check_expiration_form(fields)?;
    let feed = found.and_then(|dispenser| cx.feed_of(dispenser));
    pay_oracle(cx, request, fields, feed)?;
    let dispenser = amendment.check_authority(cx)?;
    if cx.gates.dispenser_caps {
        require(
            stock.is_none() || !dispenser.gives_ownership,
            "GIVE_ESCROW (must be empty when GIVE_OWNERSHIP=1)",
        )?;
        let refills = fields.loose("GIVE_ESCROW").is_positive();
        require(
            !refills || dispenser.refills < MAX_REFILLS,
            "MAX_REFILLS (dispenser refill limit reached)",
        )?;
    }
    check_deadline_and_lists(cx, fields)?;
    let mut entries = Entries::default();
    if let Some(stock) = stock {
        entries.lock(cx, stock, fields, "GIVE_ESCROW")?;
    }
    amendment.charge_extension(cx, dispenser, &mut entries)?;
    entries.check()?;
    Ok(entries)
}
