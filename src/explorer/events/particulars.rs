//! Whom and what each action concerns, and the events that tell of it.

use foldhash::HashMap;
use serde_json::json;

use super::Channel;
use crate::explorer::cells::{Read, has_status, index_in};
use crate::explorer::fields::fields;
use crate::explorer::{Object, Outcome, object};
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Connection;

/// Actions that are told of a second time, under this name.
const LIFECYCLE: [(&str, &str); 9] = [
    ("ORDER_MATCH", "ORDER_MATCH"),
    ("ORDER_EXPIRE", "ORDER_EXPIRED"),
    ("SWAP_MATCH", "SWAP_MATCH"),
    ("SWAP_EXPIRE", "SWAP_EXPIRED"),
    ("COINPAY", "COINPAY_FULFILLED"),
    ("COINPAY_EXPIRE", "COINPAY_EXPIRED"),
    ("DISPENSE", "DISPENSE"),
    ("DISPENSER_CLOSE", "DISPENSER_CLOSED"),
    ("DISPENSER_EXPIRE", "DISPENSER_EXPIRED"),
];

/// By action index: whom and what each concerns, and the further data of its events.
#[derive(Default)]
pub struct Particulars {
    pub channels: HashMap<u64, Vec<Channel>>,
    lifecycle: HashMap<u64, Vec<Object>>,
    obligations: HashMap<u64, Vec<Object>>,
}

impl Particulars {
    /// An action is its index, height, kind, transaction hash and source.
    pub async fn read(db: &mut Connection, actions: &[Row]) -> Outcome<Self> {
        let mut particulars = Self::default();
        let indexes = actions.iter().filter_map(|action| action[0].int());
        let Some(range) = indexes.clone().min().zip(indexes.max()) else {
            return Ok(particulars);
        };
        let range = [range.0, range.1].map(u64::into_value);
        for (subjects, from) in concerns() {
            let columns = String::from_iter(subjects.columns());
            let sql = format!(
                "SELECT m.action_index{columns} FROM {from} WHERE m.action_index BETWEEN ? AND ?"
            );
            for row in db.fetch(&sql, &range).await? {
                let channels = particulars.channels.entry(row[0].int().unwrap_or(0));
                channels.or_default().extend(subjects.channels(&row[1..]));
            }
        }
        let of_kind = |kind: &str| {
            let own = actions.iter().filter(|it| it[2].text() == Some(kind));
            Vec::from_iter(own.filter_map(|action| action[0].int()))
        };
        for (kind, from, field) in [
            ("ORDER_MATCH", "order_matches m", "settlement_type"),
            ("DISPENSE", "dispenses m", "dispenser_action_index"),
            (
                "DISPENSER_CLOSE",
                "dispenser_closes m",
                "dispenser_action_index",
            ),
            (
                "DISPENSER_EXPIRE",
                "dispenser_expires m",
                "dispenser_action_index",
            ),
        ] {
            let (field, ids) = (fields().text(field), of_kind(kind));
            (particulars.lifecycle).extend(field.grouped(db, from, "m.action_index", &ids).await?);
        }
        let obligation = fields().address("payer_address payee_address").text(
            "obligation_action_index=action_index order_match_action_index=action_index
             coin_amount expiration",
        );
        let (from, ids) = ("coinpay_obligations m", of_kind("ORDER_MATCH"));
        particulars.obligations = obligation.grouped(db, from, "m.action_index", &ids).await?;
        for (index, rows) in &particulars.lifecycle {
            let dispenser = rows[0].get("dispenser_action_index").and_then(index_in);
            let channels = particulars.channels.entry(*index).or_default();
            channels.extend(dispenser.map(Channel::Dispenser));
        }
        Ok(particulars)
    }

    /// The kind, the action's name and the data of each.
    pub fn events<'a>(&mut self, action: &'a Row) -> Vec<(&'static str, Option<&'a str>, Object)> {
        let (index, name) = (action[0].int().unwrap_or(0), action[2].text());
        let mut common = object(json!({
            "action_index": index.to_string(),
            "block_index": action[1].clone().into_json(),
            "tx_hash": action[3].text(),
            "source": action[4].text(),
            "status": null,
        }));
        let mut events = vec![("NEW_ACTION", name, common.clone())];
        events[0].2.insert("action".into(), name.into());
        let obligations = self.obligations.remove(&index).into_iter().flatten();
        events.extend(obligations.map(|data| ("COINPAY_REQUIRED", None, data)));
        if let Some((_, kind)) = LIFECYCLE.iter().find(|(it, _)| Some(*it) == name) {
            common.extend(
                self.lifecycle
                    .remove(&index)
                    .into_iter()
                    .flatten()
                    .flatten(),
            );
            events.push((kind, name, common));
        }
        events
    }
}

/// The id expressions of a row that name something with a channel.
enum Subjects {
    /// Addresses, then ticks.
    Names(Vec<String>, Vec<String>),
    Market,
    Dispenser,
}

/// Where to find whom an action concerns, besides its source.
fn concerns() -> Vec<(Subjects, &'static str)> {
    let names = |addresses: &[&str], ticks: &[&str]| {
        let [addresses, ticks] = [addresses, ticks].map(|it| it.iter().map(|it| (*it).to_owned()));
        Subjects::Names(addresses.collect(), ticks.collect())
    };
    let mapped = |kind| format!("CASE WHEN m.type_id = {kind} THEN m.id END");
    let is_valid = has_status("m.status_id", "valid");
    let addressee = format!("CASE WHEN {is_valid} THEN m.destination_id END");
    let parties = ["m.payer_address_id", "m.payee_address_id"];
    vec![
        (names(&[&mapped(2)], &[&mapped(1)]), "mappings_actions m"),
        (names(&["m.address_id"], &["m.tick_id"]), "credits m"),
        (names(&["m.address_id"], &["m.tick_id"]), "debits m"),
        (names(&[&addressee], &[]), "messages m"),
        (names(&parties, &[]), "coinpay_obligations m"),
        (
            names(&["o.payer_address_id", "o.payee_address_id"], &[]),
            "coinpay_expires m \
             LEFT JOIN coinpay_obligations o ON o.action_index = m.obligation_action_index",
        ),
        (
            Subjects::Market,
            "order_statuses m LEFT JOIN orders o ON o.action_index = m.order_action_index",
        ),
        (
            Subjects::Market,
            "order_matches m LEFT JOIN orders o ON o.action_index = m.give_action_index",
        ),
        (Subjects::Dispenser, "dispenser_statuses m"),
        (Subjects::Dispenser, "dispenser_edits m"),
    ]
}

impl Subjects {
    fn columns(&self) -> Vec<String> {
        let address = |id| format!(", (SELECT address FROM index_addresses WHERE id = {id})");
        let tick = |id: &str| format!(", (SELECT tick FROM index_tickers WHERE id = {id})");
        match self {
            Self::Names(addresses, ticks) => (addresses
                .iter()
                .map(address)
                .chain(ticks.iter().map(|id| tick(id))))
            .collect(),
            Self::Market => ["o.give_tick_id", "o.get_tick_id"].map(tick).into(),
            Self::Dispenser => vec![", m.dispenser_action_index".into()],
        }
    }

    fn channels(&self, cells: &[Value]) -> Vec<Channel> {
        match self {
            Self::Names(addresses, _) => {
                let (addresses, ticks) = cells.split_at(addresses.len());
                let addresses = addresses
                    .iter()
                    .filter_map(Read::text)
                    .map(Channel::address);
                (addresses.chain(ticks.iter().filter_map(Read::text).map(Channel::token))).collect()
            }
            Self::Market => match [0, 1].map(|at| cells[at].text()) {
                [Some(a), Some(b)] => vec![Channel::market(a, b), Channel::market(b, a)],
                _ => Vec::new(),
            },
            Self::Dispenser => Vec::from_iter(cells[0].int().map(Channel::Dispenser)),
        }
    }
}
