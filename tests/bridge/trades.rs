//! What comes from the hub: XChain's own cross-chain trades, and the prices of coins.

use xchaind::bridge::transaction::hex;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::chain::{ChainId, ChainParams, Coin, Network};
use xchaind::cli::bridge_traffic::{EVM_VAULT, VAULT_ACCOUNT, coin_payment, vault_payout};
use xchaind::ledger::hub::{DueMatch, Leg};
use xchaind::ledger::traffic::Federation;
use xchaind::storage::Database;
use xchaind::storage::registry::{Cell, Value};

use crate::desk::{ALICE, NOW};
use crate::on_each_engine;
use crate::stage::Stage;
use crate::support::eventually;
use crate::support::site::{Backend, RPC_PASSWORD, RPC_USER, chain_section, dev_section};

on_each_engine!(a_match_is_two_transfers_from_the_hub_to_both_settlements);

/// The built-in hub has no listener, so rows are put where it would put them.
async fn in_hub(stage: &Stage, sql: &str, parameters: &[Value]) {
    let mut hub = stage.site.config.engine.hub().connect().await.unwrap();
    hub.execute(sql, parameters).await.unwrap();
}

async fn publish_prices(stage: &Stage, round: u64, time: u64, coin_price: &str) {
    let prices = [
        ("BTC", coin_price),
        ("DOGE", coin_price),
        ("LTC", coin_price),
        ("XCHAIN", "0.5"),
    ];
    for (id, (coin, price)) in (4 * round..).zip(prices) {
        let sql = format!(
            "INSERT INTO price_snapshots (id, round_number, coin_pair, price, block_timestamp) \
             VALUES ({id}, {round}, '{coin}/USD', '{price}', {time})"
        );
        in_hub(stage, &sql, &[]).await;
    }
}

async fn publish_match(stage: &Stage, id: u64, DueMatch { row, validators }: &DueMatch) {
    for (nth, it) in (3 * id..).zip(&validators.validators) {
        let sql = format!(
            "INSERT INTO capability_snapshots (id, snapshot_block, capability, signing_pubkey, amount, source) \
             VALUES ({nth}, {}, 'cross_chain', '{}', '{}', '{}')",
            row.snapshot_block, it.pubkey, it.weight, it.source
        );
        in_hub(stage, &sql, &[]).await;
    }
    let [a, b] = [&row.a, &row.b].map(|it| {
        let tick = it.tick.as_ref().unwrap();
        format!(
            "'{}', {}, '{tick}', '{}', '{}'",
            it.chain, it.action_index, it.amount, it.payout_addr
        )
    });
    let sql = format!(
        "INSERT INTO cross_chain_matches (id, match_id, snapshot_block, network, effective_time, validator_signatures, \
         a_chain, a_action_index, a_tick, a_amount, a_payout_addr, b_chain, b_action_index, b_tick, b_amount, b_payout_addr) \
         VALUES ({id}, '{}', {}, 'regtest', {}, ?, {a}, {b})",
        row.match_id, row.snapshot_block, row.effective_time
    );
    in_hub(
        stage,
        &sql,
        &[row.validator_signatures.clone().into_value()],
    )
    .await;
}

/// One party, on its own chain.
struct Party {
    id: ChainId,
    chain: DevChain,
    /// The tick and the amount that it gives.
    gives: [&'static str; 2],
}

impl Party {
    async fn new(coin: Coin, gives: [&'static str; 2]) -> Self {
        let chain = DevChain::start_as(coin).await.unwrap();
        chain.require(RPC_USER, RPC_PASSWORD);
        Self {
            id: ChainId::new(coin, Network::Regtest),
            chain,
            gives,
        }
    }

    /// All regtest chains spell Base58 alike.
    fn address(account: u32) -> String {
        DevChain::address(2 * account + 1)
    }

    async fn offer(&self, stage: &Stage, other: &Self, payee: u32) -> Leg {
        let ([tick, amount], [wanted, price]) = (self.gives, other.gives);
        let (here, there, payee) = (self.id.coin, other.id.coin, Self::address(payee));
        let fees = ChainParams::of(self.id).fee_address.clone();
        let actions = [
            format!("ISSUE|0|{tick}|1000||2||1000"),
            format!("SWAP|0|{here}|{tick}|{amount}||{there}|{wanted}|{price}||{payee}"),
        ];
        let issue = DevTransaction::action(1, &actions[0]).paying(&fees, 1_000_000);
        self.chain
            .mine_at(NOW, &[issue, DevTransaction::action(1, &actions[1])]);
        let store = stage.site.config.engine.store(self.id, Database::Indexer);
        let mut ledger = store.connect().await.unwrap();
        let sql = "SELECT action_index FROM swaps JOIN index_statuses s ON s.id = status_id WHERE s.status = 'valid'";
        Leg {
            chain: here.to_string(),
            action_index: eventually("the offer", async || ledger.scalar(sql, []).await.unwrap())
                .await,
            kind: "swap".into(),
            tick: Some(tick.into()),
            amount: amount.into(),
            filled_before: "0".into(),
            payout_addr: payee,
            ..Leg::default()
        }
    }
}

async fn a_match_is_two_transfers_from_the_hub_to_both_settlements(backend: Backend) {
    let (alice, bob) = (
        Party::new(Coin::Doge, ["GOLD", "100.5"]).await,
        Party::new(Coin::Ltc, ["SILVER", "7"]).await,
    );
    let sections = [&alice, &bob].map(|it| chain_section(it.id, it.chain.url().as_str()));
    let stage = Stage::start(backend, &sections.concat()).await;
    publish_prices(&stage, 1, NOW - 60, "50").await;
    let legs = [
        alice.offer(&stage, &bob, 5).await,
        bob.offer(&stage, &alice, 6).await,
    ];

    let fields = "protocol status source_chain source_symbol source_scaled destination_chain destination_symbol destination_scaled recipient";
    let (to_alice, to_bob) = (Party::address(5), Party::address(6));
    let gold =
        |status, paid| format!("xchain {status} dogecoin GOLD 100.5 litecoin {paid} {to_alice}");
    let silver =
        |status, paid| format!("xchain {status} litecoin SILVER 7 dogecoin {paid} {to_bob}");
    let pending = [gold("pending", "null null"), silver("pending", "null null")];
    publish_match(
        &stage,
        1,
        &Federation::default().matched(legs.clone(), 1, NOW + 600),
    )
    .await;
    stage.shows(fields, &pending).await;
    in_hub(
        &stage,
        "UPDATE cross_chain_matches SET status = 'retracted'",
        &[],
    )
    .await;
    stage.shows(fields, &[""; 0]).await;

    let matched = Federation::default().matched(legs, 2, NOW + 600);
    publish_match(&stage, 2, &matched).await;
    stage.shows("key", &[&matched.row.match_id; 2]).await;
    // The row came past the hub's own log, so only a new validator reads it.
    for chain in ["DOGE/regtest", "LTC/regtest"] {
        stage.kill(chain, "action-validator").await;
    }
    let mut subscriber = stage.subscribe("").await;
    alice.chain.mine_at(NOW + 600, &[]);
    stage
        .shows(fields, &[&pending[0], &silver("completed", "GOLD 100.5")])
        .await;
    bob.chain.mine_at(NOW + 600, &[]);
    stage
        .shows(
            fields,
            &[
                gold("completed", "SILVER 7"),
                silver("completed", "GOLD 100.5"),
            ],
        )
        .await;
    for _ in 0..2 {
        assert_eq!(
            crate::stage::change(&mut subscriber).await,
            "completed completed"
        );
    }

    // The new block is from before the match's time.
    bob.chain.invalidate(1);
    bob.chain.mine_at(NOW + 599, &[]);
    stage
        .shows(fields, &[&pending[0], &silver("completed", "GOLD 100.5")])
        .await;
    assert_eq!(
        crate::stage::change(&mut subscriber).await,
        "reopened pending"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_coins_value_is_the_hubs_even_if_the_hub_is_read_later() {
    let (bitcoin, vault) = (
        DevChain::start().await.unwrap(),
        DevChain::address(VAULT_ACCOUNT),
    );
    let (ethereum, _vaults, sections) = crate::coins::beside("bitcoin", &vault).await;
    let stage = Stage::start(Backend::Sqlite, &(sections + &dev_section(&bitcoin))).await;
    bitcoin.mine_at(
        NOW,
        &[coin_payment(
            2,
            vault,
            50_000_000,
            format!("=:e:{}", hex(ALICE)),
        )],
    );
    stage.shows("status", &["pending"]).await;
    let memo = format!("OUT:{}", stage.transfers("")[0]["key"].as_str().unwrap());
    ethereum.mine(NOW, vec![vault_payout(EVM_VAULT, ALICE, 1, memo)]);
    for _ in 0..8 {
        bitcoin.mine_at(NOW, &[]);
        ethereum.mine(NOW, Vec::new());
    }
    stage.shows("final usd_value", &["true null"]).await;
    publish_prices(&stage, 1, NOW - 300, "61000.10").await;
    publish_prices(&stage, 2, NOW + 300, "99000").await;
    stage
        .shows("final usd_value usd_origin", &["true 30500.05 hub:1"])
        .await;
}
