//! What a range of blocks did to the rows of earlier ones.
//!
//! It is worked out from the range's own rows, so a follower can tell without any undo data. Each
//! query starts from an index on what the range bounds, and reaches other tables by key only, so no
//! planner's statistics can make it scan history.

use super::{StoredRow, WireBlock};
use crate::chain::Coin;
use crate::ledger::rules::stake_delay;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;
use crate::storage::{Ids, StoreError};

/// Where a range starts. It ends at the tip.
#[derive(Clone, Copy)]
pub struct Start {
    pub coin: Coin,
    pub height: u64,
    /// Beyond every action if the range has none.
    pub action: u64,
    pub tip: u64,
}

/// The values of `column` in the rows of `table` that a range may have written.
pub struct Rule {
    pub table: &'static str,
    pub column: &'static str,
    /// Selects the values. It lacks the condition that bounds it.
    query: String,
    bounded: &'static str,
    bound: Bound,
}

#[derive(Clone, Copy)]
enum Bound {
    Heights,
    /// A stake ends some blocks after the one that ended it.
    DelayedHeights,
    Actions,
}

impl Rule {
    /// Rows whose own `stamp` column holds the height of a change.
    fn stamped(table: &'static str, stamp: &'static str, condition: &str) -> Self {
        let query = format!("SELECT action_index FROM {table} t WHERE {condition}");
        Self::new(table, "action_index", query, stamp, Bound::Heights)
    }

    /// `value` is an expression on the rows `t` of the range's actions in `source`.
    fn by_action(table: &'static str, column: &'static str, source: &str, value: &str) -> Self {
        let query = format!("SELECT {value} FROM {source} t WHERE 1 = 1");
        Self::new(table, column, query, "action_index", Bound::Actions)
    }

    /// `value` is an expression on the rows `t` of the range's blocks in `source`.
    fn by_block(table: &'static str, column: &'static str, source: &str, value: &str) -> Self {
        Self {
            bounded: "block_index",
            bound: Bound::Heights,
            ..Self::by_action(table, column, source, value)
        }
    }

    fn new(
        table: &'static str,
        column: &'static str,
        query: String,
        bounded: &'static str,
        bound: Bound,
    ) -> Self {
        Self {
            table,
            column,
            query,
            bounded,
            bound,
        }
    }

    pub fn sql(&self) -> String {
        format!("{} AND t.{} BETWEEN ? AND ?", self.query, self.bounded)
    }

    pub async fn ids(&self, connection: &mut Connection, start: Start) -> Result<Ids, StoreError> {
        let bounds = match self.bound {
            Bound::Heights => [start.height, start.tip],
            Bound::DelayedHeights => {
                [start.height, start.tip].map(|it| it + stake_delay(start.coin))
            }
            Bound::Actions => [start.action, u64::MAX],
        };
        let (mut ids, bounds) = (Ids::new(), bounds.map(Cell::into_value));
        let keep = |row: Vec<Value>| {
            ids.extend(row.into_iter().filter_map(u64::from_value));
            Ok(())
        };
        connection.for_each(&self.sql(), &bounds, keep).await?;
        Ok(ids)
    }
}

fn has_status(row: &str, status: &str) -> String {
    format!("(SELECT status FROM index_statuses WHERE id = {row}.status_id) = '{status}'")
}

/// Rows that a follower overwrites. Naming one that did not change does no harm.
pub fn updates() -> Vec<Rule> {
    let mut rules = Vec::new();
    for table in [
        "stakes",
        "delegations",
        "contract_stakes",
        "contract_delegations",
    ] {
        rules.push(Rule {
            bound: Bound::DelayedHeights,
            ..Rule::stamped(table, "deactivation_block", "1 = 1")
        });
    }
    for (table, journal) in [
        ("stakes", "capability_slash_debits"),
        ("unstakes", "capability_slash_debits"),
        ("contract_stakes", "contract_slash_debits"),
        ("contract_unstakes", "contract_slash_debits"),
        ("contract_stakes", "contract_delegation_rotations"),
        ("contract_unstakes", "contract_delegation_rotations"),
    ] {
        let target = format!("CASE target_table WHEN '{table}' THEN stake_action_index END");
        rules.push(Rule::by_block(table, "action_index", journal, &target));
    }
    let stamps = [
        // The sum keeps MariaDB off the index on `version`.
        ("attests", "resolved_block", "version + 0 = 0"),
        ("xcalls", "resolved_block", "version = 0"),
        ("polls", "resolved_block", "1 = 1"),
        (
            "polls",
            "callback_due_block",
            "callback_execute_action_index IS NOT NULL",
        ),
        ("unstakes", "cooldown_end_block", "1 = 1"),
        ("contract_unstakes", "cooldown_end_block", "1 = 1"),
        ("bet_feeds", "closed_block", "1 = 1"),
        ("bet_feeds", "terminal_block", "1 = 1"),
        ("bets", "settled_block", "1 = 1"),
    ];
    rules.extend(stamps.map(|(table, stamp, condition)| Rule::stamped(table, stamp, condition)));
    rules.push(failed_archives());
    rules.extend(token_updates());
    let settled = "coinpay_action_index";
    rules.push(Rule::by_action(
        "order_matches",
        "action_index",
        "coinpay_statuses",
        settled,
    ));
    // A LINK attaches a token to an earlier FILE, at either of its ends.
    let ends = "coin1_action_index, coin2_action_index";
    rules.push(Rule::by_action(
        "mappings_files",
        "action_index",
        "links",
        ends,
    ));
    rules
}

/// An archive's head becomes invalid when its last chunk arrives and does not fit.
fn failed_archives() -> Rule {
    let query = format!(
        "SELECT head.action_index FROM anchor_actions t \
         LEFT JOIN anchor_actions head ON head.match_batch_seq = t.match_batch_seq \
         AND head.version IN (1, 6) AND {} WHERE t.version = 2 AND {}",
        has_status("head", "invalid_archive"),
        has_status("t", "valid"),
    );
    Rule::new(
        "anchor_actions",
        "action_index",
        query,
        "block_index_doge",
        Bound::Heights,
    )
}

/// A token changes with its supply, with an ISSUE, and when its ownership is offered or withdrawn.
fn token_updates() -> impl Iterator<Item = Rule> {
    let rule = |source: &str, value: &str| Rule::by_action("tokens", "tick_id", source, value);
    let named = ["credits", "debits", "escrows", "issues"].map(|source| rule(source, "tick_id"));
    let offered = ["order", "swap", "dispenser"].map(|offer| {
        let tick = format!(
            "(SELECT CASE WHEN give_ownership <> 0 THEN give_tick_id END FROM {offer}s \
             WHERE action_index = t.{offer}_action_index)"
        );
        rule(&format!("{offer}_statuses"), &tick)
    });
    named.into_iter().chain(offered)
}

/// Rows that the range added under an earlier key: a rule, and what sets them apart from the rows
/// that the key had before. Its parameter is the first action or height of the range.
pub fn late_rows(start: Start) -> Vec<(Rule, &'static str, u64)> {
    let refunds = |source| Rule {
        table: "credits",
        ..Rule::stamped(source, "cooldown_end_block", &has_status("t", "completed"))
    };
    let reward = |query: &str, stamp| {
        Rule::new(
            "validator_rewards",
            "id",
            query.into(),
            stamp,
            Bound::Heights,
        )
    };
    let derived = "SELECT id FROM validator_rewards t WHERE 1 = 1";
    let recovered = "SELECT reward.id FROM recovery_pending_rewards t \
        LEFT JOIN validator_rewards reward ON reward.source_id = t.source_id \
        AND reward.block_index = t.block_index AND reward.reward_type = t.reward_type \
        AND COALESCE(reward.round_reference, -1) = COALESCE(t.round_reference, -1) \
        AND reward.amount = t.amount \
        AND (SELECT pubkey FROM index_pubkeys WHERE id = reward.signing_pubkey_id) = t.validator_pubkey \
        WHERE t.applied = 1";
    let gas_refund = "t.action_index < ? \
        AND t.address_id + 0 = (SELECT source_id FROM unstakes WHERE action_index = t.action_index) \
        AND (SELECT tick FROM index_tickers WHERE id = t.tick_id) = 'XCHAIN'";
    let token_refund = "t.action_index < ? AND (t.address_id + 0, t.tick_id + 0) = \
        (SELECT source_id, tick_id FROM contract_unstakes WHERE action_index = t.action_index)";
    let earlier = "t.block_index < ?";
    vec![
        (refunds("unstakes"), gas_refund, start.action),
        (refunds("contract_unstakes"), token_refund, start.action),
        (reward(derived, "derive_block_index"), earlier, start.height),
        (reward(recovered, "applied_block"), earlier, start.height),
    ]
}

/// The addresses whose public keys the range may have shown.
pub fn key_holders() -> Rule {
    Rule::by_block("pubkeys", "address_id", "transactions", "source_id")
}

/// As `key_holders`, for the decoder's rejected actions, which leave no transaction.
pub fn rejected_key_holders() -> Rule {
    Rule {
        bounded: "pubkey_block_index",
        ..Rule::by_block("pubkeys", "address_id", "node_addresses", "address_id")
    }
}

pub fn first_seen(table: &'static str) -> Rule {
    Rule::by_block(table, "id", table, "id")
}

/// Tells the added rows that go under `updated_rows`: a follower that deletes a reorg's rows by
/// action keeps these, and could not insert them a second time.
pub fn late_key(block: &WireBlock) -> impl Fn(&StoredRow) -> bool {
    let action_of = |table, (stored, row): &StoredRow| {
        (stored.table.name == table).then(|| row[stored.table.position("action_index")].clone())
    };
    let actions = block.added.iter().filter_map(|it| action_of("actions", it));
    let first = actions.min();
    move |row| action_of("mappings_files", row).is_some_and(|it| Some(it) < first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chain::dev::DevChain;
    use crate::storage::catalogue::Travel;
    use crate::storage::{Database, Engine};

    /// Otherwise a catch-up would cost what the whole history costs.
    #[tokio::test]
    async fn nothing_that_a_catch_up_asks_of_sqlite_scans_a_table() {
        let directory = tempfile::tempdir().unwrap();
        let engine = Engine::Sqlite {
            directory: directory.path().into(),
        };
        let start = Start {
            coin: Coin::Btc,
            height: 0,
            action: 0,
            tip: 0,
        };
        for database in Database::ALL {
            let mut rules = vec![key_holders()];
            if database == Database::Indexer {
                rules.extend(updates());
                rules.extend(late_rows(start).into_iter().map(|(rule, ..)| rule));
                rules.extend(["index_addresses", "index_tickers"].map(first_seen));
            } else {
                rules.push(rejected_key_holders());
            }
            let seek =
                |table, column| format!("SELECT * FROM `{table}` WHERE {column} BETWEEN ? AND ?");
            let mut queries = Vec::new();
            for rule in rules {
                queries.extend([rule.sql(), seek(rule.table, rule.column)]);
            }
            for stored in database.catalogue() {
                if let Travel::ByBlock(by) | Travel::ByAction(by) | Travel::ByTransaction(by) =
                    stored.travel
                {
                    queries.push(seek(stored.table.name, by));
                }
            }
            let store = engine.store(DevChain::CHAIN, database);
            store.migrate().await.unwrap();
            let mut connection = store.connect().await.unwrap();
            for query in queries {
                let explain = format!("EXPLAIN QUERY PLAN {query}");
                let plan = connection
                    .fetch(&explain, &[Value::Null, Value::Null])
                    .await;
                let plan = format!("{:?}", plan.unwrap());
                assert!(
                    !plan.contains("SCAN") && !plan.contains("AUTOMATIC"),
                    "{query}: {plan}"
                );
            }
        }
    }
}
