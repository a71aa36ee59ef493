//! The actions that publish something.

use super::{Detail, Filter, List, SOURCE, sent};
use crate::explorer::fields::{Fields, fields};

const GATE: &str = "LEFT JOIN gated_files g ON g.action_index = m.action_index";

pub fn lists() -> Vec<List> {
    let list = |table, own: Fields| List::new(table, sent().and(&own));
    let mut files = list("files", file()).joining(GATE).by_sender();
    files.filters.push(("token", Filter::LinkedTick));
    vec![
        list("addresses", preferences()).by_sender(),
        list("batches", fields().status()).by_sender(),
        list("broadcasts", broadcast().text("fee")).by_sender(),
        files.by("name", Filter::Text, &["m.name"]),
        list("links", link()).by_sender(),
        list("lists", item_list()).by_sender(),
        list("messages", message()).by_either_side(SOURCE, "m.destination_id"),
    ]
}

pub fn details() -> Vec<Detail> {
    let broadcast = broadcast().text("broadcast_fee=fee");
    vec![
        Detail::new("ADDRESS", "addresses", preferences()),
        Detail::new("BATCH", "batches", fields().status()),
        Detail::new("BROADCAST", "broadcasts", broadcast),
        Detail::new("FILE", "files", file()).joining(GATE),
        Detail::new("LINK", "links", link()),
        Detail::new("LIST", "lists", item_list()),
        Detail::new("MESSAGE", "messages", message()),
        Detail::new("UNKNOWN", "actions", fields().sql("status", "'invalid'")),
    ]
}

fn preferences() -> Fields {
    (fields().text("fee_preference require_memo dispenser_preference")).memo()
}

fn broadcast() -> Fields {
    fields().text("message value broadcast_action_index").memo()
}

fn file() -> Fields {
    let typed = fields().lookup("type FROM index_mime_types", "type");
    let named = typed.text("name title g.gate_ticker g.gate_min_amount g.key_hash");
    named.number("g.encryption_method").memo()
}

fn link() -> Fields {
    let coins = fields().coin("coin1 coin2");
    coins.text("coin1_action_index coin2_action_index").memo()
}

fn item_list() -> Fields {
    fields().text("type edit list_action_index").memo()
}

fn message() -> Fields {
    let words = "coin encryption_method encryption_key encrypted_message plaintext_message";
    fields().text(words).address("destination").status()
}
