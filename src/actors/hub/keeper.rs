//! The hub actor: the only writer of the Hub DB. It plays the hub role, or keeps a mirror of an
//! outside hub, for all chains.

use std::sync::Arc;

use tokio::time::Instant;

use super::feeds::Feeds;
use super::{Broadcast, Hub};
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::actors::worker::{Next, Worker, answer};
use crate::hub;
use crate::hub::mirror::Intake;
use crate::limits::hub::WATERMARK_INTERVAL;
use crate::messages::{HubRequest, Mailbox};
use crate::probe::{Probe, Step};
use crate::storage::StoreError;
use crate::storage::hub::{HubWriter, now};

pub struct HubKeeper {
    hub: Arc<Hub>,
    probe: Probe,
    session: Option<Session>,
    next_watermark: Instant,
    feeds: Feeds,
}

struct Session {
    writer: HubWriter,
    role: hub::role::Role,
    intake: Intake,
}

impl Worker<Hub> for HubKeeper {
    const ROLE: Role = Role::Hub;
    type Request = HubRequest;

    fn new(hub: Arc<Hub>) -> Self {
        Self {
            probe: hub.tree.probe(Self::ROLE),
            session: None,
            next_watermark: Instant::now() + WATERMARK_INTERVAL,
            feeds: Feeds::start(&hub),
            hub,
        }
    }

    fn mailbox(hub: &Hub) -> &Mailbox<HubRequest> {
        &hub.link.0
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        self.session = Some(self.session().await?);
        if Instant::now() >= self.next_watermark {
            self.next_watermark = Instant::now() + WATERMARK_INTERVAL;
            let frame = format!(r#"{{"type":"watermark","ts":{}}}"#, now());
            self.hub.publish(Broadcast::Frames([frame.into()].into()));
        }
        self.feeds.check()?;
        Ok(Next::After(self.next_watermark - Instant::now()))
    }

    async fn serve(&mut self, request: HubRequest) -> Result<Next, Fault> {
        match request {
            HubRequest::Call(calls, done) => {
                let calling = self.transact(async |Session { writer, role, .. }| {
                    let mut results = Vec::new();
                    for call in &calls {
                        results.push(role.call(writer, call).await?);
                    }
                    Ok(results)
                });
                let results = calling.await;
                if calls.iter().any(|call| call.method == "updateconfig") {
                    self.hub.finder.wake();
                }
                answer(done, results)
            }
            HubRequest::Mirror(updates, done) => {
                let taking =
                    self.transact(async |it| it.intake.take(&mut it.writer, updates).await);
                let taken = taking.await;
                // A watermark changes no row, and may open a barrier.
                self.hub
                    .validated()
                    .iter()
                    .for_each(|it| it.validator.wake());
                answer(done, taken)
            }
            HubRequest::Outbox(coin, change, done) => answer(
                done,
                self.transact(async |it| it.writer.change_outbox(coin, change).await)
                    .await,
            ),
            HubRequest::Stakes(change, done) => answer(
                done,
                self.transact(async |it| it.writer.change_stakes(change).await)
                    .await,
            ),
        }?;
        self.step().await
    }
}

impl HubKeeper {
    /// Takes the session. It is put back only if the work on it succeeds.
    async fn session(&mut self) -> Result<Session, StoreError> {
        if let Some(session) = self.session.take() {
            return Ok(session);
        }
        let writer = HubWriter::take_over(&self.hub.place).await?;
        // The last writer may have died between a commit and its announcement.
        self.hub
            .publish(Broadcast::Close(1012, "read everything again"));
        self.hub.validated().iter().for_each(|it| it.hub_changed());
        Ok(Session {
            writer,
            role: hub::role::Role::new(&self.hub.plan),
            intake: Intake::new(self.hub.plan.network),
        })
    }

    async fn transact<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Session) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut session = self.session().await?;
        session.writer.begin().await?;
        let outcome = work(&mut session).await?;
        self.probe.passed(Step::RowsWritten).await;
        let has_changed = session.writer.commit().await?;
        self.probe.passed(Step::Committed).await;
        let frames = session.role.take_frames();
        if !frames.is_empty() {
            self.hub.publish(Broadcast::Frames(frames.into()));
        }
        if has_changed {
            self.hub.validated().iter().for_each(|it| it.hub_changed());
        }
        self.session = Some(session);
        Ok(outcome)
    }
}
