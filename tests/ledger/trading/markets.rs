//! The `markets` table.

use xchaind::storage::registry::indexer::Market;

use super::desk::*;

fn market(desk: &Desk) -> Market {
    desk.tables.rows::<Market>().remove(0)
}

/// Alice sells an amount of AAA to Bob.
fn trade(desk: &mut Desk, amount: &str, cost: &str) {
    let (sold, paid) = (format!("{amount} AAA"), format!("{cost} BBB"));
    desk.order("@bob", &paid, &sold);
    desk.order("@alice", &sold, &paid);
}

#[test]
fn the_first_valid_order_lists_a_pair_with_the_tick_it_gets_first() {
    let mut desk = Desk::new();
    desk.offer(ORDER, "GIVE_AMOUNT=5000");
    desk.open(SWAP, "");
    desk.open(ORDER, "GET_COIN=LTC GET_ADDRESS=@alice");
    assert!(desk.tables.rows::<Market>().is_empty());
    desk.open(ORDER, "");
    desk.open(ORDER, MIRROR);
    desk.order("@alice", "1 AAA", "1 BTC");
    let rows = desk.tables.rows::<Market>();
    let (aaa, bbb) = (desk.tick_id("AAA"), desk.tick_id("BBB"));
    let pairs = rows
        .iter()
        .map(|row| (row.tick1_id, row.tick2_id, row.last_updated.is_some()));
    assert_eq!(Vec::from_iter(pairs), [(bbb, aaa, true), (0, aaa, false)]);
}

#[test]
fn bid_and_ask_are_the_highest_and_lowest_open_price_of_either_side() {
    let mut desk = Desk::new();
    let [_, _, dearest, _] = [
        ("8 BBB", "1 AAA"),
        ("1 AAA", "2 BBB"),
        ("10 BBB", "1 AAA"),
        ("0 BBB", "1 AAA"),
    ]
    .map(|(give, get)| first_action(&desk.order("@alice", give, get)));
    let row = market(&desk);
    assert_eq!(
        [row.tick1_bid, row.tick1_ask, row.tick2_bid, row.tick2_ask],
        ["10", "2", "0.5", "0.1"]
    );
    desk.ok("@alice", &format!("ORDER|1|{dearest}"));
    assert_eq!(market(&desk).tick1_bid, "8");
    desk.at(desk.time + 90 * DAY);
    assert_eq!(market(&desk).tick1_bid, "0");
}

#[test]
fn the_days_figures_follow_the_trades_and_age_without_any() {
    let figures = |row: Market| {
        [
            row.tick1_price,
            row.tick1_24hr_price,
            row.tick1_24hr_high,
            row.tick1_24hr_low,
            row.tick1_24hr_change,
            row.tick1_24hr_volume,
            row.tick2_24hr_volume,
        ]
    };
    let mut desk = Desk::new();
    trade(&mut desk, "1", "3");
    desk.time += 5 * DAY;
    trade(&mut desk, "0.5", "5");
    trade(&mut desk, "0.25", "1");
    assert_eq!(
        figures(market(&desk)),
        ["4", "3", "10", "4", "33.33", "0.75", "6"]
    );
    assert_eq!(market(&desk).tick2_price, "0.25");
    let updated = market(&desk).last_updated.unwrap();
    desk.at(updated + DAY);
    assert_eq!(market(&desk).last_updated, Some(updated));
    desk.at(updated + DAY + 1);
    assert_eq!(figures(market(&desk)), ["4", "4", "0", "0", "0", "0", "0"]);
}
