//! The routes, and the shapes of their replies.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::filters::TERMS;
use crate::api::openapi::schema::{array, boolean, integer, nullable, object, one_of, open, text};
use crate::api::openapi::{Operation, Routes};
use crate::bridge::Status;
use crate::limits::bridge::LARGEST_PAGE_TRANSFERS;

#[derive(Clone, Copy)]
pub enum Route {
    Status,
    Transfers,
    Export,
    Transfer,
    Evidence,
    Volume,
    Subscribe,
}

pub static ROUTES: LazyLock<Routes<Route>> = LazyLock::new(|| {
    let route =
        |path: &str, summary| Operation::new("bridges", format!("/bridges/{path}"), summary);
    let filtered = |path, summary| {
        let add = |it: Operation, (name, meaning)| it.parameter(name, meaning, text());
        TERMS.into_iter().fold(route(path, summary), add)
    };
    let by_id = |path, summary| {
        let id = json!({ "type": "string", "pattern": "^[0-9a-fA-F]{32}$" });
        route(path, summary).parameter("id", "The transfer's id", id)
    };
    let limit = json!({ "type": "integer", "minimum": 1, "maximum": LARGEST_PAGE_TRANSFERS });
    let transfers = filtered("transfers", "Transfers, newest first")
        .parameter("limit", "The size of the page", limit)
        .parameter("cursor", "The `next` of the page before", text())
        .json(object([
            ("transfers", array(transfer())),
            ("next", nullable(text())),
        ]));
    let records = || array(json!({ "type": "object" }));
    let evidence = by_id(
        "transfers/{id}/evidence",
        "A transfer's legs, and their transactions",
    )
    .json(object([("legs", records()), ("transactions", records())]));
    let subscribe = route("subscribe", "A WebSocket of each change to a transfer").parameter(
        "after",
        "The `seq` of the last change that was seen",
        integer(),
    );
    Routes::from_iter([
        (
            route("status", "How far each chain has been read").json(status()),
            Route::Status,
        ),
        (transfers, Route::Transfers),
        (
            filtered("transfers.csv", "All the transfers that fit").content("text/csv", text()),
            Route::Export,
        ),
        (
            by_id("transfers/{id}", "One transfer").json(transfer()),
            Route::Transfer,
        ),
        (evidence, Route::Evidence),
        (
            filtered("volume", "Totals by protocol, route and token").json(volume()),
            Route::Volume,
        ),
        (subscribe, Route::Subscribe),
    ])
});

/// Those that every transfer has, and the memo. They are the columns of the CSV.
pub fn fields() -> Vec<(String, Value)> {
    let named = |prefix: &'static str, names: &'static str, schema: Value| {
        (names.split(' ')).map(move |name| (format!("{prefix}{name}"), schema.clone()))
    };
    let (words, number) = (|| nullable(text()), || nullable(integer()));
    let end = |prefix| {
        named(prefix, "chain tx", words())
            .chain(named(prefix, "log height time", number()))
            .chain(named(prefix, "from token symbol amount scaled", words()))
    };
    named("", "id protocol network", text())
        .chain(named("", "status", one_of(Status::ALL.map(Status::name))))
        .chain(named("", "match", nullable(one_of(["exact", "heuristic"]))))
        .chain(named("", "tie_break", words()))
        .chain(named("", "final", boolean()))
        .chain(named("", "kind key", words()))
        .chain(named("", "part parts", number()))
        .chain(named("", "sender recipient", words()))
        .chain(end("source_"))
        .chain(end("destination_"))
        .chain(named("usd_", "value price origin", words()))
        .chain(named("", "detected_at", integer()))
        .chain(named("", "completed_at expires_at", number()))
        .chain(named("", "memo?", text()))
        .collect()
}

fn transfer() -> Value {
    open(object(
        fields()
            .iter()
            .map(|(name, schema)| (&name[..], schema.clone())),
    ))
}

fn volume() -> Value {
    let counts = || [("transfers", integer()), ("priced", integer())].into_iter();
    let names = "protocol source_chain destination_chain source_token source_symbol amount scaled usd_value";
    let route = object(counts().chain(names.split(' ').map(|name| (name, nullable(text())))));
    object(counts().chain([("usd_value", text()), ("routes", array(route))]))
}

fn status() -> Value {
    let feed = object([
        ("feed", text()),
        ("start_height", integer()),
        ("height", nullable(integer())),
        ("final_height", nullable(integer())),
        ("time", integer()),
        ("skipped", integer()),
    ]);
    object([
        ("network", text()),
        ("seq", integer()),
        ("feeds", array(feed)),
    ])
}
