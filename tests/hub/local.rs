//! Chains in one process, with the built-in hub.

use serde_json::json;
use xchaind::actors::health::Role;
use xchaind::api::Servers;
use xchaind::chain::Coin;
use xchaind::chain::dev::{DevChain, DevTransaction, Fault};
use xchaind::storage::Database;

use crate::on_each_engine;
use crate::stage::*;
use crate::support::process::Process;

on_each_engine!(
    rounds_on_btc_price_the_other_chains,
    a_price_is_unusable_one_second_before_its_day_ends,
    the_stakes_are_copied_locally_and_from_a_sync_server
);

/// A chain on which signers 1 to 3 have staked for long enough to sign a round.
async fn staked_btc() -> Coins {
    let btc = Coins::start(Coin::Btc).await;
    btc.mine(T0 - 100, &["ISSUE|0|XCHAIN|100000000|100000|8"]);
    let stake = |it: u8| {
        [
            "MINT|0|XCHAIN|5000".into(),
            format!("STAKE|1|5000|{}", signer(it).pubkey()),
        ]
        .map(|text| DevTransaction::action(it.into(), text))
    };
    btc.chain.mine_at(T0 - 99, &[1, 2, 3].map(stake).concat());
    for it in 0..12 {
        btc.mine(T0 - 98 + it, &[]);
    }
    btc
}

fn publish(btc: &Coins, time: u64, number: u64, round_time: u64, coin_price: &str) {
    let (round, signatures) = round(number, round_time, coin_price);
    btc.mine(time, &[&round.action(&signatures)]);
}

async fn rounds_on_btc_price_the_other_chains(backend: Backend) {
    let (btc, ltc, doge) = (
        staked_btc().await,
        Coins::start(Coin::Ltc).await,
        Coins::start(Coin::Doge).await,
    );
    for (number, coin_price) in (1..).zip(["50", "40", "50"]) {
        let time = T0 + number * 600;
        publish(&btc, time + 200, number, time, coin_price);
        for coins in [&ltc, &doge] {
            coins.buy_name(time + 100, &format!("N{number}"));
        }
    }
    let sections = [&doge, &ltc, &btc].map(Coins::section).concat();
    let site = Site::new(backend, &sections);
    let node = site.start().await;
    let are_valid = async |coins: &Coins| {
        btc.settled(&node).await;
        coins.settled(&node).await;
        Vec::from_iter(coins.verdicts(&site).await.iter().map(|it| it == "valid"))
    };
    for coins in [&ltc, &doge] {
        assert_eq!(are_valid(coins).await, [true, false, true]);
    }
    assert!(
        node.health()
            .chains()
            .iter()
            .all(|(_, it)| it.ledger.reorgs == 0),
        "nothing was decided early"
    );

    btc.chain.invalidate(1);
    btc.mine(T0 + 2_100, &[]);
    assert_eq!(are_valid(&ltc).await, [true, false, false]);
    publish(&btc, T0 + 2_200, 3, T0 + 1_250, "50");
    assert_eq!(are_valid(&doge).await, [true, true, true]);
    node.stop().await;
    drop(node);

    site.config.engine.hub().destroy().await.unwrap();
    let node = site.start().await;
    within("the tip", node.health().at_tip()).await.unwrap();
    assert!(
        node.health()
            .chains()
            .iter()
            .all(|(_, it)| it.ledger.reorgs == 0),
        "the hub is refilled first"
    );
    let fresh = Site::new(Backend::Sqlite, &sections);
    fresh.sync().await;
    for coins in [&btc, &ltc, &doge] {
        let [ours, theirs] =
            [&site, &fresh].map(|it| it.config.engine.store(coins.id, Database::Indexer));
        assert_same(
            &snapshot(&ours).await.1,
            &snapshot(&theirs).await.1,
            coins.id.coin.tick(),
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_round_counts_in_its_own_block_and_the_chain_comes_to_rest() {
    let btc = staked_btc().await;
    let (round, signatures) = round(1, T0, "50");
    let fees = xchaind::chain::ChainParams::of(btc.id).fee_address.clone();
    let issue = DevTransaction::action(5, "ISSUE|0|A").paying(fees, 1_000_000);
    btc.chain.mine_at(
        T0,
        &[issue, DevTransaction::action(1, round.action(&signatures))],
    );
    btc.buy_name(T0 + 1, "B");
    let site = Site::new(Backend::Sqlite, &btc.section());
    site.sync().await;
    assert_eq!(btc.verdicts(&site).await, ["valid", "valid"]);
    assert_eq!(
        texts(
            &site.config.engine.hub(),
            "SELECT DISTINCT round_number, push_generation FROM price_snapshots"
        )
        .await,
        ["1 0"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chain_that_is_down_holds_up_only_blocks_that_read_a_price() {
    let (btc, ltc) = (staked_btc().await, Coins::start(Coin::Ltc).await);
    publish(&btc, T0, 1, T0, "50");
    btc.chain.misbehave(Some(Fault::Down));
    ltc.mine(T0 + 1, &["MINT|0|XCHAIN|1"]);
    ltc.buy_name(T0 + 2, "A");
    let site = Site::new(Backend::Sqlite, &(btc.section() + &ltc.section()));
    let node = site.start().await;
    assert_eq!(
        ltc.waits(
            &node,
            Role::ActionValidator,
            "BTC/regtest, which is held up"
        )
        .await,
        Some(1)
    );
    btc.chain.misbehave(None);
    ltc.settled(&node).await;
    assert_eq!(ltc.verdicts(&site).await, ["valid"]);
}

async fn a_price_is_unusable_one_second_before_its_day_ends(backend: Backend) {
    let btc = Coins::start(Coin::Btc).await;
    let setup = [
        "ISSUE|0|XCHAIN|100000000|100000|8",
        "MINT|0|XCHAIN|100",
        "ISSUE|0|GOLD|1000||0||1000",
        "PRICE|1|BTC|gold|JPY|7.5",
    ];
    btc.mine(T0, &setup);
    let dispenser = format!(
        "DISPENSER|0|BTC|GOLD|5||100|BTC||0||JPY||{}",
        DevChain::address(1)
    );
    btc.mine(T0 + DAY - 1, &[&dispenser]);
    btc.mine(T0 + DAY, &[&dispenser]);
    let site = Site::new(backend, &btc.section());
    let node = site.start().await;
    btc.settled(&node).await;
    let sql = "SELECT status FROM dispensers JOIN index_statuses s ON s.id = status_id ORDER BY action_index";
    assert_eq!(
        texts(&btc.ledger(&site), sql).await,
        [
            "invalid: ORACLE_ADDRESS (no effective oracle price)",
            "valid"
        ]
    );
    let (_, health) = node.health().chains().remove(0);
    assert_eq!(
        (
            health.ledger.reorgs,
            &health.actors[&Role::ActionValidator].last_error
        ),
        (0, &None),
        "a lone chain never waits"
    );
}

async fn the_stakes_are_copied_locally_and_from_a_sync_server(backend: Backend) {
    let btc = staked_btc().await;
    publish(&btc, T0, 1, T0, "50");
    let origin = Site::new(backend, &btc.section());
    let node = origin.start().await;
    let servers = Servers::start(&origin.config, node.clone()).await.unwrap();
    let hub = Hub::with(
        backend,
        &format!("stakes_from = [\"http://{}\"]", servers.api),
    )
    .await;
    let check = async |counts: [usize; 3]| {
        btc.settled(&node).await;
        let tables = [
            ("stakes", "amount, deactivation_block"),
            ("delegations", "activation_block"),
            ("validator_rewards", "amount"),
        ];
        for ((table, columns), count) in tables.into_iter().zip(counts) {
            let sql = format!(
                "SELECT address, pubkey, {columns} FROM {table} JOIN index_addresses a ON a.id = source_id \
                 JOIN index_pubkeys p ON p.id = signing_pubkey_id ORDER BY pubkey"
            );
            let expected = texts(&btc.ledger(&origin), &sql).await;
            assert_eq!(expected.len(), count, "{table}");
            for site in [&origin, &hub.site] {
                holds(
                    site,
                    &sql,
                    &Vec::from_iter(expected.iter().map(String::as_str)),
                )
                .await;
            }
        }
    };
    check([3, 0, 3]).await;
    let mut push = round_push(7, T0, "50", 0);
    push["block_index"] = json!(15);
    eventually("the copy's tip", async || {
        (hub.call("pushpriceround", &push)["accepted"] == true).then_some(())
    })
    .await;
    (push["round"], push["block_index"]) = (json!(8), json!(22));
    assert_eq!(
        hub.call("pushpriceround", &push)["reason"],
        "validator snapshot unavailable"
    );

    btc.mine(T0 + 1, &[&format!("UNSTAKE|0|{}", signer(1).pubkey())]);
    check([3, 0, 3]).await;
    let ended = "SELECT COUNT(deactivation_block) FROM stakes";
    holds(&hub.site, ended, &["1"]).await;
    btc.chain.invalidate(2);
    for it in 2..5 {
        btc.mine(T0 + it, &[]);
    }
    check([3, 0, 0]).await;
    holds(&hub.site, ended, &["0"]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scenario_carries_rows_that_are_there_or_come_late() {
    let rows = |round: u64, price: &str| {
        let row = |pair, price| json!({ "round_number": round, "coin_pair": pair, "price": price, "block_timestamp": T0, "status": "Finalized" });
        json!({ "price_snapshots": [row("LTC/USD", price), row("xchain/usd", "0.5")] })
    };
    let issue = json!({ "source": DevChain::address(1), "data": "ISSUE|0|A", "destination": "mfeesJdVLx23zhtsCveA8EEfmHX7qSV2Ls", "amount": "0.01" });
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("scenario.json");
    let simulate = async |late| {
        let blocks = json!([{ "height": 1, "time": T0, "transactions": [issue] }, { "height": 2, "time": T0 + 1, "hub": late }]);
        let scenario =
            json!({ "chain": "LTC", "network": "regtest", "hub": rows(1, "50"), "blocks": blocks });
        std::fs::write(&file, scenario.to_string()).unwrap();
        Process::simulate(Backend::Sqlite, &file, &[])
            .finish()
            .await
    };
    assert!(!simulate(json!({})).await.stdout.contains("insufficient"));
    assert!(
        simulate(rows(2, "40"))
            .await
            .stdout
            .contains("insufficient native coin fee (paid: 0.01000000, expected: 0.01250000")
    );
    let typo = simulate(json!({ "price_snapshots": [{ "round": 1 }] })).await;
    assert!(
        typo.stderr.contains("price_snapshots has no column"),
        "{}",
        typo.stderr
    );
}
