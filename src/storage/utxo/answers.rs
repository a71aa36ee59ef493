//! Queries. Each sees the store at one block, and the mempool at one moment.

use std::sync::Arc;

use super::UtxoSet;
use super::level::View;
use crate::lock::SharedLock;
use crate::storage::StoreError;
use crate::task::blocking;
use crate::utxo::{
    Address, AddressInfo, Freshness, Holdings, Page, Pending, Progress, QueryError, Totals,
};

impl UtxoSet {
    pub async fn holdings(
        self: &Arc<Self>,
        address: &str,
        page: Option<Page>,
    ) -> Result<Holdings, QueryError> {
        let address = Address::parse(self.params, address)?;
        let script = address.id();
        let read = move |view: &View, pending: &Pending| view.outputs(pending, script, page);
        let (found, sync) = self.answer(read).await?;
        let (outputs, next) = found.ok_or(QueryError::TooLarge)?;
        Ok(Holdings {
            address,
            outputs,
            next,
            sync,
        })
    }

    pub async fn info(self: &Arc<Self>, address: &str) -> Result<AddressInfo, QueryError> {
        Ok(self.holdings(address, None).await?.info())
    }

    /// The first height that paid the address.
    pub async fn first_seen(
        self: &Arc<Self>,
        address: &str,
    ) -> Result<(Option<u64>, Freshness), QueryError> {
        let script = Address::parse(self.params, address)?.id();
        self.answer(move |view, _| view.first_paid(&script)).await
    }

    /// Of the confirmed outputs, with the progress at that moment.
    pub async fn totals(self: &Arc<Self>) -> Result<(Totals, Progress), QueryError> {
        self.read(|view, _| Ok(view.cursor()?.totals)).await
    }

    async fn answer<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&View, &Pending) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<(T, Freshness), QueryError> {
        match self.read(read).await? {
            (_, progress) if progress.is_rebuilding => Err(QueryError::Rebuilding),
            (found, progress) => Ok((found, progress.freshness())),
        }
    }

    async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&View, &Pending) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<(T, Progress), QueryError> {
        let (set, permit) = (self.clone(), self.reads.clone().acquire_owned().await);
        let outcome = blocking(move || {
            let _permit = permit;
            // A mined transaction leaves the mempool after its commit, so in this order it is
            // always in one of the two.
            let pending = set.pending.shared();
            set.opened(|level| {
                let mut progress = *set.progress();
                let view = level.view();
                progress.tip = view.cursor()?.tip();
                Ok((read(&view, &pending)?, progress))
            })
        });
        outcome.await.map_err(|error| {
            if let StoreError::Damaged(_) = error {
                tracing::warn!(store = %self, %error, "cannot answer a request");
            }
            QueryError::Unavailable
        })
    }
}
