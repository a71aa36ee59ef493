//! Starting points, and a block's rows as text that a test can compare.

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::indexer::{
    ActionMapping, Credit, Debit, IndexAddress, IndexTicker, Token,
};

pub use crate::story::{Story, Turn};

pub const ALICE: &str = "{alice}";
pub const BOB: &str = "{bob}";
pub const CAROL: &str = "{carol}";
pub const DAVE: &str = "{dave}";
pub const NONE: [&str; 0] = [];

pub const BTC_MAINNET: ChainId = ChainId::new(Coin::Btc, Network::Mainnet);
/// The block time from which most of mainnet's rule changes hold.
pub const FLAG_DAY: u64 = 1_786_060_800;
pub const BATCH_LIMITS_DAY: u64 = 1_786_838_400;
/// On BTC mainnet, list edits and the status of an unresolvable `^N` start here.
pub const EDITS_HEIGHT: u64 = 963_000;

/// Alice owns GOLD, with 2 decimals and a cap of 1000, and holds all 100 of it and 99 XCHAIN.
/// It is tick 2 and action 5; the addresses are gas, Alice, Bob, Carol and the donation's.
pub fn gold() -> Story {
    with_gold(Story::new())
}

/// The same on BTC mainnet, with the next block at this height and time.
pub fn mainnet(height: u64, time: u64) -> Story {
    let mut story = with_gold(funded(Story::on(BTC_MAINNET, 900_000, 1_700_000_000), 8));
    (story.height, story.time) = (height, time);
    story
}

pub fn funded(mut story: Story, decimals: u8) -> Story {
    story.valid("{gas}", &format!("ISSUE|0|XCHAIN|21000000||{decimals}"));
    for person in [ALICE, BOB, CAROL] {
        story.valid(person, "MINT|0|XCHAIN|100");
    }
    story
}

fn with_gold(mut story: Story) -> Story {
    story.valid(ALICE, "ISSUE|0|GOLD|1000||2||100");
    story
}

/// An ISSUE of version 0, from the tick and then `FIELD=value` words.
pub fn issue(words: &str) -> String {
    let fields = "MAX_SUPPLY MAX_MINT DECIMALS DESCRIPTION MINT_SUPPLY TRANSFER TRANSFER_SUPPLY \
        LOCK_MAX_SUPPLY LOCK_MAX_MINT LOCK_DESCRIPTION LOCK_SLEEP LOCK_CALLBACK CALLBACK_BLOCK \
        CALLBACK_TICK CALLBACK_AMOUNT ALLOW_LIST BLOCK_LIST MINT_ADDRESS_MAX MINT_START_BLOCK \
        MINT_STOP_BLOCK LOCK_MINT LOCK_MINT_SUPPLY MEMO";
    let fields = Vec::from_iter(fields.split(' '));
    let mut values = vec![""; fields.len()];
    let mut words = words.split(' ');
    let tick = words.next().unwrap();
    for (name, value) in words.map(|word| word.split_once('=').unwrap()) {
        values[fields.iter().position(|field| *field == name).unwrap()] = value;
    }
    format!("ISSUE|0|{tick}|{}", values.join("|"))
}

/// Alice's ISSUEs, written as for `issue`, must each fail for the reason beside it.
#[track_caller]
pub fn refuses_issues(story: &mut Story, cases: &[(&str, &str)]) {
    for (words, reason) in cases {
        story.refuses(ALICE, &[(&issue(words), reason)]);
    }
}

/// Alice's action must fail with a bad memo in place of `<memo>`.
#[track_caller]
pub fn refuses_bad_memos(story: &mut Story, data: &str) {
    let cases = [
        (format!("{};", "m".repeat(250)), "MEMO (semicolon)"),
        ("m".repeat(251), "MEMO (length)"),
        ("😀".repeat(126), "MEMO (length)"),
    ];
    for (memo, reason) in cases {
        story.refuses(ALICE, &[(&data.replace("<memo>", &memo), reason)]);
    }
}

/// The statuses of an action's legs or parts, without `invalid: `.
#[track_caller]
pub fn verdicts(story: &mut Story, source: &str, data: &str) -> Vec<String> {
    let statuses = story.act(source, data).statuses.into_iter();
    statuses
        .map(|status| status.replacen("invalid: ", "", 1))
        .collect()
}

/// Puts the ownership of Alice's token in escrow.
pub fn put_up_for_sale(story: &mut Story, tick: &str) {
    story.valid(ALICE, &format!("ORDER|0|BTC|{tick}||1|BTC|XCHAIN|1"));
}

/// Gives Alice's GOLD a new allow list, and returns the list's action.
pub fn allow_only(story: &mut Story, addresses: &str) -> u64 {
    let list = story.valid(ALICE, &format!("LIST|0|2||{addresses}"));
    story.valid(ALICE, &format!("ISSUE|5|GOLD|{list}"));
    list
}

pub fn block_only(story: &mut Story, addresses: &str) -> u64 {
    let list = story.valid(ALICE, &format!("LIST|0|2||{addresses}"));
    story.valid(ALICE, &format!("ISSUE|5|GOLD||{list}"));
    list
}

/// The only row that the block added to a table.
#[track_caller]
pub fn row<R: TableRow>(turn: &Turn) -> R {
    let mut rows = turn.rows();
    assert_eq!(rows.len(), 1);
    rows.remove(0)
}

pub fn token(story: &Story, tick: &str) -> Token {
    let id = story.tick_id(tick);
    story
        .tables
        .rows::<Token>()
        .into_iter()
        .find(|token| token.tick_id == id)
        .unwrap()
}

/// A row's text columns with `|` between them; null is empty.
pub fn texts<const N: usize>(columns: [Option<String>; N]) -> String {
    columns.map(Option::unwrap_or_default).join("|")
}

/// The name that stories use for an address, or else its text.
pub fn person(story: &Story, id: Option<u64>) -> String {
    let rows = story.tables.rows::<IndexAddress>();
    let Some(row) = rows.into_iter().find(|row| Some(row.id) == id) else {
        return "nobody".into();
    };
    let names = [
        "alice", "bob", "carol", "dave", "erin", "gas", "donate", "fees",
    ];
    let name = names
        .into_iter()
        .find(|name| story.fill(&format!("{{{name}}}")) == row.address);
    name.map_or(row.address, String::from)
}

fn tick(story: &Story, id: Option<u64>) -> String {
    let rows = story.tables.rows::<IndexTicker>();
    rows.into_iter()
        .find(|row| Some(row.id) == id)
        .map_or("nothing".into(), |row| row.tick)
}

/// Sends an action, and gives its credits and debits, such as `bob +5 GOLD`, sorted.
#[track_caller]
pub fn entries(story: &mut Story, source: &str, data: &str) -> Vec<String> {
    let turn = story.act(source, data);
    assert!(
        turn.statuses.contains(&"valid".into()),
        "{data}: {:?}",
        turn.statuses
    );
    let credits = turn
        .rows::<Credit>()
        .into_iter()
        .map(|row| (row.address_id, '+', row.amount, row.tick_id));
    let debits = turn
        .rows::<Debit>()
        .into_iter()
        .map(|row| (row.address_id, '-', row.amount, row.tick_id));
    sorted(credits.chain(debits).map(|(address, sign, amount, id)| {
        format!(
            "{} {sign}{amount} {}",
            person(story, address),
            tick(story, id)
        )
    }))
}

/// Sends an action, and gives the ticks and addresses that it is filed under, sorted.
pub fn mappings(story: &mut Story, source: &str, data: &str) -> Vec<String> {
    let rows = story.act(source, data).rows::<ActionMapping>();
    sorted(rows.into_iter().map(|row| match row.type_id {
        1 => tick(story, Some(row.id)),
        _ => person(story, Some(row.id)),
    }))
}

/// Sends an action, and gives the ticks and then the addresses that got an id, in that order.
pub fn new_names(story: &mut Story, source: &str, data: &str) -> Vec<String> {
    let turn = story.act(source, data);
    let ticks = turn.rows::<IndexTicker>().into_iter().map(|row| row.tick);
    let addresses = turn
        .rows::<IndexAddress>()
        .into_iter()
        .map(|row| person(story, Some(row.id)));
    ticks.chain(addresses).collect()
}

pub fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines = Vec::from_iter(lines);
    lines.sort();
    lines
}

/// BTC regtest before anything has an id.
pub fn empty() -> Story {
    Story::on(crate::memory::BTC_REGTEST, 100, 1_700_000_000)
}
