//! Stakes, prices and settlements across chains.

use super::{Detail, Filter, List, sent};
use crate::explorer::fields::{Fields, fields};

const OWN_SOURCE: &[&str] = &["m.source_id"];
const SPAN: &str = "activation_block deactivation_block";

pub fn lists() -> Vec<List> {
    let list = |table, own: Fields| {
        let list = List::new(table, sent().address("source").and(&own));
        (list.by_address(OWN_SOURCE)).by("source", Filter::Address, OWN_SOURCE)
    };
    let uncounted = |table, own| list(table, own).uncounted();
    let revocation = key().text("deactivation_block");
    let settlement = (fields().text("action_index match_id local_action_index")).block("m");
    vec![
        uncounted("stakes", stake()).whole(),
        uncounted("unstakes", unstake()).whole(),
        uncounted("delegations", key().text(SPAN)),
        (uncounted("stake_key_revocations", revocation).whole()).named("delegation_revocations"),
        (uncounted("reward_claims", collect()).whole()).named("collects"),
        (list("prices", price().text("fee")).whole()).by_token("m.tick_id"),
        (List::new("cross_chain_settlements", settlement).whole())
            .with_generated_rows()
            .uncounted()
            .by("match", Filter::Text, &["m.match_id"]),
    ]
}

pub fn details() -> Vec<Detail> {
    let revoked = (fields().pubkey("revoked_pubkey=r.signing_pubkey"))
        .text("revocation_deactivation_block=r.deactivation_block");
    let mut delegation = staking("DELEGATE", "delegations", key().text(SPAN));
    delegation.fields = delegation.fields.and(&revoked);
    let settlement = "match_id local_action_index a_chain a_action_index b_chain b_action_index";
    let settlement = fields().text(settlement);
    vec![
        staking("STAKE", "stakes", stake()),
        staking("UNSTAKE", "unstakes", unstake()),
        delegation.joining("LEFT JOIN stake_key_revocations r ON r.action_index = m.action_index"),
        Detail::new("COLLECT", "reward_claims", collect().address("source")),
        Detail::new("PRICE", "prices", price().text("oracle_fee=fee")),
        Detail {
            omitted: &["source"],
            ..Detail::new("CROSS_SETTLE", "cross_chain_settlements", settlement)
        },
    ]
}

/// It has these fields even without a row, as the end of a cooldown has none. A followed chain
/// may hold the versions that stake on a contract, whose rows `c` are in a table of their own.
fn staking(action: &'static str, table: &str, own: Fields) -> Detail {
    let contract = fields().text("c.target_contract_index").tick("c.tick");
    let either = own.either("s", "c").and(&contract);
    Detail::new(action, "actions", either).joining(&format!(
        "LEFT JOIN {table} s ON s.action_index = m.action_index \
             LEFT JOIN contract_{table} c ON c.action_index = m.action_index"
    ))
}

fn key() -> Fields {
    fields().pubkey("signing_pubkey").status()
}

fn stake() -> Fields {
    key().number("version").text("amount").text(SPAN)
}

fn unstake() -> Fields {
    key().text("amount cooldown_end_block")
}

fn collect() -> Fields {
    fields().text("amount").status()
}

fn price() -> Fields {
    let round = fields().number("version pair_count sig_count");
    (round.text("round_number round_timestamp pairs_json sigs_json value validation_status"))
        .address("source")
        .coin("coin")
        .tick("tick")
        .fiat("fiat")
        .memo()
}
