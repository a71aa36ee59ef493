//! What is kept in memory so that any total and any page costs only its own rows.
//!
//! Each index is built on first use or once the chain is at its tip, and then reads only what is new.

mod book;
mod broadcasts;
mod holdings;
mod names;
mod postings;
mod rows;
mod tail;
mod tree;

use std::sync::Arc;

use foldhash::HashMap;

pub use self::book::Book;
use self::broadcasts::Broadcasts;
pub use self::holdings::{Held, Holdings, by_size};
pub use self::names::fold;
pub use self::postings::{Facet, Key, Postings, Source, text_key};
use self::tree::Tree;
use super::reading::{Part, part};
use super::{Explorer, Outcome, Point, Reading, catalogue};
use crate::chain::ChainId;
use crate::limits::PROBE_INTERVAL;
use crate::storage::StoreError;
use crate::storage::sql::Connection;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// Rows were only added.
    Onward,
    /// Only the blocks up to this height are sure to be as they were.
    Rewound(Option<u64>),
}

pub trait Index: Send + Sync + 'static {
    fn advance(
        &mut self,
        db: &mut Connection,
        step: Step,
        tip: Option<Point>,
    ) -> impl Future<Output = Result<(), StoreError>> + Send;
}

pub struct Indexes {
    holdings: Part<Holdings>,
    book: Part<Book>,
    broadcasts: Part<Broadcasts>,
    tree: Part<Tree>,
    postings: HashMap<&'static str, Part<Postings>>,
}

impl Indexes {
    pub fn new(chain: ChainId) -> Self {
        let postings = catalogue::sources().map(|it| (it.table, part(Postings::new(it))));
        Self {
            holdings: part(Holdings::new(chain)),
            book: part(Book::default()),
            broadcasts: part(Broadcasts::default()),
            tree: part(Tree::new(chain)),
            postings: postings.collect(),
        }
    }
}

impl Reading {
    pub(super) async fn holdings<R>(&mut self, look: impl FnOnce(&Holdings) -> R) -> Outcome<R> {
        (self.with(self.explorer.indexes.holdings.clone(), look)).await
    }

    pub(super) async fn book<R>(&mut self, look: impl FnOnce(&Book) -> R) -> Outcome<R> {
        self.with(self.explorer.indexes.book.clone(), look).await
    }

    pub(super) async fn tree<R>(&mut self, look: impl FnOnce(&Tree) -> R) -> Outcome<R> {
        self.with(self.explorer.indexes.tree.clone(), look).await
    }

    pub(super) async fn postings<R>(
        &mut self,
        table: &str,
        look: impl FnOnce(&Postings) -> R,
    ) -> Outcome<R> {
        (self.with(self.explorer.indexes.postings[table].clone(), look)).await
    }

    pub(super) async fn broadcasts_with(&mut self, folded: &str) -> Outcome<Vec<u64>> {
        let part = self.explorer.indexes.broadcasts.clone();
        self.with(part, |it| it.containing(folded)).await
    }

    pub(super) async fn address_id(&mut self, address: &str) -> Outcome<Option<u64>> {
        self.holdings(|it| it.address_id(address)).await
    }

    pub(super) async fn tick_id(&mut self, tick: &str) -> Outcome<Option<u64>> {
        self.holdings(|it| it.tick_id(tick)).await
    }

    /// The tree is left out: it is as large as the validator's, and few nodes are asked for proofs.
    async fn advance_all(&mut self) -> Outcome<()> {
        self.holdings(|_| ()).await?;
        for source in catalogue::sources() {
            self.postings(source.table, |_| ()).await?;
        }
        self.book(|_| ()).await?;
        let broadcasts = self.explorer.indexes.broadcasts.clone();
        self.with(broadcasts, |_| ()).await
    }
}

impl Explorer {
    /// While the chain catches up, the indexes cost nothing unless somebody asks.
    pub(super) async fn keep_indexes(self: &Arc<Self>) {
        let mut pulse = self.service().feed.pulse().subscribe();
        loop {
            if tokio::time::timeout(PROBE_INTERVAL, pulse.changed())
                .await
                .is_ok()
            {
                // Commits that come fast are taken together.
                tokio::time::sleep(PROBE_INTERVAL / 4).await;
            }
            if self.health().lag().is_none_or(|lag| lag == 0)
                && let Err(error) = self.read(&(), |it, ()| Box::pin(it.advance_all())).await
            {
                tracing::debug!(%error, "the read API's indexes are behind");
            }
        }
    }
}
