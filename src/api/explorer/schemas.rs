//! The shapes of the read API's replies. Those of rows come from the fields that are selected.

use serde_json::{Value, json};

use crate::api::openapi::schema::{array, boolean, integer, map, nullable, object, one_of, text};
use crate::explorer::catalogue::{self, DETAILS, List};
use crate::explorer::fields::Fields;
use crate::explorer::queries::{node, search, summaries, token};

type Properties<'a> = Vec<(&'a str, Value)>;

/// Keys of one kind, written as words.
fn all(names: &str, schema: Value) -> Properties<'_> {
    (names.split_whitespace().map(|it| (it, schema.clone()))).collect()
}

fn texts(names: &str) -> Properties<'_> {
    all(names, nullable(text()))
}

fn numbers(names: &str) -> Properties<'_> {
    all(names, nullable(integer()))
}

fn of<'a, const N: usize>(groups: [Properties<'a>; N]) -> Value {
    object(groups.into_iter().flatten())
}

fn properties(fields: &Fields) -> Properties<'static> {
    let kind = |is_number| nullable(if is_number { integer() } else { text() });
    (fields.0.iter().map(|it| (it.name, kind(it.is_number)))).collect()
}

pub fn row(fields: &Fields) -> Value {
    object(properties(fields))
}

pub fn timed(mut reply: Value) -> Value {
    reply["properties"]["runtime"] = text();
    reply
}

pub fn page<const N: usize>(row: Value, more: [(&str, Value); N]) -> Value {
    let rows = vec![("data", array(row)), ("total", integer())];
    of([rows, texts("next_cursor?"), more.into()])
}

pub fn listed(list: &List) -> Value {
    let computed = match list.resource {
        "dispensers" => "escrow_remaining",
        _ => "",
    };
    of([properties(&list.fields), texts(computed)])
}

pub fn balance() -> Value {
    of([texts("tick amount supply coin_price"), numbers("decimals")])
}

pub fn balances() -> [(&'static str, Value); 1] {
    [("address", nullable(text()))]
}

pub fn holder() -> Value {
    of([texts("address amount")])
}

pub fn holders() -> [(&'static str, Value); 4] {
    let [tick, supply, price] =
        ["tick?", "supply?", "coin_price?"].map(|it| (it, nullable(text())));
    [tick, supply, price, ("decimals?", nullable(integer()))]
}

fn controllers() -> (&'static str, Value) {
    let figures = numbers("contract_index cooldown_blocks is_unbind bind_block");
    let binding = of([texts("action_class bound_by"), figures]);
    ("controllers", array(binding))
}

pub fn address() -> Value {
    let parts = vec![
        ("balances", of([texts("confirmed pending received")])),
        ("utxos", of([numbers("confirmed pending")])),
        ("estimated_value", of([texts("btc usd")])),
        ("info", of([texts("address"), numbers("address_id")])),
        controllers(),
    ];
    let flags = all("tracker_available mempool_ready?", boolean());
    of([texts("address type"), flags, parts])
}

pub fn token() -> Value {
    let roster = || numbers("link_action_index roster_action_index membership_action_index");
    let about = texts("coin tick description owner escrow_action_index");
    let heights = numbers("start_block stop_block");
    let locks = token::LOCKS.replace("lock_", "");
    object([
        ("info", of([about, numbers("tick_id decimals")])),
        ("supply", of([texts("current max"), numbers("decimals")])),
        ("callback", of([texts("tick price block amount")])),
        ("mints", of([texts("max address_max"), heights])),
        ("market", of([texts("price floor")])),
        ("lists", of([numbers("allow block")])),
        ("locks", of([all(&locks, boolean())])),
        ("open_polls", array(row(&token::POLL))),
        ("projects", array(of([roster(), texts("project")]))),
        ("registry", nullable(of([roster(), numbers("total")]))),
        controllers(),
    ])
}

pub fn proof() -> Value {
    let siblings = || vec![("siblings", array(text()))];
    let compressed = vec![("compressed", of([texts("bitmap"), siblings()]))];
    let paths = vec![
        ("smt_proof", of([texts("key leaf_value"), compressed])),
        ("sub_root_path", of([numbers("index"), siblings()])),
    ];
    let names = texts("chain network address tick amount balances_root stakes_root state_root");
    let proof = of([names, numbers("height state_root_version"), paths]);
    object([("proof", proof), ("checkpoint", json!({ "type": "null" }))])
}

pub fn status() -> Value {
    let figures = node::FIGURES.map(|name| (name, map(nullable(integer()))));
    of([
        figures.into(),
        all("supported available decoder_health", map(text())),
        all("stale replica_halted", map(nullable(boolean()))),
        texts("hub_config_fetched_at"),
        numbers("hub_config_age_seconds"),
    ])
}

pub fn network() -> Value {
    let coin = of([texts("name symbol"), all("price", of([texts("btc usd")]))]);
    of([
        all("coin xchain", coin),
        all("totals finality", map(integer())),
        all("network", of([numbers("block time unconfirmed")])),
        all("fee", of([numbers("low medium high")])),
    ])
}

pub fn block() -> Value {
    of([texts("block_index timestamp"), all("actions", map(text()))])
}

pub fn unconfirmed() -> Value {
    of([texts("tx_hash source action data")])
}

pub fn found() -> Value {
    let [address, hash] = ["address", "hash"].map(|name| of([texts(name)]));
    json!({ "anyOf": [address, hash, row(&search::BROADCAST), row(&search::TOKEN)] })
}

pub fn search() -> [(&'static str, Value); 1] {
    let totals = numbers("addresses broadcasts tokens transactions");
    [("totals", of([totals]))]
}

fn side() -> Properties<'static> {
    all("type", one_of(["buy", "sell"]))
}

pub fn trade() -> Value {
    of([
        side(),
        texts("price amount action_index block_index timestamp"),
    ])
}

pub fn open_order() -> Value {
    of([
        side(),
        texts("price amount expiration"),
        numbers("action_index"),
    ])
}

pub fn orderbook() -> Value {
    of([all("asks bids", array(array(text()))), texts("market?")])
}

/// Each field that some kind of action has, as one that may be absent.
fn own_fields(keep: impl Fn(&str) -> bool) -> Value {
    let mut schema = object([]);
    let sent = catalogue::sent();
    let fields = DETAILS.iter().map(|detail| &detail.fields).chain([&sent]);
    for (name, kind) in fields.flat_map(properties).filter(|(name, _)| keep(name)) {
        let known = &mut schema["properties"][name];
        *known = match known.is_null() || *known == kind {
            true => kind,
            false => json!({ "type": ["string", "integer", "null"] }),
        };
    }
    schema
}

fn summary() -> Properties<'static> {
    let details = own_fields(|name| summaries::SUMMARISED.split(' ').any(|it| it == name));
    [
        texts("action action_index status?"),
        all("details", details),
    ]
    .concat()
}

pub fn history() -> Value {
    let place = texts("block_index timestamp tx_hash tx_index parent_batch_action_index");
    of([summary(), place])
}

pub fn transaction() -> Value {
    let actions = all("actions", array(of([summary()])));
    of([properties(&summaries::TRANSACTION_ROW), actions])
}

pub fn action() -> Value {
    let mut schema = own_fields(|_| true);
    let any_object = || json!({ "type": "object" });
    let further = [
        all(
            "credits debits escrows",
            nullable(array(row(&catalogue::entry()))),
        ),
        all("fee", nullable(row(&catalogue::fee()))),
        texts("tx_data cancelled_by"),
        all("sends destroys issues edits actions", array(any_object())),
        all("list", array(nullable(text()))),
        all("state", any_object()),
        all("pairs signatures", json!({})),
    ];
    for (name, kind) in further.concat() {
        schema["properties"][name] = kind;
    }
    schema["required"] = json!(["action", "action_index", "block_index", "credits", "fee"]);
    schema
}
