//! Every route of the read API: its path, what answers it, and its description.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::schemas;
use crate::api::openapi::schema::{integer, object, one_of, text};
use crate::api::openapi::{Operation, Routes};
use crate::explorer::catalogue::{self, LISTS, List};
use crate::explorer::paging::Query;
use crate::explorer::queries::hub::{HUB_LISTS, HubList};
use crate::explorer::queries::{
    action, blocks, holdings, lists, markets, mempool, node, proof, search, summaries, token,
};
use crate::explorer::{Object, Outcome, Reading};

#[derive(Clone, Copy)]
pub enum Handler {
    Query(for<'a> fn(&'a mut Reading, &'a Query) -> BoxFuture<'a, Outcome<Object>>),
    List(&'static List),
    Hub(&'static HubList),
    File,
    Status,
}

type Route = (Operation, Handler);

macro_rules! by {
    ($answer:path) => {
        Handler::Query(|reading, query| Box::pin($answer(reading, query)))
    };
}

pub static ROUTES: LazyLock<Routes<Handler>> = LazyLock::new(|| {
    let groups = [
        of_holdings(),
        of_the_chain(),
        of_markets(),
        of_actions(),
        of_the_hub(),
    ];
    groups.into_iter().flatten().collect()
});

/// What each open segment means. `{type}` is described where it is used.
const SEGMENTS: [(&str, &str); 7] = [
    ("address", "An address, in its exact spelling"),
    ("tick", "A token's name in any case, or `^` and its id"),
    ("tick1", "The token that is priced"),
    ("tick2", "The token that it is priced in"),
    ("index", "An action index"),
    ("height", "A block's height"),
    (
        "query",
        "A height, address, tick or other key, as `type` says",
    ),
];

fn route(tag: &str, path: &str, summary: &str) -> Operation {
    let coin = json!({ "$ref": "#/components/schemas/Coin" });
    let mut operation = Operation::new(tag, format!("/{{coin}}/api/{path}"), summary).parameter(
        "coin",
        "`T` stands for testnet and `R` for regtest",
        coin,
    );
    for (name, meaning) in SEGMENTS {
        if path.contains(&format!("{{{name}}}")) {
            let schema = match name {
                "index" | "height" => json!({ "type": "integer", "minimum": 0, "examples": [3] }),
                "address" => json!({ "type": "string", "minLength": 1 }),
                _ => json!({ "type": "string", "minLength": 1, "examples": ["XCHAIN"] }),
            };
            operation = operation.parameter(name, meaning, schema);
        }
    }
    operation
}

impl Operation {
    fn types<'a>(self, types: impl IntoIterator<Item = &'a str>) -> Self {
        self.parameter("type", "What `query` is", one_of(types))
    }

    fn one(self, schema: Value) -> Self {
        self.json(schemas::timed(schema))
    }

    fn list(self, row: Value) -> Self {
        self.list_with(row, [])
    }

    fn list_with<const N: usize>(self, row: Value, more: [(&str, Value); N]) -> Self {
        let cursor = "Empty for the first page, and then the last reply's `next_cursor`";
        self.parameter("page", "From 1", integer())
            .parameter(
                "limit",
                "At most 100, or 500 balances or holders",
                integer(),
            )
            .parameter("sortorder", "The direction", one_of(["ASC", "DESC"]))
            .parameter("cursor", cursor, text())
            .one(schemas::page(row, more))
    }
}

fn of_holdings() -> Vec<Route> {
    let route = |path, summary| route("Holdings", path, summary);
    let token_types = ["block", "address", "token", "subtoken"];
    let least = "The lowest height that will do; the proof is always of the tip";
    vec![
        (
            route("balances/{address}", "An address's balances, by tick")
                .list_with(schemas::balance(), schemas::balances()),
            by!(holdings::balances),
        ),
        (
            route("holders/{tick}", "A token's holders, largest first")
                .list_with(schemas::holder(), schemas::holders()),
            by!(holdings::holders),
        ),
        (
            route("address/{address}", "An address and its coins").one(schemas::address()),
            by!(holdings::address),
        ),
        (
            route("pubkey/{address}", "An address's public key").one(object([("pubkey", text())])),
            by!(holdings::pubkey),
        ),
        (
            route("token/{tick}", "A token's terms and supply").one(schemas::token()),
            by!(token::token),
        ),
        (
            route(
                "tokens/{query}/{type}",
                "Tokens by block, owner, part of the name or parent",
            )
            .types(token_types)
            .list(schemas::row(&token::ROW)),
            by!(token::tokens),
        ),
        (
            route(
                "proof/balance/{address}/{tick}",
                "A balance, proved against the state root",
            )
            .parameter("height", least, integer())
            .one(schemas::proof()),
            by!(proof::balance),
        ),
    ]
}

fn of_the_chain() -> Vec<Route> {
    let route = |path, summary| route("Chain", path, summary);
    let searching = |path| route(path, "What holds some text, of three characters or more");
    let searched = |operation: Operation| {
        let operation = operation.list_with(schemas::found(), schemas::search());
        (operation, by!(search::search))
    };
    let waiting = |path| route(path, "Actions that wait for a block").list(schemas::unconfirmed());
    vec![
        (
            route("status", "How far each chain has got").one(schemas::status()),
            Handler::Status,
        ),
        (
            route("network", "The tip, and the totals of actions").one(schemas::network()),
            by!(node::network),
        ),
        (
            route("block/{height}", "A block's hashes").one(schemas::row(&blocks::BLOCK)),
            by!(blocks::block),
        ),
        (
            route("blocks", "Blocks and their counts of actions").list(schemas::block()),
            by!(blocks::blocks),
        ),
        (
            route(
                "transaction/{query}/{type}",
                "A transaction and its actions",
            )
            .types(["tx_hash", "tx_index"])
            .one(schemas::transaction()),
            by!(summaries::transaction),
        ),
        (waiting("mempool"), by!(mempool::mempool)),
        (
            waiting("mempool/{query}/{type}").types(["address", "token"]),
            by!(mempool::mempool),
        ),
        searched(searching("search/{query}")),
        searched(searching("search/{query}/{type}").types(search::KINDS)),
    ]
}

fn of_markets() -> Vec<Route> {
    let route = |path: &str, summary| route("Markets", path, summary);
    let of_pair = |rest, summary| route(&format!("market/{{tick1}}/{{tick2}}{rest}"), summary);
    let market = || schemas::row(&markets::MARKET);
    let listed = |path| (route(path, "Markets").list(market()), by!(markets::markets));
    let trades = |rest| {
        let operation = of_pair(rest, "A market's trades").list(schemas::trade());
        (operation, by!(markets::history))
    };
    let orders = |rest| {
        let operation = of_pair(rest, "A market's open orders").list(schemas::open_order());
        (operation, by!(markets::orders))
    };
    vec![
        listed("markets"),
        listed("markets/{tick}"),
        (
            of_pair("", "A market's figures").one(market()),
            by!(markets::market),
        ),
        (
            of_pair("/orderbook", "Open amounts by price").one(schemas::orderbook()),
            by!(markets::orderbook),
        ),
        trades("/history"),
        trades("/history/{address}"),
        orders("/orders"),
        orders("/orders/{address}"),
    ]
}

fn of_the_hub() -> Vec<Route> {
    let of_table = |list: &'static HubList| {
        let summary = format!("The hub's `{}`, newest first", list.table);
        let listed = |path: &str| route("Hub", path, &summary).list(schemas::row(&list.fields));
        let filtered = listed(&format!("{}/{{query}}/{{type}}", list.table));
        let types = list.filters.iter().map(|(name, _)| *name);
        [listed(list.table), filtered.types(types)].map(|it| (it, Handler::Hub(list)))
    };
    HUB_LISTS.iter().flat_map(of_table).collect()
}

fn of_actions() -> Vec<Route> {
    let route = |path: &str, summary: &str| route("Actions", path, summary);
    let mut routes = vec![
        (
            route("action/{index}", "All that an action says and did").one(schemas::action()),
            by!(action::action),
        ),
        (
            route("actions", "The actions that transactions carried")
                .parameter("blockIndex", "Only this block's", integer())
                .parameter("txid", "Only this transaction's", text())
                .parameter("tick", "Only those that concern this token", text())
                .list(schemas::row(&catalogue::list("actions").fields)),
            by!(lists::actions),
        ),
        (
            route("history/{query}/{type}", "Actions of every kind, summed up")
                .types(["block", "address", "token", "recent"])
                .list(schemas::history()),
            by!(summaries::history),
        ),
        (
            route("file/{index}/raw", "A FILE's bytes").content("*/*", json!({})),
            Handler::File,
        ),
        (
            route("rewards/{query}/{type}", "A validator's rewards")
                .types(["address", "source"])
                .list(schemas::row(&lists::REWARD)),
            by!(lists::rewards),
        ),
    ];
    for list in LISTS.iter().filter(|list| !list.filters.is_empty()) {
        let summary = format!("Rows of `{}`, newest first", list.source.table);
        let listed = |path: &str| route(path, &summary).list(schemas::listed(list));
        let filtered = listed(&format!("{}/{{query}}/{{type}}", list.resource));
        let types = list.filters.iter().map(|(name, _)| *name);
        routes.push((filtered.types(types), Handler::List(list)));
        if list.is_served_whole {
            routes.push((listed(list.resource), Handler::List(list)));
        }
    }
    routes
}
