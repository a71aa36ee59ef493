//! A node that follows built-in EVM chains and nothing else.

use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::FutureExt;
use xchaind::bridge::transaction::hex;
use xchaind::chain::evm::dev::{DevEvm, Limits};
use xchaind::cli::bridge_traffic::{Relay, paying, shipped};
use xchaind::probe::Probe;

use crate::desk::{ALICE, NOW};
use crate::engines::RELAY;
use crate::on_each_engine;
use crate::stage::{Stage, change, evm_section, two_chains};
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::support::within;

on_each_engine!(
    a_reorg_on_either_side_is_told_to_subscribers,
    a_panic_at_any_step_loses_and_repeats_nothing,
    a_leg_from_before_the_start_is_searched_for,
);

fn idle(chain: &DevEvm, blocks: u64, from: u64) {
    (0..blocks).for_each(|nth| drop(chain.mine(from + nth, Vec::new())));
}

async fn a_reorg_on_either_side_is_told_to_subscribers(backend: Backend) {
    let (ethereum, base, sections) = two_chains("").await;
    let stage = Stage::start(backend, &sections).await;
    let mut subscriber = stage.subscribe("").await;
    ethereum.mine(NOW, vec![RELAY.deposit()]);
    assert_eq!(change(&mut subscriber).await, "detected pending");
    base.mine(NOW, vec![RELAY.fill()]);
    assert_eq!(change(&mut subscriber).await, "completed completed");
    let id = stage.transfers("")[0]["id"].as_str().unwrap().to_owned();

    base.invalidate(1);
    idle(&base, 1, NOW);
    assert_eq!(change(&mut subscriber).await, "reopened pending");
    ethereum.invalidate(1);
    idle(&ethereum, 3, NOW);
    assert_eq!(change(&mut subscriber).await, "withdrawn pending");
    assert_eq!(stage.get(&format!("transfers/{id}")).status, 404);

    base.mine(NOW, vec![RELAY.fill()]);
    assert_eq!(change(&mut subscriber).await, "detected pending");
    ethereum.mine(NOW + 5, vec![RELAY.deposit()]);
    assert_eq!(change(&mut subscriber).await, "completed completed");
    idle(&base, 8, NOW + 9);
    idle(&ethereum, 8, NOW + 9);
    assert_eq!(change(&mut subscriber).await, "finalized completed");
    stage.shows("id final", &[format!("{id} true")]).await;

    // Whoever comes back is served from the database.
    let mut late = stage.subscribe("after=2").await;
    assert_eq!(change(&mut late).await, "reopened pending");
    assert_eq!(late.next().await["seq"], 4);
    assert_eq!(stage.get("subscribe?after=99").status, 410);
}

async fn a_panic_at_any_step_loses_and_repeats_nothing(backend: Backend) {
    let (ethereum, base, sections) = two_chains("start_height = 0").await;
    let steps = AtomicU64::new(0);
    let probe = Probe::new(move |_, _| {
        let step = steps.fetch_add(1, Ordering::Relaxed);
        async move { assert!(step > 40 || step % 5 != 2, "as planned") }.boxed()
    });
    let stage = Stage::on(Site::new(backend, &sections), probe).await;
    let (mut subscriber, mut completed) = (stage.subscribe("after=0").await, Vec::new());
    for id in 0..10 {
        base.mine(NOW, vec![Relay { id, ..RELAY }.fill()]);
        ethereum.mine(NOW, vec![Relay { id, ..RELAY }.deposit()]);
        while completed.len() as u64 <= id {
            let frame = subscriber.next().await;
            assert!(
                frame["change"] != "withdrawn" && frame["change"] != "reopened",
                "{frame}"
            );
            completed
                .extend((frame["change"] == "completed").then(|| frame["transfer"]["key"].clone()));
        }
    }
    let keys = Vec::from_iter((0..10).map(|id| format!("1:{id}")));
    assert_eq!(completed, keys);
    stage.shows("key", &keys).await;
}

async fn a_leg_from_before_the_start_is_searched_for(backend: Backend) {
    let (ethereum, base, sections) = two_chains("").await;
    let [sought, bystander, back] = [1, 2, 3].map(|id| Relay { id, ..RELAY });
    idle(&ethereum, 300, NOW - 600);
    let deposits = ethereum.mine(NOW - 300, vec![sought.deposit(), bystander.deposit()]);
    let back = Relay {
        route: ["base", "ethereum"],
        ..back
    };
    let fills = ethereum.mine(NOW - 299, vec![back.fill()]);
    idle(&ethereum, 298, NOW - 298);
    ethereum.limit(Limits {
        log_range: Some(50),
        ..Limits::default()
    });
    let stage = Stage::start(backend, &sections).await;
    let later = base.mine(NOW - 290, vec![sought.fill(), back.deposit()]);
    let pair = |source, destination| format!("completed {} {}", hex(source), hex(destination));
    let expected = [pair(deposits[0], later[0]), pair(later[1], fills[0])];
    stage
        .shows("status source_tx destination_tx", &expected)
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_providers_limits_cost_no_leg() {
    for (whole_blocks, gas) in [(true, "gaszip completed true"), (false, "")] {
        let more = format!("start_height = 0\nconfirmations = 3\nwhole_blocks = {whole_blocks}");
        let (ethereum, base, sections) = two_chains(&more).await;
        let [here, there] = ["ethereum", "base"].map(|it| shipped(it).gaszip.unwrap());
        ethereum.mine(NOW, vec![paying(ALICE, here.account, 1_000, [1, 0, 54])]);
        base.mine(NOW, vec![paying(there.payer, ALICE, 990, [])]);
        for id in 0..20 {
            ethereum.mine(NOW, vec![Relay { id, ..RELAY }.deposit()]);
            base.mine(NOW, vec![Relay { id, ..RELAY }.fill()]);
            for chain in [&ethereum, &base] {
                idle(chain, 4, NOW);
                chain.limit(Limits {
                    log_range: Some(10),
                    busy_every: Some(40),
                    has_no_finalized: true,
                });
            }
        }
        let stage = Stage::start(Backend::Sqlite, &sections).await;
        let mut expected = vec!["across completed true"; 20];
        expected.extend((!gas.is_empty()).then_some(gas));
        // At the tip, all that was read has been matched.
        assert_eq!(
            crate::desk::brief(&stage.transfers(""), "protocol status final"),
            expected
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lower_start_reads_the_chain_again_and_a_restart_keeps_its_place() {
    let (ethereum, base, sections) = two_chains("").await;
    ethereum.mine(NOW, vec![Relay { id: 1, ..RELAY }.deposit()]);
    idle(&ethereum, 2, NOW);
    let site = Stage::start(Backend::Sqlite, &sections).await.stop().await;
    ethereum.mine(NOW, vec![Relay { id: 2, ..RELAY }.deposit()]);
    idle(&ethereum, 2, NOW);
    let stage = Stage::on(site, Probe::default()).await;
    stage.shows("key", &["1:2"]).await;
    let mut site = stage.stop().await;
    let text = std::fs::read_to_string(site.file()).unwrap();
    site.reconfigure(&text.replace("poll_interval_ms", "start_height = 0\npoll_interval_ms"));
    Stage::on(site, Probe::default())
        .await
        .shows("key", &["1:1", "1:2"])
        .await;
    drop(base);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_of_another_chain_halts_and_its_key_is_never_shown() {
    let base = DevEvm::start(8453).await.unwrap();
    let site = Site::new(
        Backend::Sqlite,
        &evm_section("Ethereum", format!("{}v3/my-api-key", base.url()), ""),
    );
    let finished = Process::at(&site, "run --exit-at-tip").finish().await;
    assert!(
        finished
            .stderr
            .contains("has chain id 8453, and ethereum has 1"),
        "{finished:?}"
    );
    assert!(!finished.status.success() && !finished.stderr.contains("my-api-key"));

    let site = Site::new(Backend::Sqlite, &evm_section("base", base.url(), ""));
    within("a sync", Process::at(&site, "run --exit-at-tip").succeeds()).await;
    assert!(site.config.data_dir.join("XChain_Bridge.sqlite").exists());
}

#[test]
fn mistakes_in_the_configuration_are_named() {
    let base = evm_section("base", "http://unused.invalid", "");
    let coin = "[[chain]]\ncoin = \"BTC\"\nnetwork = \"regtest\"\nrpc_url = \"http://unused.invalid\"\nrpc_cookie_file = \"c\"\n";
    let mistakes = [
        (
            evm_section("etherium", "http://unused.invalid", ""),
            "line 2, chain: expected one of arbitrum",
        ),
        (
            evm_section("base", "wss://unused.invalid/key", ""),
            "line 3, rpc_url: expected an http",
        ),
        (base.repeat(2), "base is configured twice"),
        (format!("{coin}{base}"), "one network, here regtest"),
        (
            format!("[bridges]\nvaults_file = \"none\"\n{base}"),
            "line 2, vaults_file: cannot read",
        ),
        (
            format!("[bridges]\nvaults_file = \"vaults\"\n{coin}"),
            "is not an address of BTC/regtest",
        ),
        (
            format!("[bridges]\nbridge_files = [\"vaults\"]\n{base}"),
            "unknown field `chain`",
        ),
        (
            format!("[bridges]\nstart_heights = {{ ETH = 1 }}\n{base}"),
            "expected BTC, LTC or DOGE",
        ),
    ];
    let directory = tempfile::tempdir().unwrap();
    let vault = r#"{"protocol":"maya","chain":"bitcoin","address":"bc1qgpa0uz3ph4076j4f3kjxgzzd6t5298sdtjvwc9"}"#;
    std::fs::write(directory.path().join("vaults"), vault).unwrap();
    for (text, expected) in mistakes {
        let file = directory.path().join("xchaind.toml");
        std::fs::write(&file, text).unwrap();
        let error = xchaind::config::Config::load(&file)
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains(expected) && !error.contains("/key"),
            "{error}"
        );
    }
}
