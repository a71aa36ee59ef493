//! Rows and retractions as the hub's protocol spells them.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::protocol::js::MAX_SAFE_INTEGER;
use crate::protocol::signing::Signature;
use crate::storage::catalogue::Fallback;
use crate::storage::hub::Mirrored;
use crate::storage::registry::{Cell, Kind, Row, Value};
use crate::sync::server::json::{Object, write_row};

pub const SCHEMA_VERSION: u64 = 4;

/// A row's JSON, with its values unread. For so few columns a list is quicker than a map.
#[derive(Default)]
pub struct Cells<'a>(pub Vec<(&'a str, &'a RawValue)>);

impl Cells<'_> {
    fn get(&self, column: &str) -> Option<&str> {
        let cell = self.0.iter().rfind(|(name, _)| *name == column);
        cell.map(|(_, value)| value.get())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Cells<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Cells<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut row: A) -> Result<Self, A::Error> {
        while let Some(cell) = row.next_entry()? {
            self.0.push(cell);
        }
        Ok(self)
    }
}

/// Takes back what a chain's actions caused, after a reorg.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Retraction {
    pub source_chain: String,
    pub from_action_index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_action_index: Option<u64>,
    /// Rows of later generations stay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retraction_generation: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_block: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retraction_signatures: Option<Vec<Signature>>,
}

/// Columns that the table lacks are dropped. A missing `id` is null.
pub fn read_row(table: Mirrored, cells: &Cells) -> Result<Row, String> {
    let stored = table.stored();
    let mut row = Row::with_capacity(stored.defaults.len());
    for (column, default) in stored.table.columns.iter().zip(&stored.defaults) {
        let problem = |what| format!("{}.{} {what}", table.name(), column.name);
        let value = match cells.get(column.name) {
            None | Some("null") if column.name == "id" => Value::Null,
            Some("null") if *default == Fallback::Value(Value::Null) => Value::Null,
            None | Some("null") => default.value().ok_or_else(|| problem("is missing"))?,
            Some(json) => read_cell(column.kind, json).map_err(problem)?,
        };
        row.push(value);
    }
    Ok(row)
}

/// A pushed row reaches the stream as it was pushed, so text may come as a number, and the reverse.
fn read_cell(kind: Kind, json: &str) -> Result<Value, &'static str> {
    if kind == Kind::Int {
        let number = json.trim_matches('"').parse().ok();
        let number = number.filter(|it| (0..=MAX_SAFE_INTEGER).contains(it));
        return number.map(Value::Int).ok_or("is not a whole number");
    }
    let mut text: String = match json.as_bytes()[0] {
        b'0'..=b'9' => json.into(),
        _ => serde_json::from_str(json).map_err(|_| "is not text")?,
    };
    match kind {
        Kind::WideText(limit) if text.len() > limit && text.chars().count() > limit => {
            return Err("is too long");
        }
        Kind::DateTime => {
            let time = text.trim_end_matches('Z').parse::<jiff::civil::DateTime>();
            let time = time.ok().filter(|it| it.year() >= 1970);
            text = format!("{:.0}", time.ok_or("is not a time")?).replacen('T', " ", 1);
        }
        _ => {}
    }
    Ok(Value::Text(text))
}

/// Without an `id` if that is null, as for a row that was just pushed.
pub fn write(text: &mut Vec<u8>, table: Mirrored, mut row: Row, hidden: &[&str]) {
    let columns = table.table().columns;
    if let Value::Text(time) = &mut row[table.table().position("created_at")] {
        *time = format!("{}.000Z", time.replacen(' ', "T", 1));
    }
    let cells = columns
        .iter()
        .zip(&row)
        .skip(usize::from(row[0] == Value::Null));
    write_row(
        text,
        cells.filter(|(column, _)| !hidden.contains(&column.name)),
    );
}

pub fn inserted_frame(table: Mirrored, row: Row) -> Vec<u8> {
    let mut frame = Object::default();
    frame.field("type", "row:inserted");
    frame.field("table", table.name());
    frame.field("schema_version", SCHEMA_VERSION);
    let hidden: &[_] = match table {
        Mirrored::OraclePrices => &["created_at"],
        _ => &[],
    };
    let text = frame.element();
    text.extend_from_slice(br#""row":"#);
    write(text, table, row, hidden);
    frame.finish()
}

impl Retraction {
    pub fn frame(&self, table: Mirrored) -> Vec<u8> {
        let mut frame = serde_json::json!(self);
        frame["type"] = "row:deleted".into();
        frame["table"] = table.name().into();
        frame["schema_version"] = SCHEMA_VERSION.into();
        frame.to_string().into()
    }

    /// Which rows it hits, in SQL. `None` for a table that is never retracted from.
    pub fn condition(&self, table: Mirrored) -> Option<(String, Row)> {
        let legs: &[_] = match table {
            Mirrored::Rounds | Mirrored::Calls => {
                &[["source_chain", "source_action_index", "push_generation"]]
            }
            Mirrored::OraclePrices => &[["source_chain", "action_index", "push_generation"]],
            Mirrored::Matches => &[
                ["a_chain", "a_action_index", "a_push_generation"],
                ["b_chain", "b_action_index", "b_push_generation"],
            ],
            _ => return None,
        };
        let hit = |[chain, action, generation]: &[&str; 3]| {
            format!("({chain} = ? AND {action} BETWEEN ? AND ? AND {generation} <= ?)")
        };
        let bounds = [
            self.source_chain.clone().into_value(),
            self.from_action_index.into_value(),
            self.to_action_index.unwrap_or(u64::MAX).into_value(),
            self.retraction_generation.unwrap_or(u64::MAX).into_value(),
        ];
        let condition = Vec::from_iter(legs.iter().map(hit)).join(" OR ");
        Some((
            condition,
            legs.iter().flat_map(|_| bounds.clone()).collect(),
        ))
    }

    pub fn signed_text(&self, table: Mirrored) -> String {
        let [to, generation, block] = [
            self.to_action_index,
            self.retraction_generation,
            self.snapshot_block,
        ]
        .map(|number| number.map(|it| it.to_string()).unwrap_or_default());
        let (table, chain, from) = (table.name(), &self.source_chain, self.from_action_index);
        format!("XRETRACTV1|{table}|{chain}|{from}|{to}|{generation}|{block}")
    }
}
