//! Exact row counts that cost what was added since they were last taken.

use std::collections::BTreeMap;

use super::{Header, is_paged};
use crate::limits::REMEMBERED_COUNTS;
use crate::storage::catalogue::{Stored, Travel};
use crate::storage::registry::{Cell, Scope, Value};
use crate::storage::sql::Connection;
use crate::storage::{Database, Reader, StoreError};

pub type Counts = BTreeMap<&'static str, u64>;

/// Counts at earlier blocks, oldest first. Those of a block that is still stored still hold.
#[derive(Default)]
pub struct Tally(Vec<Mark>);

struct Mark {
    block: Header,
    /// For each table, its rows and the highest value of its rising column.
    tables: Vec<(u64, i64)>,
}

impl Tally {
    /// The tip, and the rows of each table that is streamed.
    pub async fn count(
        &mut self,
        reader: &mut Reader,
        database: Database,
    ) -> Result<(Option<Header>, Counts), StoreError> {
        let tip = Header::tip(reader, database).await?;
        while let Some(Mark { block, .. }) = self.0.last() {
            let stored = Header::at_or_below(reader, database, block.height).await?;
            if stored.as_ref() == Some(block) {
                break;
            }
            self.0.pop();
        }
        let streamed = Vec::from_iter(
            database
                .catalogue()
                .iter()
                .filter(|it| is_streamed(database, it)),
        );
        let tables = match self.0.last() {
            Some(mark) if Some(&mark.block) == tip.as_ref() => mark.tables.clone(),
            base => {
                let tables = count_from(reader, database, &streamed, base).await?;
                self.remember(tip.clone(), tables.clone());
                tables
            }
        };
        let named = streamed.iter().zip(tables);
        let counts = named.map(|(stored, (rows, _))| (stored.table.name, rows));
        Ok((tip, counts.collect()))
    }

    /// The oldest mark stays, for a deep reorg.
    fn remember(&mut self, tip: Option<Header>, tables: Vec<(u64, i64)>) {
        if self.0.len() == REMEMBERED_COUNTS {
            self.0.remove(1);
        }
        self.0.extend(tip.map(|block| Mark { block, tables }));
    }
}

async fn count_from(
    reader: &mut Reader,
    database: Database,
    streamed: &[&Stored],
    base: Option<&Mark>,
) -> Result<Vec<(u64, i64)>, StoreError> {
    let connection = reader.connection();
    let (mut tables, mut queries) = (Vec::new(), Vec::new());
    for (place, stored) in streamed.iter().enumerate() {
        let column = rising_column(database, stored, connection);
        tables.push(column.and(base).map_or((0, -1), |base| base.tables[place]));
        let (table, column) = (stored.table.name, column.unwrap_or("0"));
        queries.push(format!(
            "SELECT {place}, COUNT(*), CAST(MAX({column}) AS SIGNED) FROM `{table}` WHERE {column} > ?"
        ));
    }
    let highest = Vec::from_iter(tables.iter().map(|(_, highest)| highest.into_value()));
    for row in connection
        .fetch(&queries.join(" UNION ALL "), &highest)
        .await?
    {
        if let [Value::Int(place), Value::Int(rows), Value::Int(highest)] = row[..] {
            let counted = &mut tables[place as usize];
            *counted = (counted.0 + rows as u64, highest);
        }
    }
    Ok(tables)
}

/// A column that is higher in every new row. `None` if rows also come or go elsewhere.
fn rising_column(
    database: Database,
    stored: &Stored,
    connection: &Connection,
) -> Option<&'static str> {
    match (database, stored.table.name) {
        (Database::Decoder, "pubkeys") => Some("id"),
        (Database::Decoder, "dispensers") | (_, "mappings_files" | "validator_rewards") => None,
        // A stake's return is credited under the old action.
        (_, "credits") if connection.is_foreign() => None,
        _ => match stored.table.scope {
            Scope::Keyed(columns) => Some(columns[0]),
            Scope::Appended(column) if connection.is_foreign() => Some(column),
            _ => Some(connection.dialect().row_id()),
        },
    }
}

fn is_streamed(database: Database, stored: &Stored) -> bool {
    match stored.travel {
        Travel::Never => false,
        Travel::Whole => is_paged(database, stored),
        Travel::FullSnapshot => database == Database::Decoder,
        _ => true,
    }
}
