//! Small helpers for reading rows.

use crate::storage::StoreError;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Connection;

/// A list of ids is padded to one of these lengths, so that few statements are ever prepared.
const LIST_LENGTHS: [usize; 3] = [1, 16, 128];

pub trait Read {
    fn int(&self) -> Option<u64>;
    fn text(&self) -> Option<&str>;
    /// A number becomes a string, as JavaScript cannot hold every one.
    fn into_json(self) -> serde_json::Value;
}

impl Read for Value {
    fn int(&self) -> Option<u64> {
        match self {
            Self::Int(number) => u64::try_from(*number).ok(),
            _ => None,
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    fn into_json(self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Int(number) => number.to_string().into(),
            Self::Text(text) => text.into(),
            Self::Blob(bytes) => String::from_utf8_lossy(&bytes).into(),
        }
    }
}

/// `{ids}` in the statement stands for a list. Each id's rows stay in the statement's order.
pub async fn fetch_in(db: &mut Connection, sql: &str, ids: &[u64]) -> Result<Vec<Row>, StoreError> {
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    ids.dedup();
    let mut rows = Vec::new();
    for chunk in ids.chunks(LIST_LENGTHS[2]) {
        let length = LIST_LENGTHS[LIST_LENGTHS.partition_point(|it| *it < chunk.len())];
        let padded = chunk.iter().cycle().take(length);
        let parameters = Vec::from_iter(padded.map(|id| id.into_value()));
        let sql = sql.replace("{ids}", &vec!["?"; length].join(","));
        rows.extend(db.fetch(&sql, &parameters).await?);
    }
    Ok(rows)
}

/// A condition on a column of status ids.
pub fn has_status(column: &str, status: &str) -> String {
    format!("(SELECT status FROM index_statuses WHERE id = {column}) = '{status}'")
}

/// The index or height that a reply spells as a string.
pub fn index_in(value: &serde_json::Value) -> Option<u64> {
    value.as_str()?.parse().ok()
}

/// Digits alone. One that is too large for a column is in no row either way.
pub fn parse_index(text: &str) -> Option<u64> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u64::MAX))
}

/// A client's text as a column would hold it. MariaDB refuses to compare wider characters.
pub fn storable(text: &str) -> Value {
    Value::Text(text.replace(|c| c > '\u{ffff}', "?"))
}
