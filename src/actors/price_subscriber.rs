//! The price-subscriber: a chain's side of the hub. It delivers the chain's prices and retractions,
//! and copies BTC's stakes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use super::{Chain, Hub};
use crate::chain::Coin;
use crate::hub::outbox::{Courier, Delivered, Reconciled};
use crate::hub::{Interruption, stakes};
use crate::limits::PROBE_INTERVAL;
use crate::messages::{Mailbox, Note, WriterRequest};
use crate::probe::{Probe, Step};
use crate::storage::Database;
use crate::storage::hub::now;

pub struct PriceSubscriber {
    chain: Arc<Chain>,
    hub: Arc<Hub>,
    probe: Probe,
    courier: Option<Courier>,
}

impl Worker for PriceSubscriber {
    const ROLE: Role = Role::PriceSubscriber;
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        Self {
            hub: chain
                .hub
                .clone()
                .expect("only a chain with a hub has this actor"),
            probe: chain.probe(Self::ROLE),
            courier: None,
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.price_subscriber
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let (news, unwound_from) = self.chain.take_ledger_news();
        let mut courier = self.courier().await?;
        if let Some(height) = unwound_from {
            courier.doubt_from(height).await?;
        }
        // The built-in hub checks a round against the stakes, so they go first.
        let has_stakes =
            self.chain.plan.id.coin == Coin::Btc && self.hub.plan.stake_sources.is_empty();
        let next = if has_stakes
            && stakes::copy_local(&mut courier.ledger, &mut courier.hub, &courier.link).await?
        {
            Ok(Next::Now)
        } else if self.chain.plan.validates() {
            self.drain(&mut courier, news).await?
        } else {
            Ok(Next::After(PROBE_INTERVAL))
        };
        self.courier = Some(courier);
        next.map_err(Fault::Wait)
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl PriceSubscriber {
    /// Takes the courier. It is put back only if its databases have not failed.
    async fn courier(&mut self) -> Result<Courier, Fault> {
        Ok(match self.courier.take() {
            Some(courier) => courier,
            None => Courier {
                coin: self.chain.plan.id.coin,
                link: self.hub.link.clone(),
                hub: self.hub.place.reader().await?,
                ledger: self.chain.store(Database::Indexer).reader().await?,
                decoded: self.chain.store(Database::Decoder).reader().await?,
                agreed_below: 0,
            },
        })
    }

    /// The inner error is an outside hub's.
    async fn drain(&self, courier: &mut Courier, news: u64) -> Result<Result<Next, String>, Fault> {
        let (chain, plan) = (&self.chain, &self.hub.plan);
        let client = plan.client().filter(|_| !plan.is_offline);
        if client.is_none() && !plan.is_built_in() {
            chain.report_delivered(news, true);
            return Ok(Ok(Next::OnNews));
        }
        let level_tip = chain.level_tip();
        let reconciled = courier.reconcile(level_tip.is_some()).await?;
        self.probe.passed(Step::Read).await;
        let (outbox, copy) = courier.outbox().await?;
        if outbox.generation > copy.unwrap_or(0) {
            let note = Note::PushGeneration(outbox.generation);
            chain
                .writer
                .ask(|done| WriterRequest::Note { note, done })
                .answer()
                .await??;
        }
        let is_at_tip =
            level_tip.is_some() && chain.read_health(|health| health.ledger.tip) == level_tip;
        let delivered = match courier
            .deliver(client, outbox, is_at_tip, &self.probe)
            .await
        {
            Ok(delivered) => delivered,
            Err(Interruption::Ours(error)) => return Err(error.into()),
            Err(Interruption::Theirs(error)) => {
                return Ok(Err(format!("cannot push to {}: {error}", plan.origin)));
            }
        };
        let (Delivered::All(retry_at), Reconciled::All | Reconciled::Replaying) =
            (delivered, reconciled)
        else {
            return Ok(Ok(Next::Now));
        };
        chain.report_delivered(news, reconciled == Reconciled::All);
        Ok(Ok(match retry_at {
            _ if reconciled == Reconciled::Replaying => Next::After(PROBE_INTERVAL),
            Some(time) => Next::After(Duration::from_secs(time.saturating_sub(now()).max(1))),
            None => Next::OnNews,
        }))
    }
}
