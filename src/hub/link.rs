//! The way to the hub actor, which makes every change to the Hub DB.

use std::sync::Arc;

use ractor::RpcReplyPort;
use serde_json::Value as Json;

use super::mirror::{Taken, Update};
use super::role::Call;
use crate::chain::Coin;
use crate::messages::{HubRequest, Mailbox};
use crate::storage::StoreError;
use crate::storage::hub::{OutboxChange, StakeChange};
use crate::sync::client::SourceError;

/// Each call is one transaction.
#[derive(Clone)]
pub struct HubLink(pub(crate) Arc<Mailbox<HubRequest>>);

/// Why work between the Hub DB and another party broke off.
#[derive(Debug, thiserror::Error)]
pub enum Interruption {
    #[error(transparent)]
    Ours(#[from] StoreError),
    #[error(transparent)]
    Theirs(#[from] SourceError),
}

impl HubLink {
    /// The results of the hub role's methods, in order.
    pub async fn call(&self, calls: Vec<Call>) -> Result<Vec<Json>, StoreError> {
        self.ask(|done| HubRequest::Call(calls, done)).await
    }

    /// The request is on its way before the future is polled.
    pub fn mirror(
        &self,
        updates: Vec<Update>,
    ) -> impl Future<Output = Result<Taken, StoreError>> + use<> {
        let pending = self.0.ask(|done| HubRequest::Mirror(updates, done));
        async { pending.answer().await? }
    }

    pub async fn change_outbox(&self, coin: Coin, change: OutboxChange) -> Result<(), StoreError> {
        self.ask(|done| HubRequest::Outbox(coin, change, done))
            .await
    }

    pub async fn change_stakes(&self, change: StakeChange) -> Result<(), StoreError> {
        self.ask(|done| HubRequest::Stakes(change, done)).await
    }

    async fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(RpcReplyPort<Result<T, StoreError>>) -> HubRequest,
    ) -> Result<T, StoreError> {
        self.0.ask(request).answer().await?
    }
}

impl From<crate::messages::Gone> for StoreError {
    fn from(gone: crate::messages::Gone) -> Self {
        Self::Unavailable(gone.to_string())
    }
}
