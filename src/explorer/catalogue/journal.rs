//! What actions of every kind leave behind.

use super::{ALL, List, SOURCE, facet, sent};
use crate::explorer::fields::{Fields, fields};
use crate::explorer::index::Source;

pub fn lists() -> Vec<List> {
    let entries = |table| {
        let row = sent().without("action_format source").and(&entry());
        List::new(table, row).by_address(&["m.address_id"])
    };
    let fees = List::new("fees", sent().and(&fee())).by_sender();
    let mut actions = List::new("actions", sent()).whole();
    actions.filters.clear();
    let lists = [
        entries("credits").with_generated_rows(),
        entries("debits"),
        entries("escrows").with_generated_rows(),
        (fees.by_sides(SOURCE, "m.destination_id")).by_token("m.tick_id"),
        actions,
    ];
    lists.map(List::uncounted).into()
}

/// The mappings give `history`, and `actions` by tick. Anchors are only counted.
pub fn unlisted() -> [Source; 2] {
    let mapped = |condition| format!("CASE WHEN {condition} THEN m.id END");
    let sent_tick = mapped("m.type_id = 1 AND a.tx_index IS NOT NULL");
    let mappings = Source {
        facets: vec![
            facet(ALL, &[&[]]),
            facet("token", &[&[&mapped("m.type_id = 1")]]),
            facet("address", &[&[&mapped("m.type_id = 2")]]),
            facet("sent_token", &[&[&sent_tick]]),
        ],
        lists_actions: true,
        ..(List::new("mappings_actions", fields()).uncounted())
            .with_generated_rows()
            .source
    };
    [mappings, List::new("anchor_actions", fields()).source]
}

pub fn entry() -> Fields {
    fields().address("address").tick("tick").text("amount")
}

pub fn fee() -> Fields {
    let amounts = fields().text(
        "amount method gas_cost gas_price xchain_amount native_coin_amount native_coin oracle_round",
    );
    (amounts.number("payment_mode fee_preference fee_version"))
        .address("t.source destination")
        .tick("tick")
}
