//! Transfers as CSV. It is read a page at a time, so a slow client holds no connection.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::Value;
use warp::reply::Reply;

use super::page;
use super::routes::fields;
use crate::actors::Bridges;
use crate::api::reply::{Answer, set_header};
use crate::limits::bridge::LARGEST_PAGE_TRANSFERS;
use crate::lock::Lock;
use crate::storage::StoreError;
use crate::storage::bridge::{Listed, Query};

pub async fn csv(bridges: Arc<Bridges>, query: Query) -> Answer {
    let columns = Vec::from_iter(
        fields()
            .into_iter()
            .map(|(name, _)| name.trim_end_matches('?').to_owned()),
    );
    let header = Bytes::from(format!("{}\r\n", columns.join(",")));
    let pages = stream::try_unfold(
        (bridges, query, columns),
        async |(bridges, mut query, columns)| {
            let page = page(&bridges, &query, LARGEST_PAGE_TRANSFERS).await?;
            query.after = page.last().map(|it| it.position);
            Ok::<_, StoreError>(
                query
                    .after
                    .map(|_| (rows(&page, &columns), (bridges, query, columns))),
            )
        },
    );
    let mut pages = pages.boxed();
    // A failure before the first byte can still be a status. A later one breaks the reply off.
    let first = pages.next().await.transpose()?;
    // A body must be `Sync`.
    let pages = Mutex::new(pages);
    let rest = stream::poll_fn(move |context| pages.locked().poll_next_unpin(context));
    let start = stream::iter([header].into_iter().chain(first).map(Ok));
    let mut response = warp::reply::stream(start.chain(rest)).into_response();
    set_header(&mut response, "content-type", "text/csv; charset=utf-8");
    set_header(
        &mut response,
        "content-disposition",
        "attachment; filename=\"transfers.csv\"",
    );
    Ok(response)
}

fn rows(page: &[Listed], columns: &[String]) -> Bytes {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for listed in page {
        let record: Value = serde_json::from_str(&listed.record).unwrap_or_default();
        let cells = columns.iter().map(|column| cell(&record[column]));
        writer.write_record(cells).expect("memory can be written");
    }
    writer.into_inner().expect("memory can be written").into()
}

/// A spreadsheet would run a memo such as `=:b:...` as a formula.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text)
            if text.starts_with(['\t', '\r'])
                || text.trim_start().starts_with(['=', '+', '-', '@']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
