//! Random actions of every kind, with hostile fields among them.

use std::collections::{BTreeMap, BTreeSet};

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::ledger::hub::Leg;
use xchaind::ledger::traffic::{Federation, Traffic};
use xchaind::ledger::{Ledger, support};
use xchaind::protocol::Amount;
use xchaind::storage::registry::indexer::hub::HubPush;
use xchaind::storage::registry::indexer::state::{Offer, OfferKind, OfferStatus, UnpaidMatch};
use xchaind::storage::registry::indexer::{Action, Balance, Escrow, Fee, Token};

use crate::memory::{BTC_REGTEST, Tables, run_with};
use crate::story::account;

/// With a federation, which now and then matches an offer with one that it makes up.
fn traffic(seed: u64, coin: Coin, hostile: bool) -> Traffic {
    let chain = ChainId::new(coin, Network::Regtest);
    let accounts = (1..=6).map(|number| account(chain, number)).collect();
    let mut traffic = Traffic::new(seed, chain, accounts).with_federation();
    if hostile {
        traffic = traffic.hostile();
    }
    let (mut rng, mut time) = (fastrand::Rng::with_seed(seed), 1_700_000_000);
    for height in 100..200 {
        // Block times can go back.
        time = time + rng.u64(..1_500) - 300;
        for _ in 0..14 {
            traffic.next(height, time);
        }
        let kind = [OfferKind::Order, OfferKind::Swap][rng.usize(..2)];
        if let Some(mut leg) = traffic.open_leg(kind, Coin::Doge) {
            if kind == OfferKind::Order {
                leg.amount = rng.u8(1..12).to_string();
            }
            let other = Leg {
                chain: "DOGE".into(),
                ..leg.clone()
            };
            traffic.expect(Federation::default().matched([leg, other], height, time + 900));
        }
    }
    traffic
}

/// Odd seeds are for Litecoin.
fn tables(seed: u64, hostile: bool) -> (ChainId, Tables) {
    let chain = ChainId::new([Coin::Btc, Coin::Ltc][seed as usize % 2], Network::Regtest);
    let traffic = traffic(seed, chain.coin, hostile);
    let tables = run_with(Ledger::new(chain), traffic.blocks(), &mut traffic.hub());
    (chain, tables.unwrap())
}

fn sums(amounts: impl IntoIterator<Item = (u64, Amount)>) -> BTreeMap<u64, Amount> {
    let mut sums: BTreeMap<u64, Amount> = BTreeMap::new();
    amounts
        .into_iter()
        .for_each(|(tick, amount)| *sums.entry(tick).or_default() += &amount);
    sums.retain(|&tick, sum| tick != 0 && !sum.is_zero());
    sums
}

fn escrows(tables: &Tables) -> BTreeMap<u64, Amount> {
    let rows = tables.rows::<Escrow>().into_iter();
    sums(rows.map(|row| (row.tick_id.unwrap(), Amount::parse(&row.amount).unwrap())))
}

#[test]
fn hostile_traffic_never_halts_and_supply_is_balances_plus_escrows() {
    for seed in 0..8 {
        let (chain, tables) = tables(seed, true);
        let balances = tables.rows::<Balance>();
        assert!(
            balances.iter().all(|row| row.amount.is_positive()),
            "seed {seed}"
        );
        let held = sums(
            balances
                .into_iter()
                .map(|row| (row.tick_id, row.amount))
                .chain(escrows(&tables)),
        );
        for token in tables.rows::<Token>() {
            let held = held.get(&token.tick_id).cloned().unwrap_or_default();
            assert_eq!(
                token.supply,
                held.round(token.decimals).to_string(),
                "seed {seed}"
            );
        }
        tables.audit(chain).unwrap();
    }
}

#[test]
fn escrows_are_what_offers_have_not_released() {
    for seed in 8..12 {
        let (_, tables) = tables(seed, false);
        let offers = BTreeMap::from_iter(
            tables
                .rows::<Offer>()
                .into_iter()
                .map(|offer| (offer.action_index, offer)),
        );
        let holds_its_rest = |offer: &&Offer| match offer.status {
            OfferStatus::Open | OfferStatus::Cancelling | OfferStatus::Expiring => true,
            // An order that has got all it asked for keeps what rounding left over.
            OfferStatus::Complete => offer.kind == OfferKind::Order,
            _ => false,
        };
        let resting = offers
            .values()
            .filter(holds_its_rest)
            .map(|offer| (offer, offer.give_remaining.clone()));
        let sides = |unpaid: UnpaidMatch| {
            [
                (&offers[&unpaid.taker], unpaid.give_amount),
                (&offers[&unpaid.maker], unpaid.get_amount),
            ]
        };
        let sold = tables.rows().into_iter().flat_map(sides);
        let locked = resting
            .chain(sold)
            .filter(|(offer, _)| !offer.gives_ownership);
        assert_eq!(
            sums(locked.map(|(offer, amount)| (offer.give_tick_id, amount))),
            escrows(&tables),
            "seed {seed}"
        );
    }
}

#[test]
fn a_ledger_loaded_from_its_rows_goes_on_as_one_that_never_stopped() {
    let traffic = traffic(12, Coin::Btc, true);
    let (blocks, hub) = (traffic.blocks(), &mut traffic.hub());
    let undisturbed = run_with(Ledger::new(BTC_REGTEST), blocks, hub).unwrap();
    let mut tables = Tables::default();
    for run in blocks.chunks(7) {
        let mut ledger = tables.load(BTC_REGTEST);
        run.iter()
            .for_each(|block| tables.apply(&ledger.apply(block, hub).unwrap().changes));
    }
    assert!(tables == undisturbed);
}

#[test]
fn the_traffic_has_every_action_valid_and_every_generated_one() {
    let runs = Vec::from_iter((8..12).map(|seed| tables(seed, false).1));
    let statuses = runs.iter().flat_map(|tables| tables.outcome().statuses);
    let valid = BTreeSet::from_iter(
        statuses
            .filter(|status| status.valid)
            .map(|status| status.action),
    );
    let amendments = ["ORDER", "SWAP", "DISPENSER"]
        .into_iter()
        .flat_map(|kind| [format!("{kind}_CANCEL"), format!("{kind}_EDIT")]);
    let implemented = support()
        .into_iter()
        .filter(|action| !action.versions.is_empty())
        .map(|action| action.action.into());
    assert_eq!(valid, implemented.chain(amendments).collect());

    let actions = runs.iter().flat_map(Tables::rows::<Action>);
    let generated = BTreeSet::from_iter(
        actions
            .filter(|action| action.tx_index.is_none())
            .map(|action| action.action_id),
    );
    let expected = [
        "COINPAY_EXPIRE",
        "CROSS_SETTLE",
        "DISPENSER_CLOSE",
        "DISPENSER_EXPIRE",
        "ORDER_EXPIRE",
        "ORDER_MATCH",
        "SWAP_EXPIRE",
        "SWAP_MATCH",
    ];
    assert!(
        expected.iter().all(|name| generated.contains(*name)),
        "{generated:?}"
    );
}

#[test]
fn the_federation_keeps_its_quorum_and_every_fee_in_the_coin_is_enough() {
    for seed in [18, 19] {
        let (chain, tables) = tables(seed, false);
        let statuses = tables
            .outcome()
            .statuses
            .into_iter()
            .filter_map(|it| it.status);
        let mut refusals = statuses.filter(|it| {
            ["signer", "coin", "price"]
                .iter()
                .any(|word| it.contains(word))
        });
        assert_eq!(
            refusals.find(|it| !it.contains("snapshot") && !it.contains("for native")),
            None
        );
        assert!(tables.rows::<Fee>().iter().any(|fee| fee.payment_mode == 1));
        let rounds = tables
            .rows::<HubPush>()
            .into_iter()
            .filter_map(|it| it.round);
        let due = [113].into_iter().chain((115..200).step_by(5));
        assert!(chain.coin != Coin::Btc || rounds.eq(due));
    }
}

#[test]
fn traffic_that_was_rewound_goes_on_from_the_ledger_of_that_height() {
    for depth in [2, 40] {
        let mut traffic = traffic(20, Coin::Btc, false);
        traffic.rewind(200 - depth);
        for height in 200 - depth..215 {
            (0..14).for_each(|_| drop(traffic.next(height, 1_700_100_000)));
        }
        let tables = run_with(
            Ledger::new(BTC_REGTEST),
            traffic.blocks(),
            &mut traffic.hub(),
        );
        let statuses = tables
            .unwrap()
            .outcome()
            .statuses
            .into_iter()
            .filter_map(|it| it.status);
        let lost = Vec::from_iter(statuses.filter(|it| it.ends_with("_ACTION_INDEX (unknown)")));
        assert_eq!(lost, [""; 0], "{depth}");
    }
}
