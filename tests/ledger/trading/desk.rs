//! A story with tokens to trade, and short ways to write offers and to read what they did.
//!
//! Here `@alice` stands for `{alice}`, so that text can go through `format!`.

use std::ops::{Deref, DerefMut};

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::indexer::*;

use crate::memory::BTC_REGTEST;
use crate::story::{Sent, Story, Turn};

pub const DAY: u64 = 86_400;
/// When most of mainnet's gates open.
pub const FLAG_DAY: u64 = 1_786_060_800;
/// When `BATCH_ISSUANCE_LIMITS` does.
pub const TALLY_DAY: u64 = 1_786_838_400;

// A form is an action with its fields and their usual values. `SOURCE` is who sends it.
pub const ORDER: &str = "ORDER|0 GIVE_COIN=BTC GIVE_TICK=AAA GIVE_AMOUNT=10 GIVE_OWNERSHIP= \
    GET_COIN=BTC GET_TICK=BBB GET_AMOUNT=20 GET_OWNERSHIP= GET_ADDRESS= EXPIRATION= ALLOW_LIST= \
    BLOCK_LIST= MEMO=";
pub const SWAP: &str = "SWAP|0 GIVE_COIN=BTC GIVE_TICK=AAA GIVE_AMOUNT=10 GIVE_OWNERSHIP= \
    GET_COIN=BTC GET_TICK=BBB GET_AMOUNT=20 GET_OWNERSHIP= GET_ADDRESS= EXPIRATION= ALLOW_LIST= \
    BLOCK_LIST= MEMO=";
pub const DISPENSER: &str = "DISPENSER|0 GIVE_COIN=BTC GIVE_TICK=AAA GIVE_AMOUNT=10 \
    GIVE_OWNERSHIP= GIVE_ESCROW=100 GET_COIN=BTC GET_TICK= GET_AMOUNT=0.01 GET_ADDRESS= FIAT_CODE= \
    FIAT_AMOUNT= ORACLE_ADDRESS= EXPIRATION= ALLOW_LIST= BLOCK_LIST= MEMO=";

/// Bob's side of the usual order or swap.
pub const MIRROR: &str = "SOURCE=@bob GIVE_TICK=BBB GIVE_AMOUNT=20 GET_TICK=AAA GET_AMOUNT=10";
/// Turns any usual offer into a sale of the ownership.
pub const OWNERSHIP: &str = "GIVE_OWNERSHIP=1 GIVE_AMOUNT= GIVE_ESCROW=";

const NAMES: [&str; 8] = [
    "alice", "bob", "carol", "dave", "erin", "gas", "donate", "fees",
];

/// The source and the text of a form with `changes`, of which the last to name a field wins.
pub fn write(form: &str, changes: &str) -> (String, String) {
    let value = |field: &str| {
        let (name, usual) = field.split_once('=').unwrap();
        let mut changes = changes.split_whitespace().rev();
        let changed = changes.find_map(|change| change.strip_prefix(name)?.strip_prefix('='));
        changed.unwrap_or(usual).to_owned()
    };
    let mut words = form.split_whitespace();
    let action = words.next().unwrap().to_owned();
    let text = words.fold(action, |text, field| text + "|" + &value(field));
    (value("SOURCE=@alice"), text)
}

/// The fields of an offer by `source`, with each side such as `10 AAA`. `BTC` is the coin.
pub fn terms(source: &str, give: &str, get: &str) -> String {
    let side = |name: &str, side: &str| {
        let (amount, tick) = side.split_once(' ').unwrap();
        let tick = if tick == "BTC" { "" } else { tick };
        match amount {
            "all" => format!("{name}_TICK={tick} {name}_AMOUNT= {name}_OWNERSHIP=1"),
            _ => format!("{name}_TICK={tick} {name}_AMOUNT={amount}"),
        }
    };
    format!(
        "SOURCE={source} {} {}",
        side("GIVE", give),
        side("GET", get)
    )
}

pub fn first_action(turn: &Turn) -> u64 {
    turn.rows::<Action>()[0].action_index
}

/// The names of a block's actions; those that belong to no transaction are in brackets.
pub fn trail(turn: &Turn) -> String {
    let name = |action: Action| match action.tx_index {
        Some(_) => action.action_id,
        None => format!("[{}]", action.action_id),
    };
    Vec::from_iter(turn.rows().into_iter().map(name)).join(" ")
}

pub struct Desk(pub Story);

impl Deref for Desk {
    type Target = Story;

    fn deref(&self) -> &Story {
        &self.0
    }
}

impl DerefMut for Desk {
    fn deref_mut(&mut self) -> &mut Story {
        &mut self.0
    }
}

impl Desk {
    /// Alice owns AAA, Bob BBB and Carol NFT, which has no decimals. Each of them holds 1000 of
    /// all three, and 99 XCHAIN.
    pub fn new() -> Self {
        Self::stocked(Story::on(BTC_REGTEST, 100, 1_700_000_000))
    }

    /// The same on BTC mainnet, shortly before `FLAG_DAY`, with the next block at `height`.
    pub fn mainnet(height: u64) -> Self {
        let chain = ChainId::new(Coin::Btc, Network::Mainnet);
        Self::stocked(Story::on(chain, height - 1, FLAG_DAY - 1_000))
    }

    fn stocked(story: Story) -> Self {
        let people = ["@alice", "@bob", "@carol"];
        let mut sent = vec![("@gas", "ISSUE|0|XCHAIN|21000000||8")];
        sent.extend(people.map(|person| (person, "MINT|0|XCHAIN|100")));
        let issues = [
            "ISSUE|0|AAA|9000||8",
            "ISSUE|0|BBB|9000||8",
            "ISSUE|0|NFT|9000||0",
        ];
        sent.extend(people.into_iter().zip(issues));
        for mint in ["MINT|0|AAA|1000", "MINT|0|BBB|1000", "MINT|0|NFT|1000"] {
            sent.extend(people.map(|person| (person, mint)));
        }
        let mut desk = Self(story);
        let statuses = desk.together(&sent).statuses;
        assert!(
            statuses.iter().all(|status| status == "valid"),
            "{statuses:?}"
        );
        desk
    }

    /// Erin and NAP sleep, and VIP blocks Alice and Dave. Gives a list of ticks.
    pub fn add_obstacles(&mut self) -> u64 {
        let blocked = self.list("@alice|@dave");
        self.ok("@erin", "SLEEP|0|-1");
        self.ok("@carol", "ISSUE|0|NAP|1000||8");
        self.ok("@carol", "SLEEP|1|-1|NAP");
        self.ok("@carol", "ISSUE|0|VIP|1000||8");
        self.ok("@carol", &format!("ISSUE|5|VIP||{blocked}"));
        self.ok("@carol", "LIST|0|1||AAA")
    }

    pub fn list(&mut self, addresses: &str) -> u64 {
        self.ok("@gas", &format!("LIST|0|2||{addresses}"))
    }

    /// Besides the names, `@long` is one character too long for a memo.
    pub fn expand(&self, text: &str) -> String {
        let text = text.replace("@long", &"m".repeat(251));
        let braced = |text: String, name| text.replace(&format!("@{name}"), &format!("{{{name}}}"));
        self.fill(&NAMES.into_iter().fold(text, braced))
    }

    #[track_caller]
    pub fn together(&mut self, sent: &[(impl AsRef<str>, impl AsRef<str>)]) -> Turn {
        let sent = Vec::from_iter(
            sent.iter()
                .map(|(source, data)| (self.expand(source.as_ref()), self.expand(data.as_ref()))),
        );
        let sent = sent
            .iter()
            .map(|(source, data)| -> Sent { (source, data, &[]) });
        self.block(&Vec::from_iter(sent))
    }

    #[track_caller]
    pub fn send(&mut self, source: &str, data: &str) -> Turn {
        self.together(&[(source, data)])
    }

    #[track_caller]
    pub fn ok(&mut self, source: &str, data: &str) -> u64 {
        let (source, data) = (self.expand(source), self.expand(data));
        self.valid(&source, &data)
    }

    #[track_caller]
    pub fn pay(&mut self, source: &str, data: &str, outputs: &[(&str, &str)]) -> Turn {
        let addresses = Vec::from_iter(outputs.iter().map(|output| self.expand(output.0)));
        let outputs = addresses
            .iter()
            .zip(outputs)
            .map(|(to, output)| (to.as_str(), output.1));
        let (source, data) = (self.expand(source), self.expand(data));
        self.block(&[(&source, &data, &Vec::from_iter(outputs))])
    }

    #[track_caller]
    pub fn offer(&mut self, form: &str, changes: &str) -> Turn {
        self.together(&[write(form, changes)])
    }

    /// An offer that must be valid; gives its action index.
    #[track_caller]
    pub fn open(&mut self, form: &str, changes: &str) -> u64 {
        let (source, data) = write(form, changes);
        self.ok(&source, &data)
    }

    #[track_caller]
    pub fn order(&mut self, source: &str, give: &str, get: &str) -> Turn {
        let turn = self.offer(ORDER, &terms(source, give, get));
        assert_eq!(turn.statuses, ["valid"]);
        turn
    }

    /// An empty block at that time.
    #[track_caller]
    pub fn at(&mut self, time: u64) -> Turn {
        self.time = time;
        self.block(&[])
    }

    /// Why the chain halts on an offer.
    #[track_caller]
    pub fn halt(mut self, form: &str, changes: &str) -> String {
        let (source, data) = write(form, changes);
        let (source, data) = (self.expand(&source), self.expand(&data));
        self.try_block(&[(&source, &data, &[])])
            .err()
            .unwrap()
            .reason
    }

    /// Each row's changes alone give its reason, and book nothing.
    #[track_caller]
    pub fn each_fails(&mut self, form: &str, rows: &[(&str, &str)]) {
        for (changes, reason) in rows {
            let turn = self.offer(form, changes);
            assert_eq!(turn.statuses, [format!("invalid: {reason}")], "{changes}");
            self.assert_booked(&turn, "");
        }
    }

    /// Pins the order of checks: each row's reason wins with the faults of all later rows added.
    #[track_caller]
    pub fn fails_in_order(&mut self, form: &str, rows: &[(&str, &str)]) {
        let mut faults = String::new();
        for (changes, reason) in rows.iter().rev() {
            faults = format!("{faults} {changes}");
            self.each_fails(form, &[(&faults, reason)]);
        }
    }

    /// `@alice` for her id.
    pub fn who(&self, id: u64) -> String {
        let address = &self.tables.rows::<IndexAddress>()[id as usize - 1].address;
        let mut names = NAMES.iter().map(|name| format!("@{name}"));
        names
            .find(|name| self.expand(name) == *address)
            .unwrap_or(address.clone())
    }

    pub fn tick(&self, id: u64) -> String {
        self.tables.rows::<IndexTicker>()[id as usize - 1]
            .tick
            .clone()
    }

    /// All of a block's entries, in any order, as in `debit @alice 10 AAA, escrow @alice 10 AAA`.
    #[track_caller]
    pub fn assert_booked(&self, turn: &Turn, expected: &str) {
        let sides = [
            (
                "debit",
                Vec::from_iter(turn.rows().into_iter().map(Debit::into_row)),
            ),
            (
                "credit",
                Vec::from_iter(turn.rows().into_iter().map(Credit::into_row)),
            ),
            (
                "escrow",
                Vec::from_iter(turn.rows().into_iter().map(Escrow::into_row)),
            ),
        ];
        let mut booked = Vec::new();
        for (side, rows) in sides {
            for row in rows.into_iter().map(|row| Credit::from_row(row).unwrap()) {
                let (who, tick) = (
                    self.who(row.address_id.unwrap()),
                    self.tick(row.tick_id.unwrap()),
                );
                booked.push(format!("{side} {who} {} {tick}", row.amount));
            }
        }
        let mut expected = Vec::from_iter(expected.split_terminator(',').map(str::trim));
        booked.sort();
        expected.sort();
        assert_eq!(booked, expected);
    }

    /// The addresses and ticks that a block's `nth` action is filed under, sorted.
    pub fn filed(&self, turn: &Turn, nth: u64) -> String {
        let rows = turn.rows::<ActionMapping>().into_iter();
        let rows = rows.filter(|row| row.action_index == first_action(turn) + nth);
        let mut names = Vec::from_iter(rows.map(|row| match row.type_id {
            1 => self.tick(row.id),
            _ => self.who(row.id),
        }));
        names.sort();
        names.join(" ")
    }

    /// The addresses, and then the ticks, to which a block gave ids, in that order.
    pub fn new_names(&self, turn: &Turn) -> String {
        let addresses = turn
            .rows::<IndexAddress>()
            .into_iter()
            .map(|row| self.who(row.id));
        let ticks = turn.rows::<IndexTicker>().into_iter().map(|row| row.tick);
        Vec::from_iter(addresses.chain(ticks)).join(" ")
    }

    /// Every status that an offer has had.
    pub fn history(&self, offer: u64) -> String {
        let orders = self.tables.rows::<OrderStatus>().into_iter();
        let swaps = self.tables.rows::<SwapStatus>().into_iter();
        let dispensers = self.tables.rows::<DispenserStatus>().into_iter();
        let all = orders
            .map(|row| (row.order_action_index, row.status_id))
            .chain(swaps.map(|row| (row.swap_action_index, row.status_id)))
            .chain(dispensers.map(|row| (row.dispenser_action_index, row.status_id)));
        Vec::from_iter(all.filter(|row| row.0 == offer).map(|row| row.1)).join(" ")
    }

    /// A token's owner, and the offer that holds the ownership.
    pub fn owner(&self, tick: &str) -> (String, Option<u64>) {
        let mut tokens = self.tables.rows::<Token>().into_iter();
        let token = tokens
            .find(|token| token.tick_id == self.tick_id(tick))
            .unwrap();
        (self.who(token.owner_id.unwrap()), token.escrow_action_index)
    }
}

/// The amounts of the fees that a block charged.
pub fn fees(turn: &Turn) -> Vec<String> {
    turn.rows::<Fee>()
        .into_iter()
        .filter_map(|fee| fee.amount)
        .collect()
}
