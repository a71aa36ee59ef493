//! Random actions of every kind, with hostile fields among them.

use std::collections::{BTreeMap, BTreeSet};

use xchaind::decoder::DecodedBlock;
use xchaind::ledger::hub::NoHub;
use xchaind::ledger::traffic::Traffic;
use xchaind::ledger::{Ledger, support};
use xchaind::protocol::Amount;
use xchaind::storage::registry::indexer::state::{Offer, OfferKind, OfferStatus, UnpaidMatch};
use xchaind::storage::registry::indexer::{Action, Balance, Escrow, Token};

use crate::memory::{BTC_REGTEST, Tables, run};
use crate::story::account;

fn blocks(seed: u64, hostile: bool) -> Vec<DecodedBlock> {
    let mut traffic = Traffic::new(
        seed,
        BTC_REGTEST,
        (1..=6).map(|number| account(BTC_REGTEST, number)).collect(),
    );
    if hostile {
        traffic = traffic.hostile();
    }
    let (mut rng, mut time) = (fastrand::Rng::with_seed(seed), 1_700_000_000);
    for height in 100..200 {
        // Block times can go back.
        time = time + rng.u64(..1_500) - 300;
        for _ in 0..12 {
            traffic.next(height, time);
        }
    }
    traffic.blocks().to_vec()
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
        let tables = run(Ledger::new(BTC_REGTEST), &blocks(seed, true)).unwrap();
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
        tables.audit(BTC_REGTEST).unwrap();
    }
}

#[test]
fn escrows_are_what_offers_have_not_released() {
    for seed in 8..12 {
        let tables = run(Ledger::new(BTC_REGTEST), &blocks(seed, false)).unwrap();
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
    let blocks = blocks(12, true);
    let undisturbed = run(Ledger::new(BTC_REGTEST), &blocks).unwrap();
    let mut tables = Tables::default();
    for run in blocks.chunks(7) {
        let mut ledger = tables.load(BTC_REGTEST);
        run.iter()
            .for_each(|block| tables.apply(&ledger.apply(block, &mut NoHub).unwrap().changes));
    }
    assert!(tables == undisturbed);
}

#[test]
fn the_traffic_has_every_action_valid_and_every_generated_one() {
    let runs = Vec::from_iter(
        (13..16).map(|seed| run(Ledger::new(BTC_REGTEST), &blocks(seed, false)).unwrap()),
    );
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
        .filter(|action| {
            !["COLLECT", "DELEGATE", "PRICE", "STAKE", "UNSTAKE"].contains(&action.action)
        })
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
