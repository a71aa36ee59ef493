//! Totals, pages and cursors, against plain SQL on the same tables.

use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;
use xchaind::protocol::Amount;
use xchaind::storage::Database;
use xchaind::storage::registry::Value::{Int, Text};

use crate::client::Stage;
use crate::on_each_engine;
use crate::server::Server;
use crate::support::reaches;
use crate::support::site::Backend;

on_each_engine!(lists_hold_what_the_tables_do);

/// The first column, as replies spell it.
async fn select(server: &Server, sql: &str) -> Vec<Value> {
    let mut db = server
        .site
        .store(Database::Indexer)
        .connect()
        .await
        .unwrap();
    let spell = |mut row: Vec<_>| match row.remove(0) {
        Int(number) => json!(number.to_string()),
        Text(text) => json!(text),
        other => panic!("{other:?}"),
    };
    (db.fetch(sql, []).await.unwrap().into_iter().map(spell)).collect()
}

fn column(rows: &[Value], name: &str) -> Vec<Value> {
    rows.iter().map(|row| row[name].clone()).collect()
}

/// Pages, cursors and both directions must give the same rows.
fn whole(server: &Server, path: &str) -> Vec<Value> {
    let rows = server.all(&format!("{path}?limit=7&sortorder=DESC"));
    let mut paged = Vec::new();
    for page in 1..=rows.len() / 9 + 2 {
        let reply = server.api(&format!("{path}?limit=9&page={page}&sortorder=desc"));
        assert_eq!(reply["total"], rows.len(), "{path}");
        paged.extend(reply["data"].as_array().unwrap().clone());
    }
    assert_eq!(paged, rows, "{path}");
    paged.reverse();
    assert_eq!(server.all(&format!("{path}?limit=11&sortorder=ASC")), paged);
    assert!(!rows.is_empty(), "{path}");
    rows
}

async fn lists_hold_what_the_tables_do(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 3);
    miner.mine(22, 30);
    let server = Server::of(backend, &chain).await;
    let address = DevChain::address(2);
    let who = format!("(SELECT id FROM index_addresses WHERE address = '{address}')");
    let gold = "(SELECT id FROM index_tickers WHERE tick = 'GOLD')";
    let sent = "m JOIN actions a ON a.action_index = m.action_index \
                JOIN transactions t ON t.tx_index = a.tx_index WHERE";
    let either = format!("t.source_id = {who} OR m.destination_id = {who}");
    let mapped = "mappings_actions m WHERE type_id";
    let cases = [
        (
            format!("sends/{address}/address"),
            format!("sends {sent} {either}"),
        ),
        (
            format!("sends/{address}/source"),
            format!("sends {sent} t.source_id = {who}"),
        ),
        (
            "sends/gold/token".into(),
            format!("sends {sent} tick_id = {gold}"),
        ),
        (
            "sends/20/block".into(),
            format!("sends {sent} a.block_index = 20"),
        ),
        (
            "orders/GOLD/token".into(),
            format!("orders {sent} give_tick_id = {gold}"),
        ),
        (
            format!("credits/{address}/address"),
            format!("credits m WHERE address_id = {who}"),
        ),
        (
            format!("history/{address}/address"),
            format!("{mapped} = 2 AND id = {who}"),
        ),
        (
            "history/GOLD/token".into(),
            format!("{mapped} = 1 AND id = {gold}"),
        ),
        ("order_matches".into(), "order_matches m".into()),
        (
            "actions".into(),
            "actions m WHERE tx_index IS NOT NULL".into(),
        ),
        ("search/gold%20PR/broadcast".into(), "broadcasts m".into()),
    ];
    for depth in [0, 2] {
        reaches(&server.node, miner.reorg(depth, depth + 1, 30)).await;
        for (path, from) in &cases {
            let sql = format!("SELECT m.action_index FROM {from} ORDER BY 1 DESC");
            let listed = column(&whole(&server, path), "action_index");
            assert_eq!(listed, select(&server, &sql).await, "{path}");
        }
        let sql = format!("SELECT amount FROM balances WHERE tick_id = {gold}");
        let mut amounts = select(&server, &sql).await;
        amounts.sort_by_key(|it| std::cmp::Reverse(Amount::loose(it.as_str())));
        assert_eq!(column(&whole(&server, "holders/GOLD"), "amount"), amounts);
        let sql = format!(
            "SELECT amount FROM balances, index_tickers t \
             WHERE address_id = {who} AND t.id = tick_id ORDER BY tick DESC"
        );
        let balances = whole(&server, &format!("balances/{address}"));
        assert_eq!(column(&balances, "amount"), select(&server, &sql).await);
        let sql = "SELECT tick FROM index_tickers WHERE tick LIKE '%ART%' \
                   AND id IN (SELECT tick_id FROM tokens) ORDER BY tick DESC";
        let tokens = whole(&server, "tokens/art/token");
        assert_eq!(column(&tokens, "tick"), select(&server, sql).await);
        let addresses = whole(&server, &format!("search/{}/address", &address[..4]));
        assert!(column(&addresses, "address").contains(&json!(address)));

        let blocks = whole(&server, "blocks");
        let sends = select(&server, "SELECT action_index FROM sends")
            .await
            .len();
        let count = |block: &Value| {
            block["actions"]["sends"]
                .as_str()
                .map_or(0, |it| it.parse().unwrap())
        };
        assert_eq!(blocks.iter().map(count).sum::<usize>(), sends);
        assert_eq!(server.api("network")["totals"]["sends"], sends);

        // The ledger keeps what remains of an order in a table of its own.
        let open = "FROM node_offers WHERE LOWER(kind) = 'order' AND LOWER(status) = 'open' AND unpaid_matches = 0 \
                    AND gives_ownership + gets_ownership = 0 ORDER BY action_index";
        let orders = select(&server, &format!("SELECT action_index {open}")).await;
        let left = select(&server, &format!("SELECT give_remaining {open}")).await;
        assert!(orders.len() > 3, "{orders:?}");
        for (order, left) in orders.iter().zip(left) {
            let state = &server.api(&format!("action/{}", order.as_str().unwrap()))["state"];
            assert_eq!(state["status"], "open");
            let [shown, left] =
                [&state["give_remaining"], &left].map(|it| Amount::loose(it.as_str()));
            assert_eq!(shown, left, "{order}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cursor_is_not_moved_by_new_rows_and_a_reply_is_never_stale() {
    let stage = Stage::new(Backend::Sqlite).await;
    let (server, address) = (&stage.server, DevChain::address(1));
    for count in 1..=20 {
        stage.mine(&[(0, "SEND|0|GOLD|1|@1")]).await;
        let balances = server.api(&format!("balances/{address}"));
        assert_eq!(balances["data"][0]["amount"], count.to_string());
    }
    let first = server.api("sends/GOLD/token?limit=5&cursor=");
    let second = server.api("sends/GOLD/token?limit=5&page=2");
    stage.mine(&[(0, "SEND|0|GOLD|1|@1")]).await;
    let cursor = first["next_cursor"].as_str().unwrap();
    let next = server.api(&format!("sends/GOLD/token?limit=5&cursor={cursor}"));
    assert_eq!(
        (&next["data"], &next["total"]),
        (&second["data"], &json!(21))
    );
}
