//! The hub's rows in a scenario.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::to_raw_value;
use serde_json::{Map, Value};

use crate::hub::role::LOCK_SECONDS;
use crate::hub::wire::{Cells, read_row};
use crate::storage::hub::Mirrored;
use crate::storage::registry::Row;

/// `{table: [row, ...]}`, with the tables and columns of the hub's snapshot.
#[derive(Clone, Debug, Default)]
pub struct HubRows(pub Vec<(Mirrored, Row)>);

impl<'de> Deserialize<'de> for HubRows {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let mut rows = Vec::new();
        for (name, listed) in BTreeMap::<String, Vec<Map<String, Value>>>::deserialize(json)? {
            let unknown = || de::Error::custom(format!("a hub has no table {name:?}"));
            let table = Mirrored::named(&name).ok_or_else(unknown)?;
            for cells in listed {
                rows.push((table, read(table, cells).map_err(de::Error::custom)?));
            }
        }
        Ok(Self(rows))
    }
}

/// A list, such as of signatures, may be written as itself and not as the text that holds it.
fn read(table: Mirrored, mut cells: Map<String, Value>) -> Result<Row, String> {
    if let Some(name) = cells.keys().find(|it| table.stored().column(it).is_none()) {
        return Err(format!("{} has no column {name:?}", table.name()));
    }
    for (column, value) in &mut cells {
        if let Value::String(text) = value {
            set_case(column, text);
        }
    }
    if let Some(time) = cells.get("block_time").and_then(Value::as_u64) {
        cells
            .entry("effective_at")
            .or_insert(time.saturating_add(LOCK_SECONDS).into());
    }
    let raw = |value: &Value| match value {
        Value::Array(_) => to_raw_value(&value.to_string()),
        _ => to_raw_value(value),
    };
    let texts = cells
        .values()
        .map(raw)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|it| it.to_string())?;
    let names = cells.keys().map(String::as_str);
    let cells = names.zip(texts.iter().map(|it| &**it));
    read_row(table, &Cells(cells.collect()))
}

/// The rules compare a hub's codes exactly, so one typed in another case would be passed over.
fn set_case(column: &str, text: &mut str) {
    match column.rsplit('_').next() {
        Some("pair" | "coin" | "chain" | "fiat") => text.make_ascii_uppercase(),
        Some("status" | "network" | "kind" | "capability") => text.make_ascii_lowercase(),
        _ => {}
    }
}
