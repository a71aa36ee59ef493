//! What a client asks to subscribe to.

use serde_json::{Value, json};

use crate::explorer::catalogue::DETAILS;
use crate::explorer::events::{Channel, Event, Since};

pub const CHANNELS: &str =
    "blocks actions mempool network attestation address token market dispenser bet_feed";
/// As the protocol lists them. Every other action that we implement is taken too.
pub const TYPES: &str = "ORDER ORDER_MATCH ORDER_EXPIRE COINPAY COINPAY_EXPIRE SWAP SWAP_MATCH \
    SWAP_EXPIRE DISPENSER DISPENSE DISPENSER_CLOSE DISPENSER_EXPIRE SEND SWEEP AIRDROP DIVIDEND \
    ISSUE MINT DESTROY BROADCAST CALLBACK FILE MESSAGE LIST LINK SLEEP DEPLOY EXECUTE DEPOSIT \
    WITHDRAW STAKE UNSTAKE DELEGATE COLLECT ATTEST BET BET_EXPIRE PRICE ANCHOR XCALL NODEPROOF \
    COINPAY_REQUIRED COINPAY_FULFILLED COINPAY_EXPIRED ORDER_EXPIRED SWAP_EXPIRED DISPENSER_CLOSED \
    DISPENSER_EXPIRED BET_EXPIRED BET_CLOSED ATTESTATION_REQUEST ATTESTATION_RESPONSE";

/// An error's code and message.
pub type Problem = (&'static str, String);

/// A channel, and the keys that name it in replies.
pub type Target = (Channel, Value);

#[derive(Clone, PartialEq)]
pub struct Filter {
    types: Option<Vec<String>>,
    pub fields: Option<Vec<String>>,
    pub once: bool,
    pub shows_cursors: bool,
}

pub struct Resume {
    of_actions: Since,
    of_blocks: Since,
}

/// As JavaScript judges it.
pub fn is_set(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}

pub fn targets(message: &Value) -> Result<Vec<Target>, Problem> {
    let names = message["channels"].as_array().filter(|it| !it.is_empty());
    let names = names.ok_or_else(|| bad_channel("channels must be a non-empty array"))?;
    let mut targets = Vec::new();
    for name in names {
        targets.extend(of_channel(&spelled(name), &message["params"])?);
    }
    Ok(targets)
}

fn of_channel(name: &str, params: &Value) -> Result<Vec<Target>, Problem> {
    let whole = |channel| Ok(vec![(channel, json!({ "channel": name }))]);
    let (one, many) = match name {
        "blocks" => return whole(Channel::Blocks),
        "actions" => return whole(Channel::Actions),
        "mempool" => return whole(Channel::Mempool),
        "network" => return whole(Channel::Network),
        "attestation" => return whole(Channel::Attestation),
        "address" => ("address", "addresses"),
        "token" => ("tick", "ticks"),
        "market" => ("tick1+tick2", "pairs"),
        "dispenser" | "bet_feed" => ("action_index", "action_indexes"),
        _ => return Err(bad_channel(format!("Unknown channel: {name}"))),
    };
    let single = match name {
        "market" => json!([params["tick1"], params["tick2"]]),
        _ => params[one].clone(),
    };
    let entities = match params[many].as_array() {
        Some(several) if name != "token" || single.is_null() => several.clone(),
        _ => vec![single],
    };
    let word = |value: &Value| value.as_str().filter(|it| !it.is_empty()).map(String::from);
    let target = |entity: &Value| {
        let (channel, mut keys) = match name {
            "address" => (Channel::address(&word(entity)?), json!({ one: entity })),
            "token" => (Channel::token(&word(entity)?), json!({ one: entity })),
            "market" => (
                Channel::market(&word(&entity[0])?, &word(&entity[1])?),
                json!({ "tick1": entity[0], "tick2": entity[1] }),
            ),
            _ => {
                let index = Since::index(entity).filter(|it| it.to_string() == spelled(entity))?;
                let channel = match name {
                    "dispenser" => Channel::Dispenser(index),
                    _ => Channel::BetFeed(index),
                };
                (channel, json!({ one: index.to_string() }))
            }
        };
        keys["channel"] = name.into();
        Some((channel, keys))
    };
    let targets: Option<Vec<_>> = entities.iter().map(target).collect();
    let missing = || bad_channel(format!("{name} channel requires {one} or {many} param"));
    targets.filter(|it| !it.is_empty()).ok_or_else(missing)
}

impl Filter {
    pub fn parse(params: &Value) -> Result<Self, Problem> {
        let words = |name: &str, code, problem: &str| {
            let given = Some(params[name].clone()).filter(is_set);
            let words = given.map(serde_json::from_value::<Vec<String>>).transpose();
            words.map_err(|_| (code, format!("{name} must be {problem}")))
        };
        let types = words("types", "INVALID_TYPE", "an array")?;
        let mut known = TYPES.split(' ').chain(DETAILS.iter().map(|it| it.action));
        let known = Vec::from_iter(&mut known);
        if let Some(unknown) = types
            .iter()
            .flatten()
            .find(|it| !known.contains(&it.as_str()))
        {
            return Err(("INVALID_TYPE", format!("Unknown action type: {unknown}")));
        }
        words("statuses", "INVALID_ACTION", "an array")?;
        Ok(Self {
            types,
            fields: words("fields", "INVALID_PARAMS", "an array of strings")?,
            once: is_set(&params["once"]),
            shows_cursors: is_set(&params["cursors"]) || is_set(&params["since_cursor"]),
        })
    }

    pub fn passes(&self, event: &Event) -> bool {
        let is_named = |name: &String| name == event.kind || Some(name) == event.action.as_ref();
        (self.types.as_ref()).is_none_or(|types| types.iter().any(is_named))
    }

    pub fn describe(&self) -> Value {
        json!({ "types": self.types, "fields": self.fields, "once": self.once })
    }
}

impl Resume {
    pub fn parse(params: &Value) -> Result<Option<Self>, Problem> {
        let read = |name: &str, kind: &str, parse: fn(&Value) -> Option<Since>| {
            let given = Some(&params[name]).filter(|it| !it.is_null());
            let wrong = || ("INVALID_PARAMS", format!("{name} must be {kind}"));
            given.map(|it| parse(it).ok_or_else(wrong)).transpose()
        };
        let index = "a non-negative integer";
        let action = read("since_action_index", index, |it| {
            Since::index(it).map(Since::Action)
        })?;
        let block = read("since_block_index", index, |it| {
            Since::index(it).map(Since::Block)
        })?;
        let cursor = read("since_cursor", "an event's cursor", |it| {
            Since::from_cursor(it.as_str()?)
        })?;
        let both = cursor.or(action).or(block).zip(cursor.or(block).or(action));
        Ok(both.map(|(of_actions, of_blocks)| Self {
            of_actions,
            of_blocks,
        }))
    }

    pub fn of(&self, channel: &Channel) -> Since {
        match channel {
            Channel::Blocks | Channel::Network => self.of_blocks,
            _ => self.of_actions,
        }
    }
}

fn spelled(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

fn bad_channel(message: impl Into<String>) -> Problem {
    ("INVALID_CHANNEL", message.into())
}
