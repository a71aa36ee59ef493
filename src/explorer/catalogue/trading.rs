//! Orders, swaps and dispensers, and what becomes of them. An offer that a row refers to is `p`.

use super::{Detail, Filter, List, SOURCE, generated, sent};
use crate::explorer::cells::has_status;
use crate::explorer::fields::{Fields, fields};

/// The names of one kind of offer.
struct Kind {
    table: &'static str,
    /// The column by which other tables refer to one.
    reference: &'static str,
    /// Of cancels, edits and expiries.
    tables: [&'static str; 3],
    actions: [&'static str; 3],
}

const ORDER: Kind = Kind {
    table: "orders",
    reference: "order_action_index",
    tables: ["order_cancels", "order_edits", "order_expires"],
    actions: ["ORDER_CANCEL", "ORDER_EDIT", "ORDER_EXPIRE"],
};
const SWAP: Kind = Kind {
    table: "swaps",
    reference: "swap_action_index",
    tables: ["swap_cancels", "swap_edits", "swap_expires"],
    actions: ["SWAP_CANCEL", "SWAP_EDIT", "SWAP_EXPIRE"],
};
const DISPENSER: Kind = Kind {
    table: "dispensers",
    reference: "dispenser_action_index",
    tables: ["dispenser_cancels", "dispenser_edits", "dispenser_expires"],
    actions: ["DISPENSER_CANCEL", "DISPENSER_EDIT", "DISPENSER_EXPIRE"],
};

const TERMS: &str = "expiration allow_list block_list";
const GIVE_TICK: &str = "m.give_tick_id";
const GET_ADDRESS: &str = "m.get_address_id";

impl Kind {
    fn join(&self) -> String {
        let (table, reference) = (self.table, self.reference);
        format!("LEFT JOIN {table} p ON p.action_index = m.{reference}")
    }

    fn amendments(&self) -> [Fields; 3] {
        let refers = fields().text(self.reference);
        let refill = match self.table {
            "dispensers" => "give_escrow",
            _ => "",
        };
        let edit = refers.clone().text(TERMS).text(refill);
        [refers.clone().memo(), edit.memo(), refers.status()]
    }

    fn amendment_lists(&self) -> [List; 3] {
        let [cancel, edit, expiry] = self.amendments();
        let offer_source = format!(
            "LEFT JOIN actions pa ON pa.action_index = m.{} \
             LEFT JOIN transactions pt ON pt.tx_index = pa.tx_index",
            self.reference
        );
        let expiry = generated().and(&expiry).address("pt.source");
        let expiries = List::new(self.tables[2], expiry).joining(&offer_source);
        [
            List::new(self.tables[0], sent().and(&cancel)).by_sender(),
            List::new(self.tables[1], sent().and(&edit)).by_sender(),
            (expiries.with_generated_rows().uncounted()).by_address(&["pt.source_id"]),
        ]
    }

    fn amendment_details(&self, offer: &Fields) -> [Detail; 3] {
        let own = self.amendments();
        let [cancel, edit, expiry] = [0, 1, 2].map(|at| {
            let fields = offer.clone().and(&own[at]);
            let (action, mut join) = (self.actions[at], self.join());
            // The protocol gives no details of these if their offer does not exist.
            if matches!(action, "ORDER_CANCEL" | "ORDER_EDIT" | "DISPENSER_CANCEL") {
                join = join.replace("LEFT ", "");
            }
            Detail::new(action, self.tables[at], fields).joining(&join)
        });
        [cancel, edit, expiry.generated()]
    }
}

pub fn lists() -> Vec<List> {
    let offer = sent().and(&offer()).text("payout_legs");
    let swap = (offer.clone()).sql("swap_status", &latest_status("swap"));
    let dispenser = sent().and(&dispenser()).address("address=get_address");
    let dispense = sent().and(&dispense()).text(DISPENSER.reference);
    let close = generated().and(&close());
    let swap_match = generated().and(&pairing());
    let order_match = (swap_match.clone()).text("give_amount get_amount settlement_type");
    let mut lists = vec![
        (List::new("orders", offer).by_address(&[SOURCE, GET_ADDRESS])).by_token(GIVE_TICK),
        List::new("swaps", swap).by_sender().by_token(GIVE_TICK),
        List::new("dispensers", dispenser)
            .by_either_side(SOURCE, GET_ADDRESS)
            .by_token(GIVE_TICK)
            .by("oracle", Filter::Address, &["m.oracle_address_id"]),
        List::new("dispenses", dispense)
            .joining(&DISPENSER.join())
            .by_either_side("p.get_address_id", "m.destination_id")
            .by_token(GIVE_TICK)
            .by("dispenser", Filter::Index, &["m.dispenser_action_index"]),
        (List::new("dispenser_closes", close).joining(&DISPENSER.join()))
            .with_generated_rows()
            .uncounted()
            .by_address(&["p.get_address_id"]),
        with_trades(List::new("order_matches", order_match)),
        (List::new("swap_matches", swap_match).with_generated_rows()).whole(),
    ];
    lists.extend(ORDER.amendment_lists());
    lists.extend(SWAP.amendment_lists());
    lists.extend(DISPENSER.amendment_lists().map(List::uncounted));
    lists.extend(coin_payments());
    lists
}

pub fn details() -> Vec<Detail> {
    let dispenser = dispenser().address("get_address").fiat("fiat_code=fiat");
    let matched = pairing().and(&exchange());
    let order_match = matched.clone().text("settlement_type");
    let expiry = fields().text("obligation_action_index").status();
    let mut details = vec![
        Detail::new("ORDER", "orders", offer()),
        Detail::new("SWAP", "swaps", offer()),
        Detail::new(
            "DISPENSER",
            "dispensers",
            dispenser.text("fiat_amount").text(TERMS),
        ),
        Detail::new("DISPENSE", "dispenses", dispense()).joining(&DISPENSER.join()),
        (Detail::new("DISPENSER_CLOSE", "dispenser_closes", close()).joining(&DISPENSER.join()))
            .generated(),
        Detail::new("ORDER_MATCH", "order_matches", order_match).generated(),
        Detail::new("SWAP_MATCH", "swap_matches", matched).generated(),
        Detail::new("COINPAY", "coinpays", coinpay()),
        Detail::new("COINPAY_EXPIRE", "coinpay_expires", expiry).generated(),
    ];
    details.extend(ORDER.amendment_details(&offered()));
    details.extend(SWAP.amendment_details(&offered()));
    details.extend(DISPENSER.amendment_details(&dispensed()));
    details
}

fn coin_payments() -> [List; 3] {
    let unversioned = |fields: Fields| fields.without("action_format tx_index");
    let payment = unversioned(sent().and(&coinpay()));
    let expiry = unversioned(generated().text("obligation_action_index").status());
    let obligation = fields()
        .text("action_index coin_amount expiration block_index")
        .address("payer_address payee_address")
        .coin("coin")
        .sql("coinpay_status", &latest_status("coinpay"));
    let obligation_join = "LEFT JOIN coinpay_obligations p \
                           ON p.action_index = m.obligation_action_index";
    let lists = [
        List::new("coinpays", payment).by_sender(),
        (List::new("coinpay_expires", expiry).joining(obligation_join))
            .by_address(&["p.payer_address_id", "p.payee_address_id"]),
        List::new("coinpay_obligations", obligation)
            .by_address(&["m.payer_address_id", "m.payee_address_id"]),
    ];
    lists.map(List::with_generated_rows)
}

/// A market's history is under its two tick ids in either order, and then an address id.
/// It has the matches whose orders are both on this chain.
fn with_trades(matches: List) -> List {
    let [first, second] = ["give", "get"].map(|side| {
        format!("(SELECT get_address_id FROM orders WHERE action_index = m.{side}_action_index)")
    });
    let is_valid = has_status("m.status_id", "valid");
    let give =
        format!("CASE WHEN {is_valid} AND {first} > 0 AND {second} > 0 THEN {GIVE_TICK} END");
    let (give, get) = (give.as_str(), "m.get_tick_id");
    let traders: [&[&str]; 4] = [
        &[give, get, &first],
        &[give, get, &second],
        &[get, give, &first],
        &[get, give, &second],
    ];
    (matches.with_generated_rows().whole())
        .facet("market", &[&[give, get], &[get, give]])
        .facet("trader", &traders)
}

fn latest_status(kind: &str) -> String {
    format!(
        "(SELECT status FROM index_statuses WHERE id = (SELECT status_id FROM {kind}_statuses s \
         WHERE s.{kind}_action_index = m.action_index ORDER BY s.action_index + 0 DESC LIMIT 1))"
    )
}

fn exchange() -> Fields {
    let coins = fields().coin("give_coin get_coin");
    (coins.tick("give_tick get_tick")).text("give_amount get_amount")
}

fn offered() -> Fields {
    let coins = fields().coin("p.give_coin p.get_coin");
    (coins.tick("p.give_tick p.get_tick")).text("p.give_amount p.get_amount")
}

fn offer() -> Fields {
    let ownerships = exchange().number("give_ownership get_ownership");
    ownerships.address("get_address").text(TERMS).memo()
}

fn dispenser() -> Fields {
    let stocked = exchange().text("give_escrow").number("give_ownership");
    stocked.address("oracle_address").memo()
}

fn dispensed() -> Fields {
    let priced = offered().fiat("p.fiat").text("p.fiat_amount");
    priced.address("dispenser_address=p.get_address p.oracle_address")
}

fn dispense() -> Fields {
    (exchange().address("source=p.get_address destination")).status()
}

fn close() -> Fields {
    dispensed().text(DISPENSER.reference).status()
}

fn pairing() -> Fields {
    let coins = fields().coin("give_coin get_coin");
    coins.text("give_action_index get_action_index").status()
}

fn coinpay() -> Fields {
    let payment = fields().text("obligation_action_index coin_amount txid");
    payment.number("vout").status()
}
