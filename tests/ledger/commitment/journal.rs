use std::collections::BTreeMap;

use xchaind::ledger::Ledger;
use xchaind::ledger::traffic::Traffic;
use xchaind::protocol::Amount;
use xchaind::storage::registry::indexer::Escrow;
use xchaind::storage::registry::indexer::commitment::{EscrowJournal, StateRoots};

use super::model::{Model, hex, padded};
use crate::memory::{BTC_REGTEST, run};
use crate::story::{Story, Turn, account};

const FIRST: u64 = 11_200;
const SELL_AAA: &str = "|0|BTC|AAA|10||BTC|BBB|20";
const SELL_BBB: &str = "|0|BTC|BBB|20||BTC|AAA|10";

/// Alice has 100 AAA and Bob 100 BBB; `height` is the next.
fn story(height: u64) -> Story {
    let mut story = Story::on(BTC_REGTEST, height - 7, 1_700_000_000);
    story.valid("{gas}", "ISSUE|0|XCHAIN|21000000||8");
    for (person, tick) in [("{alice}", "AAA"), ("{bob}", "BBB")] {
        story.valid(person, "MINT|0|XCHAIN|100");
        story.valid(person, &format!("ISSUE|0|{tick}|1000||8"));
        story.valid(person, &format!("MINT|0|{tick}|100"));
    }
    story
}

/// Each row is an address, a tick and what it then has locked.
#[track_caller]
fn assert_journal(story: &Story, turn: &Turn, expected: &[(&str, &str, Option<&str>)]) {
    let row = |&(address, tick, locked): &(&str, &str, Option<&str>)| EscrowJournal {
        id: None,
        address_id: story.address_id(address),
        tick_id: story.tick_id(tick),
        locked_amount: locked.map(padded),
        block_index: story.height - 1,
    };
    assert!(
        turn.statuses.iter().all(|status| status == "valid"),
        "{:?}",
        turn.statuses
    );
    assert_eq!(
        turn.rows::<EscrowJournal>(),
        Vec::from_iter(expected.iter().map(row))
    );
}

#[test]
fn the_first_block_lists_every_open_lock_in_the_order_of_history() {
    let mut story = story(FIRST - 4);
    let cancelled = story.valid("{bob}", "ORDER|0|BTC|BBB|1||BTC|XCHAIN|99");
    story.valid("{alice}", "ORDER|0|BTC|AAA|2.5||BTC|XCHAIN|99");
    story.valid("{bob}", &format!("ORDER|1|{cancelled}"));
    let before: StateRoots = story
        .act("{bob}", "ORDER|0|BTC|BBB|3||BTC|XCHAIN|99")
        .rows()
        .remove(0);
    assert_eq!(story.tables.rows::<EscrowJournal>(), []);
    let mut model = Model::default();
    for (address, held) in story.tables.outcome().balances {
        for (tick, amount) in held {
            model.set_amount("BAL", BTC_REGTEST, &address, &tick, &amount);
        }
    }
    assert_eq!(before.balances_root, hex(model.root()));

    let first = story.block(&[]);
    assert_journal(
        &story,
        &first,
        &[("{bob}", "BBB", Some("3")), ("{alice}", "AAA", Some("2.5"))],
    );
    model.set_amount("ESC", BTC_REGTEST, &story.fill("{bob}"), "BBB", "3");
    model.set_amount("ESC", BTC_REGTEST, &story.fill("{alice}"), "AAA", "2.5");
    assert_eq!(
        first.rows::<StateRoots>()[0].balances_root,
        hex(model.root())
    );
    assert_eq!(story.block(&[]).rows::<EscrowJournal>(), []);
}

#[test]
fn a_match_releases_the_makers_lock_and_a_lock_that_ends_in_its_block_has_no_row() {
    for kind in ["ORDER", "SWAP"] {
        let mut story = story(FIRST + 10);
        let offered = story.act("{alice}", &format!("{kind}{SELL_AAA}"));
        assert_journal(&story, &offered, &[("{alice}", "AAA", Some("10"))]);
        let matched = story.act("{bob}", &format!("{kind}{SELL_BBB}"));
        assert_journal(&story, &matched, &[("{alice}", "AAA", None)]);
    }
}

#[test]
fn a_match_of_a_tick_against_itself_releases_what_each_side_gave() {
    for (kind, paid_to) in [
        ("ORDER", ""),
        ("ORDER", "|{carol}"),
        ("SWAP", ""),
        ("SWAP", "|{carol}"),
    ] {
        let mut story = story(FIRST + 10);
        story.valid("{alice}", "SEND|0|AAA|50|{bob}");
        story.valid(
            "{alice}",
            &format!("{kind}|0|BTC|AAA|10||BTC|AAA|20|{paid_to}"),
        );
        let matched = story.act(
            "{bob}",
            &format!("{kind}|0|BTC|AAA|20||BTC|AAA|10|{paid_to}"),
        );
        assert_journal(&story, &matched, &[("{alice}", "AAA", None)]);
    }
}

#[test]
fn a_dispensers_stock_is_its_sources_whoever_refills_buys_or_gets_it_back() {
    let mut story = story(FIRST + 10);
    story.valid("{alice}", "SEND|0|AAA|20|{bob}");
    story.valid("{bob}", "ADDRESS|0|||2");
    let dispenser = story.valid("{alice}", "DISPENSER|0|BTC|AAA|10||50|BTC||0.01|{bob}");
    let refilled = story.act("{bob}", &format!("DISPENSER|2|{dispenser}|20"));
    assert_journal(&story, &refilled, &[("{alice}", "AAA", Some("70"))]);
    let sold = story.block(&[("{carol}", "", &[("{bob}", "0.01")])]);
    assert_journal(&story, &sold, &[("{alice}", "AAA", Some("60"))]);
    story.valid("{bob}", &format!("DISPENSER|1|{dispenser}"));
    story.time += 7_200;
    let closed = story.block(&[]);
    assert_eq!(story.balance("{bob}", "AAA"), "60");
    assert_journal(&story, &closed, &[("{alice}", "AAA", None)]);
}

/// Alice's order admits Bob only once both rest, so it is her cancel that matches them.
#[test]
fn an_escrow_that_is_released_twice_leaves_nothing_locked() {
    let mut story = story(FIRST + 10);
    let list = story.valid("{alice}", "LIST|0|2||{carol}");
    let order = story.valid("{alice}", &format!("ORDER{SELL_AAA}||||{list}"));
    story.valid("{bob}", &format!("ORDER{SELL_BBB}"));
    story.valid("{alice}", &format!("LIST|1|1|{list}||{{bob}}"));
    let cancel = format!("ORDER|1|{order}");
    let turn = story.act("{alice}", &cancel);
    assert_journal(
        &story,
        &turn,
        &[("{alice}", "AAA", None), ("{bob}", "BBB", None)],
    );
}

#[test]
fn in_hostile_traffic_the_locks_of_each_tick_add_up_to_its_escrows() {
    for seed in 0..4 {
        let accounts = (1..=6).map(|number| account(BTC_REGTEST, number));
        let mut traffic = Traffic::new(seed, BTC_REGTEST, accounts.collect()).hostile();
        for height in FIRST - 30..FIRST + 70 {
            for _ in 0..12 {
                traffic.next(height, 1_700_000_000 + height * 600);
            }
        }
        let tables = run(Ledger::new(BTC_REGTEST), traffic.blocks()).unwrap();
        let journal = tables.rows::<EscrowJournal>().into_iter();
        let latest = BTreeMap::from_iter(
            journal.map(|row| ((row.address_id, row.tick_id), row.locked_amount)),
        );
        assert!(latest.len() > 5, "seed {seed}");
        let mut unexplained: BTreeMap<u64, Amount> = BTreeMap::new();
        for row in tables.rows::<Escrow>() {
            *unexplained.entry(row.tick_id.unwrap()).or_default() +=
                &Amount::parse(&row.amount).unwrap();
        }
        for ((_, tick), locked) in latest {
            *unexplained.entry(tick).or_default() -= &Amount::loose(locked.as_deref());
        }
        assert!(unexplained.values().all(Amount::is_zero), "seed {seed}");
    }
}
