//! Each table of actions, declared once: its list, the list's filters, and its action's details.
//!
//! The routes, the indexes and the OpenAPI document all follow from this.

mod data;
mod journal;
mod staking;
mod tokens;
mod trading;

use std::sync::LazyLock;

pub use self::journal::{entry, fee};
use super::fields::{Fields, fields};
use super::index::{Facet, Source};

/// The facet that has every row.
pub const ALL: &str = "all";
const SOURCE: &str = "t.source_id";

pub static LISTS: LazyLock<Vec<List>> = LazyLock::new(|| {
    let groups = [tokens::lists, data::lists, trading::lists, staking::lists];
    let lists = groups.into_iter().flat_map(|lists| lists());
    lists.chain(journal::lists()).collect()
});

pub static DETAILS: LazyLock<Vec<Detail>> = LazyLock::new(|| {
    let groups = [
        tokens::details,
        data::details,
        trading::details,
        staking::details,
    ];
    groups.into_iter().flat_map(|details| details()).collect()
});

static UNLISTED: LazyLock<[Source; 2]> = LazyLock::new(journal::unlisted);

pub fn sources() -> impl Iterator<Item = &'static Source> {
    LISTS.iter().map(|list| &list.source).chain(&*UNLISTED)
}

pub fn list(resource: &str) -> &'static List {
    let found = LISTS.iter().find(|list| list.resource == resource);
    found.expect("the code names only declared lists")
}

pub struct List {
    pub resource: &'static str,
    pub source: Source,
    pub fields: Fields,
    /// The values of `{type}`.
    pub filters: Vec<(&'static str, Filter)>,
    /// Whether it is served with no filter too.
    pub is_served_whole: bool,
}

/// What a filter's `{query}` is. From `Address` on, the facet of the same name has the rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    Block,
    /// A tick that files were linked to.
    LinkedTick,
    Address,
    Tick,
    Index,
    Text,
}

/// What `action/{index}` adds to, and takes from, the fields that every action has.
pub struct Detail {
    pub action: &'static str,
    pub from: String,
    pub fields: Fields,
    pub omitted: &'static [&'static str],
}

/// Of an action that the ledger makes.
fn generated() -> Fields {
    let named = fields().lookup("action FROM index_actions", "a.action");
    (named.text("m.action_index").number("a.action_format")).block("a")
}

/// Of an action that a transaction carries.
pub fn sent() -> Fields {
    (generated().address("t.source").hash("t.tx_hash")).text("t.tx_index")
}

impl List {
    fn new(table: &'static str, fields: Fields) -> Self {
        Self {
            resource: table,
            source: Source {
                table,
                joins: String::new(),
                facets: Vec::new(),
                needs_transaction: true,
                is_counted: true,
                lists_actions: false,
            },
            fields,
            filters: vec![("block", Filter::Block)],
            is_served_whole: false,
        }
    }

    fn named(self, resource: &'static str) -> Self {
        Self { resource, ..self }
    }

    fn joining(mut self, joins: &str) -> Self {
        self.source.joins = joins.into();
        self
    }

    fn with_generated_rows(mut self) -> Self {
        self.source.needs_transaction = false;
        self
    }

    fn uncounted(mut self) -> Self {
        self.source.is_counted = false;
        self
    }

    fn whole(mut self) -> Self {
        self.is_served_whole = true;
        self.facet(ALL, &[&[]])
    }

    fn facet(mut self, name: &'static str, keys: &[&[&str]]) -> Self {
        self.source.facets.push(facet(name, keys));
        self
    }

    /// A row is found by any of the columns.
    fn by(mut self, name: &'static str, filter: Filter, columns: &[&str]) -> Self {
        self.filters.push((name, filter));
        self.facet(name, &Vec::from_iter(columns.chunks(1)))
    }

    fn by_address(self, columns: &[&str]) -> Self {
        self.by("address", Filter::Address, columns)
    }

    fn by_sender(self) -> Self {
        self.by_address(&[SOURCE])
    }

    fn by_token(self, column: &str) -> Self {
        self.by("token", Filter::Tick, &[column])
    }

    fn by_sides(self, source: &str, destination: &str) -> Self {
        let by_source = self.by("source", Filter::Address, &[source]);
        by_source.by("destination", Filter::Address, &[destination])
    }

    fn by_either_side(self, source: &str, destination: &str) -> Self {
        (self.by_address(&[source, destination])).by_sides(source, destination)
    }
}

fn facet(name: &'static str, keys: &[&[&str]]) -> Facet {
    let key = |parts: &&[&str]| parts.iter().map(|part| (*part).to_owned()).collect();
    Facet {
        name,
        keys: keys.iter().map(key).collect(),
    }
}

impl Detail {
    fn new(action: &'static str, table: &str, fields: Fields) -> Self {
        Self {
            action,
            from: format!("{table} m"),
            fields,
            omitted: &[],
        }
    }

    fn joining(mut self, joins: &str) -> Self {
        self.from = format!("{} {joins}", self.from);
        self
    }

    fn generated(self) -> Self {
        let omitted = &["source", "tx_hash", "tx_index"];
        Self { omitted, ..self }
    }
}
