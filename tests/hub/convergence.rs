//! The ledger depends on the hub's rows, and not on when they came.

use std::time::Duration;

use xchaind::chain::Coin;

use crate::on_each_engine;
use crate::stage::*;

on_each_engine!(nodes_with_different_delays_cuts_and_restarts_reach_the_same_hashes);

async fn nodes_with_different_delays_cuts_and_restarts_reach_the_same_hashes(backend: Backend) {
    let seeds = std::env::var("XCHAIND_TEST_SEEDS").map_or(1, |it| it.parse().unwrap());
    for seed in 0..seeds {
        converge(backend, seed).await;
    }
}

async fn converge(backend: Backend, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (hub, ltc) = (
        Hub::start(Backend::Sqlite).await,
        Coins::start(Coin::Ltc).await,
    );
    let mut nodes = Vec::new();
    for backend in [Backend::Sqlite, backend] {
        let line = Line::to(hub.address()).await;
        let site = Site::new(backend, &(mirror_section(line.address) + &ltc.section()));
        nodes.push((Some(site.start().await), line, site));
    }
    let (mut time, mut rounds, mut generation) = (T0, 0, 0);
    for step in 0..60 {
        let (node, line, site) = &mut nodes[rng.usize(..2)];
        match rng.u8(..12) {
            0..=3 => {
                time += rng.u64(1..400);
                ltc.buy_name(time, &format!("N{step}"));
            }
            // At 50 dollars a name's fee is enough, and at 40 it is not.
            4..=6 => {
                rounds += 1;
                hub.publish(
                    rounds,
                    time - rng.u64(..900),
                    ["50", "40"][rng.usize(..2)],
                    generation,
                );
            }
            7 if rounds > 0 => {
                rounds -= 1;
                hub.retract(rounds + 1, generation);
                generation += 1;
            }
            8 => line.set(rng.bool().then(|| rng.u64(..40))),
            9 => drop(
                node.as_ref()
                    .unwrap()
                    .tree("node", "all")
                    .unwrap()
                    .restart("hub")
                    .await,
            ),
            10 => {
                let actor =
                    ["action-validator", "ledger-writer", "price-subscriber"][rng.usize(..3)];
                assert!(node.as_ref().unwrap().chains()[0].restart(actor).await);
            }
            _ => {
                node.take().unwrap().stop().await;
                *node = Some(site.start().await);
            }
        }
        tokio::time::sleep(Duration::from_millis(rng.u64(..60))).await;
    }
    ltc.buy_name(time + 1, "LAST");
    nodes.iter().for_each(|(_, line, _)| line.set(Some(0)));
    for (node, ..) in &nodes {
        ltc.settled(node.as_ref().unwrap()).await;
    }
    // This round is late for both, whatever came before.
    hub.publish(rounds + 1, time, "50", generation);

    let fresh = Site::new(
        Backend::Sqlite,
        &(mirror_section(hub.address()) + &ltc.section()),
    );
    fresh.sync().await;
    let all_rounds = texts(&hub.site.config.engine.hub(), ROUNDS).await;
    assert_eq!(ltc.verdicts(&fresh).await.last().unwrap(), "valid");
    for (node, _, site) in &nodes {
        holds(
            site,
            ROUNDS,
            &Vec::from_iter(all_rounds.iter().map(String::as_str)),
        )
        .await;
        let expected = fresh.dump().await;
        let same = eventually("the same ledger", async || {
            (site.dump().await == expected).then_some(())
        });
        tokio::time::timeout(Duration::from_secs(30), same)
            .await
            .ok();
        assert_same(&site.dump().await, &expected, &format!("seed {seed}"));
        assert!(node.as_ref().unwrap().health().chains()[0].1.ledger.reorgs > 0);
    }
}
