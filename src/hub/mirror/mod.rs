//! Keeps the Hub DB equal to an outside hub's tables.
//!
//! Every connection reads each table in full and removes what the hub no longer has, so nothing
//! that was missed meanwhile stays missed.

mod direct;
mod intake;
mod stream;

use futures_util::future::OptionFuture;

pub use intake::Intake;

use super::wire::Retraction;
use super::{HubLink, Interruption, Origin};
use crate::storage::hub::Mirrored;
use crate::storage::registry::{Cell, Row};
use crate::storage::{Ids, StoreError};
use crate::sync::client::SourceError;

pub enum Update {
    /// Rows as the hub holds them now, whatever is held here.
    Page(Mirrored, Vec<Row>),
    /// Ends a table's pages, with the ids that they were given.
    Sweep(Mirrored, Ids),
    /// A row that may be older than the one held.
    Insert(Mirrored, Row),
    Retract(Mirrored, Retraction),
    /// The tables have been read, and all that the hub made before this time has been passed on.
    Watermark(u64),
}

#[derive(Default)]
pub struct Taken {
    /// Of the pages' rows.
    pub ids: Ids,
    /// Why a retraction was not believed.
    pub refusal: Option<String>,
}

/// Mirrors until something goes wrong. `whole` is called once the tables have been read.
pub async fn run(origin: &Origin, link: &HubLink, whole: impl Fn() + Sync) -> Interruption {
    let outcome = match origin {
        Origin::BuiltIn => std::future::pending().await,
        Origin::Mirror(client) => stream::follow(client, link, &whole).await,
        Origin::Direct(server, _) => direct::follow(server, link, &whole).await,
    };
    let Err(interruption) = outcome;
    interruption
}

/// A hub's table, by its ids.
trait Pages {
    /// The rows after an id, and whether they are the last.
    fn after(
        &mut self,
        table: Mirrored,
        id: u64,
    ) -> impl Future<Output = Result<(Vec<Row>, bool), Interruption>> + Send;
}

/// Stores a table's rows after `cursor`, each page while the next is fetched. Returns their ids here.
async fn copy(
    pages: &mut impl Pages,
    table: Mirrored,
    cursor: &mut u64,
    link: &HubLink,
) -> Result<Ids, Interruption> {
    let (mut ids, mut storing) = (Ids::new(), None);
    loop {
        let (rows, is_last) = pages.after(table, *cursor).await?;
        for row in &rows {
            let id = u64::from_value(row[0].clone()).filter(|id| id > cursor);
            let disorder =
                || SourceError::Invalid(format!("the ids of {} do not rise", table.name()));
            *cursor = id.ok_or_else(disorder)?;
        }
        ids |= stored(storing).await?;
        storing = (!rows.is_empty()).then(|| link.mirror(vec![Update::Page(table, rows)]));
        if is_last {
            return Ok(ids | stored(storing).await?);
        }
    }
}

async fn stored(
    storing: Option<impl Future<Output = Result<Taken, StoreError>>>,
) -> Result<Ids, StoreError> {
    let taken = OptionFuture::from(storing).await.transpose()?;
    Ok(taken.unwrap_or_default().ids)
}

/// Makes a table equal to the hub's, and returns the highest id that the hub has in it.
async fn read_whole(
    pages: &mut impl Pages,
    table: Mirrored,
    link: &HubLink,
) -> Result<u64, Interruption> {
    let mut cursor = 0;
    let ids = copy(pages, table, &mut cursor, link).await?;
    link.mirror(vec![Update::Sweep(table, ids)]).await?;
    Ok(cursor)
}
