//! Vault payments on a coin chain, beside its ledger.

use serde_json::json;
use tempfile::NamedTempFile;
use xchaind::bridge::transaction::hex;
use xchaind::chain::dev::DevChain;
use xchaind::chain::evm::dev::DevEvm;
use xchaind::cli::bridge_traffic::{EVM_VAULT, VAULT_ACCOUNT, coin_payment, vault_payout};

use crate::desk::{ALICE, NOW, brief};
use crate::on_each_engine;
use crate::replay::file;
use crate::stage::{Stage, evm_section};
use crate::support::site::{Backend, dev_section};
use crate::vaults::vault_deposit;

on_each_engine!(swaps_follow_a_coin_chain_through_a_migration_and_a_reorg);

/// Ethereum, and the sections that follow it and one vault on it and on a coin chain.
pub async fn beside(chain: &str, vault: &str) -> (DevEvm, NamedTempFile, String) {
    let line = |(chain, address)| {
        json!({ "protocol": "thorchain", "chain": chain, "address": address }).to_string()
    };
    let vaults = file(
        &[(chain, vault), ("ETH", &hex(EVM_VAULT))]
            .map(line)
            .join("\n"),
    );
    let ethereum = DevEvm::start(1).await.unwrap();
    let evm = evm_section("ethereum", ethereum.url(), "network = \"regtest\"");
    let sections = format!("[bridges]\nvaults_file = {:?}\n{evm}", vaults.path());
    (ethereum, vaults, sections)
}

async fn swaps_follow_a_coin_chain_through_a_migration_and_a_reorg(backend: Backend) {
    let (bitcoin, [vault, heir, user]) = (
        DevChain::start().await.unwrap(),
        [VAULT_ACCOUNT, 1_001, 2].map(DevChain::address),
    );
    bitcoin.mine(&[]);
    let (ethereum, _vaults, sections) = beside("bitcoin", &vault).await;
    let stage = Stage::start(backend, &(sections + &dev_section(&bitcoin))).await;
    let fields = "status source_chain source_scaled destination_scaled sender recipient";

    let txid = bitcoin.submit(&coin_payment(
        2,
        vault.clone(),
        150_000,
        format!("=:e:{ALICE}"),
    ));
    bitcoin.mine(&[]);
    ethereum.mine(
        NOW,
        vec![vault_payout(
            EVM_VAULT,
            ALICE,
            40_000_000_000_000_000,
            format!("OUT:{txid}"),
        )],
    );
    let out = format!("completed bitcoin 0.0015 0.04 {user} {}", hex(ALICE));
    stage.shows(fields, &[&out]).await;

    let deposit = ethereum.mine(
        NOW,
        vec![vault_deposit(
            ALICE,
            1_000_000_000_000_000_000,
            format!("=:b:{user}"),
        )],
    );
    let payout = |account, satoshis| {
        coin_payment(
            account,
            user.clone(),
            satoshis,
            format!("OUT:{:X}", deposit[0]),
        )
    };
    bitcoin.mine(&[coin_payment(
        VAULT_ACCOUNT,
        heir,
        9_000_000,
        "MIGRATE:7".into(),
    )]);
    bitcoin.mine(&[payout(4, 1_000), payout(1_001, 3_000_000)]);
    let back = |status, paid| format!("{status} ethereum 1 {paid} {} {user}", hex(ALICE));
    stage
        .shows(fields, &[&out, &back("completed", "0.03")])
        .await;

    // Without the migration, the same payout is a stranger's.
    bitcoin.reorg(2, &[vec![], vec![], vec![payout(1_001, 3_000_000)]]);
    crate::support::reaches(&stage.node, bitcoin.tip()).await;
    stage.kill("BTC/regtest", "bridge-correlator").await;
    let tip = bitcoin.mine(&[payout(VAULT_ACCOUNT, 2_000_000)]).height;
    stage
        .shows(fields, &[&out, &back("completed", "0.02")])
        .await;
    let feeds = stage.get("status").json()["feeds"].clone();
    assert_eq!(
        brief(feeds.as_array().unwrap(), "feed height skipped")[0],
        format!("bitcoin {tip} 2")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn without_vaults_only_the_ledger_is_read_and_without_a_ledger_nothing() {
    let bitcoin = DevChain::start().await.unwrap();
    bitcoin.mine(&[]);
    let stage = Stage::start(Backend::Sqlite, &dev_section(&bitcoin)).await;
    let feeds = stage.get("status").json()["feeds"].clone();
    assert_eq!(
        brief(feeds.as_array().unwrap(), "feed height"),
        ["bitcoin:ledger 1"]
    );
    for more in ["ledger = false", "[bridges]\nenabled = false"] {
        let stage = Stage::start(Backend::Sqlite, &(dev_section(&bitcoin) + more)).await;
        assert_eq!(stage.get("status").status, 404);
        assert!(
            !stage
                .site
                .config
                .data_dir
                .join("XChain_Bridge.sqlite")
                .exists()
        );
    }
}

#[cfg(feature = "conformance")]
#[tokio::test(flavor = "multi_thread")]
async fn litecoind_finds_a_payment_from_before_the_start() {
    use bitcoin::script::PushBytesBuf;
    use bitcoin::{Amount, OutPoint, ScriptBuf, Transaction, TxIn, TxOut, Witness, consensus};
    use xchaind::chain::{ChainParams, address};

    use crate::support::litecoind::Litecoind;

    // Scripts that anyone can spend.
    let open = |number: u8| ScriptBuf::from(vec![0x50 + number]);
    let spelt = |script: &ScriptBuf| {
        address::from_script(
            ChainParams::of(Litecoind::CHAIN),
            script.to_p2wsh().as_bytes(),
        )
        .unwrap()
    };
    let (litecoind, user, vault) = (Litecoind::start().await, spelt(&open(1)), spelt(&open(2)));
    let blocks = litecoind.call("generatetoaddress", json!([101, user]));
    let reward = litecoind.call("getblock", json!([blocks[0]]))["tx"][0]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let memo = PushBytesBuf::try_from(format!("=:e:{ALICE}").into_bytes()).unwrap();
    let output = |litoshis, script_pubkey| TxOut {
        value: Amount::from_sat(litoshis),
        script_pubkey,
    };
    let payment = Transaction {
        version: bitcoin::transaction::Version::TWO,
        lock_time: bitcoin::absolute::LockTime::ZERO,
        input: vec![TxIn {
            previous_output: OutPoint::new(reward, 0),
            witness: Witness::from_slice(&[open(1)]),
            ..TxIn::default()
        }],
        output: vec![
            output(4_999_900_000, open(2).to_p2wsh()),
            output(0, ScriptBuf::new_op_return(memo)),
        ],
    };
    litecoind.call(
        "sendrawtransaction",
        json!([consensus::encode::serialize_hex(&payment)]),
    );
    litecoind.call("generatetoaddress", json!([20, user]));

    let (ethereum, _vaults, sections) = beside("litecoin", &vault).await;
    let stage = Stage::start(Backend::Sqlite, &(sections + &litecoind.section())).await;
    assert!(stage.transfers("").is_empty());
    let payouts = [payment.compute_txid().to_string(), "ab".repeat(32)]
        .map(|txid| vault_payout(EVM_VAULT, ALICE, 1, format!("OUT:{txid}")));
    ethereum.mine(NOW, payouts.into());
    let expected = [
        format!("completed 102 49.999 {user}"),
        "pending null null null".into(),
    ];
    stage
        .shows("status source_height source_scaled sender", &expected)
        .await;
}
