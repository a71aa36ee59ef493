//! From raw blocks, and from scenario files, to the expected ledger.

use xchaind::ledger::scenario::{Outcome, Scenario};
use xchaind::simulation::outcome;
use xchaind::storage::Database;

use crate::on_each_engine;
use crate::support::data;
use crate::support::litecoind::Litecoind;
use crate::support::process::Process;
use crate::support::site::{Backend, Site};

on_each_engine!(
    raw_blocks_give_the_expected_balances_and_hashes,
    every_core_scenario_passes_through_simulate,
    every_full_scenario_passes_through_simulate
);

async fn raw_blocks_give_the_expected_balances_and_hashes(backend: Backend) {
    let litecoind = Litecoind::start().await;
    litecoind.load(&data::text("end-to-end/chain.hex.gz"));
    let site = Site::new(backend, &litecoind.section());
    Process::at(&site, "run --exit-at-tip").succeeds().await;

    let found =
        serde_json::to_value(outcome(&site.store(Database::Indexer)).await.unwrap()).unwrap();
    let expected = data::json("end-to-end/expected.json");
    for part in ["supply", "balances", "hashes"] {
        assert!(
            expected[part].is_object() && found[part] == expected[part],
            "{part}"
        );
    }
    Process::at(&site, "verify").succeeds().await;
}

async fn every_core_scenario_passes_through_simulate(backend: Backend) {
    assert_scenarios_pass(backend, "core-", 13).await;
}

async fn every_full_scenario_passes_through_simulate(backend: Backend) {
    assert_scenarios_pass(backend, "full-", 10).await;
}

async fn assert_scenarios_pass(backend: Backend, prefix: &str, count: usize) {
    let entries = std::fs::read_dir(data::path("ledger"))
        .unwrap()
        .map(Result::unwrap);
    let entries: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().unwrap().starts_with(prefix))
        .collect();
    assert_eq!(entries.len(), count);
    for file in entries.iter().map(|entry| entry.path()) {
        let scenario: Scenario = serde_json::from_str(&data::read(&file)).unwrap();
        assert_ne!(scenario.expect, Outcome::default());
        let printed = Process::simulate(backend, &file, &[]).succeeds().await;
        let outcome: Outcome = serde_json::from_str(&printed).unwrap();
        assert_eq!(
            outcome.differences(&scenario.expect),
            [""; 0],
            "{}",
            file.display()
        );
    }
}
