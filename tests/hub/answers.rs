//! The ledger's questions, against a plain search of the same rows.

use xchaind::chain::dev::DevChain;
use xchaind::hub::ledger::Oracle;
use xchaind::ledger::hub::{Answer, Feed, OraclePrice, Price, Question, Window};
use xchaind::storage::hub::{HubWriter, Mirrored};
use xchaind::storage::registry::{Cell, Value};

use crate::on_each_engine;
use crate::stage::*;

on_each_engine!(
    rounds_in_any_order_are_found_as_they_come_and_go,
    a_feed_is_matched_by_the_protocols_collation
);

async fn open(backend: Backend) -> (Site, HubWriter, Oracle) {
    let site = Site::new(backend, "[hub]\nurl = \"http://127.0.0.1:1\"");
    let place = site.config.engine.hub();
    std::fs::create_dir_all(&site.config.data_dir).unwrap();
    place.migrate().await.unwrap();
    let oracle = Oracle::open(&place, DevChain::CHAIN, false).await.unwrap();
    (site, HubWriter::take_over(&place).await.unwrap(), oracle)
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

async fn rounds_in_any_order_are_found_as_they_come_and_go(backend: Backend) {
    let ((_site, mut writer, mut oracle), mut rng) =
        (open(backend).await, fastrand::Rng::with_seed(1));
    let (table, pair) = (Mirrored::Rounds, String::from("BTC/USD"));
    // By round: the time, the height and the price.
    let mut model = std::collections::BTreeMap::<u64, (u64, u64, String)>::new();
    for step in 0..150 {
        let (round, time, height, kind) =
            (rng.u64(..25), rng.u64(..40), rng.u64(..40), rng.u8(..6));
        writer.begin().await.unwrap();
        let row = |pair| {
            table.row([
                ("round_number", round.into_value()),
                ("coin_pair", text(pair)),
                ("price", (kind != 0).then(|| step.to_string()).into_value()),
                (
                    "status",
                    text(if kind == 1 { "disputed" } else { "finalized" }),
                ),
                ("block_timestamp", time.into_value()),
                ("reference_block", height.into_value()),
            ])
        };
        writer
            .put(table, vec![row(&pair), row("LTC/USD")], |_, new| new)
            .await
            .unwrap();
        if kind == 2 {
            let rows = writer
                .select(table, "round_number = ?", &[round.into_value()])
                .await
                .unwrap();
            writer.remove(table, &rows).await.unwrap();
        }
        writer.commit().await.unwrap();
        model.remove(&round);
        model.extend((kind > 2).then(|| (round, (time, height, step.to_string()))));

        let (bound, from, newest_only) = (rng.u64(..40), rng.u64(..20), rng.bool());
        let price = |(round, (time, _, price)): (&u64, &(u64, u64, String))| Price {
            price: price.clone(),
            round_number: *round,
            block_timestamp: *time,
        };
        let mut within = Vec::from_iter(
            model
                .iter()
                .map(price)
                .filter(|it| (from..=bound).contains(&it.block_timestamp)),
        );
        within.sort_by_key(|it| std::cmp::Reverse((it.block_timestamp, it.round_number)));
        within.truncate(if newest_only { 1 } else { 99 });
        oracle.begin().await.unwrap();
        for (question, expected) in [
            (
                Question::PriceAtTime {
                    pair: pair.clone(),
                    time: bound,
                },
                Vec::from_iter(model.iter().rfind(|it| it.1.0 <= bound).map(price)),
            ),
            (
                Question::PriceAtHeight {
                    pair: pair.clone(),
                    height: bound,
                },
                Vec::from_iter(model.iter().rfind(|it| it.1.1 <= bound).map(price)),
            ),
            (
                Question::Prices {
                    pair: pair.clone(),
                    window: Window {
                        from,
                        to: bound,
                        newest_only,
                    },
                },
                within,
            ),
        ] {
            assert_eq!(
                oracle.answer(&question).await.unwrap(),
                Some(Answer::Prices(expected)),
                "step {step}: {question:?}"
            );
        }
        oracle.end().await.unwrap();
    }
}

async fn a_feed_is_matched_by_the_protocols_collation(backend: Backend) {
    let (_site, mut writer, mut oracle) = open(backend).await;
    let prices = [
        ("mAddr", "GOLD", 10),
        ("maddr", "gold ", 20),
        ("mAddr", "GÖLD", 20),
        ("mAddr", "GOLF", 30),
        ("other", "GOLD", 30),
        ("mAddr", "Gold", 41),
    ];
    let row = |(action, (address, tick, time)): (u64, (&str, &str, u64))| {
        Mirrored::OraclePrices.row([
            ("source_address", text(address)),
            ("source_chain", text("BTC")),
            ("coin", text("BTC")),
            ("tick", text(tick)),
            ("fiat", text("USD")),
            ("value", text(tick)),
            ("block_time", time.into_value()),
            ("effective_at", time.into_value()),
            ("action_index", action.into_value()),
        ])
    };
    writer
        .put(
            Mirrored::OraclePrices,
            (1..).zip(prices).map(row).collect(),
            |_, new| new,
        )
        .await
        .unwrap();
    let all =
        [("GÖLD", 20), ("gold ", 20), ("GOLD", 10)].map(|(value, effective_at)| OraclePrice {
            value: value.into(),
            fee: None,
            effective_at,
        });
    for (newest_only, expected) in [(false, &all[..]), (true, &all[..1])] {
        let feed = Feed {
            source_address: "mAddr".into(),
            coin: "BTC".into(),
            tick: "gOLD".into(),
            fiat: "USD".into(),
        };
        let question = Question::OraclePrices {
            feed,
            window: Window {
                from: 0,
                to: 40,
                newest_only,
            },
        };
        assert_eq!(
            oracle.answer(&question).await.unwrap(),
            Some(Answer::OraclePrices(expected.into()))
        );
    }
}
