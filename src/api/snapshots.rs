//! `/schema`, and the routes that stream rows.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use warp::http::StatusCode;
use warp::reply::{Reply, Response};

use super::gate::{Holding, Pass};
use super::public::{Place, Request, natural};
use super::reply::{self, Answer, Refusal, set_header};
use crate::limits::{LARGEST_LOOKUP_PAGE, LOOKUP_PAGE};
use crate::protocol::js;
use crate::storage::catalogue::Stored;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::{Database, Selection, StoreError, View};
use crate::sync::server::json::Object;
use crate::sync::server::{Contents, Lookups, Rows, export, is_paged};
use crate::sync::{Header, Service};

const BUSY_RETRY_SECONDS: u64 = 30;

/// A streamed reply in the making.
struct Snapshot {
    service: Arc<Service>,
    view: View,
    head: Object,
    headers: Vec<(&'static str, String)>,
    slot: (OwnedSemaphorePermit, Pass),
}

pub fn schema(place: Place) -> Answer {
    let catalogue = place.service()?.topic.database.catalogue();
    let tables = catalogue
        .iter()
        .map(|it| (it.table.name, protocol_definition(it)));
    reply::ok(&place.label(json!({ "tables": BTreeMap::from_iter(tables) })))
}

/// Without the invisible key that is ours.
fn protocol_definition(stored: &Stored) -> String {
    let lines = stored
        .definition
        .lines()
        .filter(|it| !it.contains("`node_row`"));
    let definition = Vec::from_iter(lines).join("\n");
    definition
        .replacen(" IF NOT EXISTS", "", 1)
        .replace(",\n)", "\n)")
}

pub async fn full(place: Place<'_>, request: &Request) -> Answer {
    let mut snapshot = Snapshot::begin(place, request).await?;
    if snapshot.describe_tip(0).await?.is_none() {
        return Err(snapshot.nothing("No blocks in database"));
    }
    for name in ["x-ledger-hash", "x-actions-hash", "x-contract-hash"] {
        // A decoder's are there too, and empty. The tip's come later, and replace these.
        snapshot.headers.insert(0, (name, String::new()));
    }
    let contents = Contents::full(snapshot.service.topic.database);
    Ok(snapshot.stream(Rows::Tables(contents), true))
}

pub async fn since(place: Place<'_>, request: &Request, height: &str) -> Answer {
    place.database()?;
    let height = natural(js::parse_int(height), "Invalid blockHeight")?;
    let lookups = match ["skip_lookups", "lookups"].map(|name| request.parameter(name)) {
        [Some("1" | "true"), _] => Lookups::Skipped,
        [_, Some("referenced")] => Lookups::Referenced,
        _ => Lookups::Whole,
    };
    let mut snapshot = Snapshot::begin(place, request).await?;
    let Some(tip) = snapshot.describe_tip(height).await? else {
        return Err(snapshot.nothing(&format!("No data available after block {height}")));
    };
    snapshot.head.field("since_block", height);
    snapshot.header("x-since-block", height);
    if lookups == Lookups::Referenced {
        snapshot.head.field("complete", true);
    }
    let (connection, topic) = (snapshot.view.connection(), snapshot.service.topic);
    let contents = Contents::since(connection, topic, [height, tip], lookups).await?;
    Ok(snapshot.stream(Rows::Tables(contents), false))
}

pub async fn page(place: Place<'_>, request: &Request, table: &str) -> Answer {
    let database = place.database()?;
    let after = natural(request.number("after_id").or(Some(0)), "Invalid after_id")?;
    let limit = request.number("limit").unwrap_or(LOOKUP_PAGE);
    let limit = limit.clamp(1, LARGEST_LOOKUP_PAGE);
    place.service()?;
    let Some(stored) = database.stored(table).filter(|it| is_paged(database, it)) else {
        let message = format!("Table not pageable: {table}");
        return Err(Refusal::uncoded(StatusCode::BAD_REQUEST, &message));
    };
    let mut snapshot = Snapshot::begin(place, request).await?;
    let sql = format!(
        "SELECT MAX(id), COUNT(*) FROM (SELECT id FROM `{}` WHERE id > ? ORDER BY id LIMIT ?) page",
        stored.table.name
    );
    let found = snapshot.numbers(&sql, vec![after.into_value(), limit.into_value()]);
    let [last, count] = found.await?;
    let last = last.unwrap_or(after);
    snapshot.head.field("table", table);
    snapshot.head.field("max_id", last);
    snapshot.header("x-max-id", last);
    snapshot.has_more(count == Some(limit as u64));
    let rows = Selection::from(stored, "id", after + 1);
    let rows = rows.such_that("t.id <= ?", vec![last.into_value()]);
    Ok(snapshot.stream(Rows::List(rows), false))
}

pub async fn dispensers(place: Place<'_>, request: &Request) -> Answer {
    let database = place.database()?;
    let stored = database
        .stored("dispensers")
        .filter(|_| database == Database::Decoder);
    let stored =
        stored.ok_or_else(|| Refusal::bad_request("dispensers reconcile is decoder-only"))?;
    let [transaction, address] = ["after_tx", "after_addr"].map(|name| {
        let given = request.parameter(name);
        given
            .map(|text| natural(js::parse_int(text), "Invalid cursor"))
            .transpose()
    });
    let cursor = [transaction?, address?];
    let mut snapshot = Snapshot::begin(place, request).await?;
    let sql = "SELECT tx_index, address_id FROM dispensers ORDER BY tx_index DESC, address_id DESC LIMIT 1";
    let last = snapshot.numbers(sql, Row::new()).await?;
    let (rows, last) = match cursor {
        [Some(transaction), Some(address)] => {
            let after = vec![transaction.into_value(), address.into_value()];
            let rows = Selection::from(stored, "tx_index", transaction);
            let rows = rows.such_that("t.tx_index > ? OR t.address_id > ?", after);
            (rows, last.max(cursor))
        }
        _ => (
            Selection::all(stored),
            if last[0].is_some() { last } else { cursor },
        ),
    };
    snapshot.head.field("max_tx", last[0].unwrap_or(0));
    snapshot.head.field("max_addr", last[1].unwrap_or(0));
    snapshot.has_more(false);
    Ok(snapshot.stream(Rows::List(rows), false))
}

impl Snapshot {
    async fn begin(place: Place<'_>, request: &Request) -> Result<Self, Refusal> {
        let service = place.service()?.clone();
        let pass = place
            .api
            .gate
            .hold(request.client, Holding::Snapshot(service.topic));
        let Some(slot) = service.snapshot_slot().zip(pass) else {
            service.snapshots_rejected.fetch_add(1, Ordering::Relaxed);
            let message = "Too many concurrent snapshot streams; retry later";
            let busy = Refusal::coded(StatusCode::SERVICE_UNAVAILABLE, message, "SNAPSHOT_BUSY");
            return Err(busy.retry_after(BUSY_RETRY_SECONDS));
        };
        let version = service.topic.schema_version();
        let mut snapshot = Self {
            view: service.pool.view().await?,
            head: Object::default(),
            headers: Vec::new(),
            service,
            slot,
        };
        snapshot.head.field("schema_version", version);
        snapshot.header("x-snapshot-schema-version", version);
        Ok(snapshot)
    }

    /// Gives the tip's height, unless that is below `lowest`.
    async fn describe_tip(&mut self, lowest: u64) -> Result<Option<u64>, StoreError> {
        let topic = self.service.topic;
        let tip = Header::tip(&mut self.view, topic.database).await?;
        let Some(tip) = tip.filter(|tip| tip.height >= lowest) else {
            return Ok(None);
        };
        self.head.field("block_height", tip.height);
        self.header("x-block-height", tip.height);
        let names: &[_] = match topic.database {
            Database::Decoder => &["x-block-hash"],
            Database::Indexer => &["x-ledger-hash", "x-actions-hash", "x-contract-hash"],
        };
        for (name, hash) in names.iter().zip(&tip.hashes) {
            self.header(name, hash.as_deref().unwrap_or_default());
        }
        if topic.database == Database::Indexer {
            self.describe_roots(tip.height).await?;
        }
        Ok(Some(tip.height))
    }

    async fn describe_roots(&mut self, height: u64) -> Result<(), StoreError> {
        let sql = "SELECT balances_root, state_root FROM state_tree_roots \
                   WHERE chain = ? AND network = ? AND block_index = ?";
        let chain = self.service.topic.chain;
        let [coin, network] =
            [chain.coin.tick(), chain.network.name()].map(|it| Value::Text(it.into()));
        let key = [coin, network, height.into_value()];
        let roots = self.view.connection().fetch(sql, &key).await?;
        let roots = roots.into_iter().flatten().filter_map(String::from_value);
        self.headers
            .extend(["x-balances-root", "x-state-root"].into_iter().zip(roots));
        Ok(())
    }

    /// The first row of a query.
    async fn numbers(
        &mut self,
        sql: &str,
        parameters: Row,
    ) -> Result<[Option<u64>; 2], StoreError> {
        let rows = self.view.connection().fetch(sql, &parameters).await?;
        let mut values = rows.into_iter().flatten();
        Ok([(); 2].map(|()| values.next().and_then(u64::from_value)))
    }

    fn header(&mut self, name: &'static str, value: impl ToString) {
        self.headers.push((name, value.to_string()));
    }

    fn has_more(&mut self, has_more: bool) {
        self.head.field("has_more", has_more);
        self.header("x-has-more", has_more);
    }

    fn nothing(self, message: &str) -> Refusal {
        self.view.release();
        Refusal::uncoded(StatusCode::NOT_FOUND, message)
    }

    fn stream(self, rows: Rows, is_counted: bool) -> Response {
        let ended = move |is_whole| {
            let served = u64::from(is_whole && is_counted);
            self.service
                .snapshots_served
                .fetch_add(served, Ordering::Relaxed);
            drop(self.slot);
        };
        let body = export(self.view, self.head, rows, ended);
        let mut response = warp::reply::stream(body).into_response();
        set_header(&mut response, "content-type", "application/json");
        set_header(&mut response, "content-encoding", "gzip");
        for (name, value) in self.headers {
            set_header(&mut response, name, value);
        }
        response
    }
}
