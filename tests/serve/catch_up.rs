//! Whatever a range of blocks changes reaches a follower, live and by `/since`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::cli::traffic::Miner;
use xchaind::storage::Database::{self, Decoder, Indexer};

use crate::on_each_engine;
use crate::replica::Replica;
use crate::server::{Server, column};
use crate::support::reaches;
use crate::support::site::Backend;
use crate::support::subscriber::Subscriber;

on_each_engine!(
    every_way_of_following_ends_with_the_snapshots_rows,
    changes_by_actions_that_we_cannot_validate_are_found,
    a_catch_up_can_carry_only_the_lookups_that_it_needs,
);

const PLACES: [(Database, &str); 2] = [(Indexer, "{I}"), (Decoder, "{D}")];

/// What the built-in traffic does too rarely: each changes an earlier row, and moves no tokens.
fn quiet_edits(server: &Server, round: u64) -> Vec<DevTransaction> {
    let snapshot = server.json("/snapshot/{I}");
    let find = |table: &str, name: &str, text: &str| {
        let mut rows = snapshot["tables"][table].as_array().into_iter().flatten();
        rows.find(|row| row[name] == text)
            .map_or(Value::Null, |row| row["action_index"].clone())
    };
    let (file, issue) = (
        find("files", "name", "quiet.txt"),
        find("issues", "description", "quiet"),
    );
    let order = find("orders", "get_amount", "987654");
    let text = match round {
        0 => "MINT|0|XCHAIN|1000".into(),
        1 => "ISSUE|0|QUIET|1000||0|quiet".into(),
        2 => "FILE|0|quiet.txt|text/plain|".into(),
        3 | 4 => format!("LINK|0|BTC|{file}|BTC|{issue}"),
        5 => "ISSUE|1|QUIET|edited".into(),
        6 => "ORDER|0|BTC|QUIET||1|BTC|XCHAIN|987654|".into(),
        7 => format!("ORDER|1|{order}"),
        _ => return Vec::new(),
    };
    vec![DevTransaction::action(99, text)]
}

async fn every_way_of_following_ends_with_the_snapshots_rows(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 1);
    miner.mine(3, 6);
    let server = Server::of(backend, &chain).await;
    let mut followers = Vec::new();
    for (database, place) in PLACES {
        followers.push(Follower::start(&server, database, place).await);
    }
    let mut updated = BTreeSet::new();
    for round in 0..38 {
        let tip = match round {
            ..30 => miner.mine(1, 12),
            _ => chain.mine(&quiet_edits(&server, round - 30)),
        };
        reaches(&server.node, tip).await;
        for follower in &mut followers {
            let frame = follower.follow(&server, tip.height).await;
            let tables = frame["updated_rows"].as_object().into_iter().flatten();
            updated.extend(tables.map(|(table, _)| table.clone()));
            if let (Indexer, 36 | 37) = (follower.database, round) {
                let escrow = &frame["updated_rows"]["tokens"];
                let is_set = |row: &Value| {
                    row["description"] == "edited"
                        && row["escrow_action_index"].is_null() == (round == 37)
                };
                assert!(escrow.as_array().unwrap().iter().any(is_set), "{frame}");
            }
        }
    }
    for table in ["tokens", "order_matches", "mappings_files", "markets"] {
        assert!(updated.contains(table), "the test never changed {table}");
    }
    for follower in followers {
        follower.check_catch_up(&server, &follower.first, 4);
    }
}

struct Follower {
    database: Database,
    place: &'static str,
    first: Replica,
    last: Replica,
    /// With stock frames, and with all tables.
    live: Vec<(Subscriber, Replica)>,
}

impl Follower {
    async fn start(server: &Server, database: Database, place: &'static str) -> Self {
        let first = Replica::new(database, &server.json(&format!("/snapshot/{place}")));
        let mut live = Vec::new();
        for query in ["", "?tables=all"] {
            let subscriber = server.subscribe(&format!("{place}{query}")).await;
            live.push((subscriber, first.clone()));
        }
        Self {
            database,
            place,
            last: first.clone(),
            first,
            live,
        }
    }

    /// Gives the block's frame with all tables.
    async fn follow(&mut self, server: &Server, height: u64) -> Value {
        let now = Replica::new(
            self.database,
            &server.json(&format!("/snapshot/{}", self.place)),
        );
        let before = std::mem::replace(&mut self.last, now);
        self.check_catch_up(server, &before, height);
        let stock_lacks: &[_] = match self.database {
            Indexer => &["balances", "markets", "pubkeys"],
            Decoder => &["dispensers"],
        };
        let mut frame = Value::Null;
        for ((subscriber, replica), lacks) in self.live.iter_mut().zip([stock_lacks, &["balances"]])
        {
            frame = subscriber.next().await;
            replica.apply(&frame);
            replica.assert_same(&self.last, lacks, &format!("frame {height}"));
        }
        frame
    }

    fn check_catch_up(&self, server: &Server, before: &Replica, height: u64) {
        for query in ["", "?lookups=referenced"] {
            let path = format!("/snapshot/{}/since/{height}{query}", self.place);
            let mut replica = before.clone();
            replica.apply(&server.json(&path));
            let lacks = match (self.database, query) {
                (Decoder, "") => "dispensers",
                _ => "balances",
            };
            replica.assert_same(&self.last, &[lacks], &path);
        }
    }
}

/// Block 20 is the range. Action 1 of each table changed in it, and action 2 just before it.
async fn changes_by_actions_that_we_cannot_validate_are_found(backend: Backend) {
    let server = Server::empty(backend, |_| {}).await;
    let stamped = |column: &str, height: u64| json!([{"action_index": 1, column: height, "version": 0}, {"action_index": 2, column: height - 1, "version": 0}]);
    let journal = |table: &str, action: u64| {
        json!([{"target_table": table, "stake_action_index": action, "block_index": 20},
               {"target_table": table, "stake_action_index": 2, "block_index": 19}])
    };
    let with = |mut rows: Value, more: Value| {
        rows.as_array_mut()
            .unwrap()
            .extend(more.as_array().unwrap().clone());
        rows
    };
    let unstakes = json!([
        {"action_index": 1, "cooldown_end_block": 20, "status_id": 2, "source_id": 7, "tick_id": 5},
        {"action_index": 2, "cooldown_end_block": 19, "status_id": 2, "source_id": 7, "tick_id": 5},
    ]);
    let credit = |action: u64, address: u64, tick: u64, amount: &str| json!({"action_index": action, "address_id": address, "tick_id": tick, "amount": amount});
    let reward = |id: u64, block: u64, derived: Value| json!({"id": id, "round_reference": id, "block_index": block, "derive_block_index": derived});
    let tables = json!({
        "blocks": [{"block_index": 19}, {"block_index": 20}],
        "actions": [{"action_index": 50, "block_index": 20}],
        "index_statuses": [{"id": 1, "status": "valid"}, {"id": 2, "status": "completed"}, {"id": 3, "status": "invalid_archive"}],
        "index_tickers": [{"id": 4, "tick": "XCHAIN"}],
        "index_pubkeys": [{"id": 1, "pubkey": "1"}],
        // Bitcoin's stakes end six blocks after the block that ends them.
        "stakes": with(stamped("deactivation_block", 26), json!([{"action_index": 3}])),
        "delegations": stamped("deactivation_block", 26),
        "contract_stakes": with(stamped("deactivation_block", 26), json!([{"action_index": 3}, {"action_index": 4}])),
        "contract_delegations": stamped("deactivation_block", 26),
        "capability_slash_debits": journal("stakes", 3),
        "contract_slash_debits": journal("contract_stakes", 3),
        "contract_delegation_rotations": journal("contract_stakes", 4),
        "attests": with(stamped("resolved_block", 20), json!([{"action_index": 3, "resolved_block": 20, "version": 1}])),
        "xcalls": stamped("resolved_block", 20),
        "polls": with(stamped("resolved_block", 20), json!([
            {"action_index": 3, "callback_due_block": 20, "callback_execute_action_index": 50},
            {"action_index": 4, "callback_due_block": 20},
        ])),
        "bet_feeds": with(stamped("closed_block", 20), json!([{"action_index": 3, "terminal_block": 20}])),
        "bets": stamped("settled_block", 20),
        "anchor_actions": [
            {"action_index": 1, "version": 6, "match_batch_seq": 1, "status_id": 3},
            {"action_index": 2, "version": 1, "match_batch_seq": 2, "status_id": 3},
            {"action_index": 3, "version": 2, "match_batch_seq": 2, "status_id": 1, "block_index_doge": 19},
            {"action_index": 50, "version": 2, "match_batch_seq": 1, "status_id": 1, "block_index_doge": 20},
        ],
        "unstakes": unstakes,
        "contract_unstakes": [{"action_index": 8, "cooldown_end_block": 20, "status_id": 2, "source_id": 7, "tick_id": 5}],
        "credits": [
            credit(1, 7, 4, "gas refund"), credit(1, 6, 4, "another's"), credit(2, 7, 4, "earlier"),
            credit(8, 7, 5, "token refund"), credit(8, 7, 4, "another token"), credit(50, 7, 4, "own"),
        ],
        "validator_rewards": [reward(1, 5, json!(20)), reward(2, 5, json!(19)), reward(3, 20, json!(20)), reward(4, 5, json!(null))],
        "recovery_pending_rewards": [{"applied": 1, "applied_block": 20, "block_index": 5, "round_reference": 4, "source_id": 1}],
        "contract_emissions": [{"execution_index": 49}, {"execution_index": 50, "emitted_action": "SEND", "position": 0}],
    });
    server.insert(Indexer, &tables).await;

    let since = server.json("/snapshot/{I}/since/20");
    let updated = since["updated_rows"].as_object().unwrap().iter();
    let updated = updated.map(|(table, rows)| (table.clone(), column(rows, "action_index")));
    let expected = json!({
        "stakes": [1, 3], "delegations": [1], "contract_stakes": [1, 3, 4], "contract_delegations": [1],
        "attests": [1], "xcalls": [1], "polls": [1, 3], "bet_feeds": [1, 3], "bets": [1],
        "anchor_actions": [1], "unstakes": [1], "contract_unstakes": [8],
    });
    assert_eq!(Value::from_iter(updated), expected);
    let tables = &since["tables"];
    assert_eq!(
        column(&tables["credits"], "amount"),
        json!(["own", "gas refund", "token refund"])
    );
    assert_eq!(column(&tables["validator_rewards"], "id"), json!([3, 1, 4]));
    let emission = json!({"execution_index": 50, "emitted_action": "SEND", "action_index": null, "position": 0});
    assert_eq!(tables["contract_emissions"], json!([emission]));
}

async fn a_catch_up_can_carry_only_the_lookups_that_it_needs(backend: Backend) {
    let server = Server::empty(backend, |_| {}).await;
    let hashes = Vec::from_iter((1..=900).map(|id| json!({"id": id, "hash": id.to_string()})));
    let recent = |id| json!({"tx_index": id, "block_index": 2, "tx_hash_id": id, "source_id": 2});
    let address =
        |id: u64, block: u64| json!({"id": id, "address": id.to_string(), "block_index": block});
    let tables = json!({
        "index_transactions": hashes,
        "index_addresses": [address(1, 1), address(2, 1), address(3, 2)],
        "blocks": [{"block_index": 1, "block_time": 10, "ledger_hash_id": 1}, {"block_index": 2, "block_time": 20, "ledger_hash_id": 300}],
        "transactions": Vec::from_iter((301..=900).map(recent)),
        "pubkeys": [{"address_id": 1}, {"address_id": 2}],
        "markets": [{"id": 1, "tick1_id": 1, "last_updated": 10}, {"id": 2, "tick1_id": 2, "last_updated": 20}],
        "merkle_epochs": [{"epoch": 1, "end_block": 1}, {"epoch": 2, "end_block": 2}],
    });
    server.insert(Indexer, &tables).await;
    let since = server.json("/snapshot/{I}/since/2?lookups=referenced");
    let sent = |table: &str, name| column(&since["tables"][table], name);
    assert_eq!(
        sent("index_transactions", "id"),
        Value::from_iter(300..=900)
    );
    assert_eq!(sent("index_addresses", "id"), json!([2, 3]));
    assert_eq!(sent("index_fiats", "id"), json!([]));
    for (table, name) in [
        ("pubkeys", "address_id"),
        ("markets", "id"),
        ("merkle_epochs", "epoch"),
    ] {
        assert_eq!(sent(table, name), json!([2]), "{table}");
    }
    assert_eq!(since["complete"], true);
}
