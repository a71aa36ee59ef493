//! Gives each subscription every event after its position, once and in order.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::request::{Filter, Resume};
use super::{End, Session};
use crate::explorer::events::{self, Batch, Channel, Floor, Interest, Position};
use crate::explorer::{Outcome, Reading};

pub struct Subscription {
    interest: Interest,
    /// The channel's name and entity, as the client spelled them.
    keys: Value,
    filter: Filter,
    pub position: Position,
    /// While it is being replayed to.
    floor: Option<Floor>,
}

pub type Start = (Position, Option<Floor>);

/// Where each channel of a request begins.
pub async fn starts(
    reading: &mut Reading,
    channels: &[Channel],
    resume: &Option<Resume>,
    client: IpAddr,
) -> Outcome<Vec<Start>> {
    let Some(resume) = resume else {
        return Ok(vec![(reading.position(), None); channels.len()]);
    };
    let mut starts: Vec<Start> = Vec::new();
    for channel in channels {
        let since = resume.of(channel);
        let same = (channels.iter().zip(&starts)).find(|(other, _)| resume.of(other) == since);
        starts.push(match same {
            Some((_, start)) => *start,
            None => {
                let (position, floor) = events::start(reading, since, client).await?;
                (position, Some(floor))
            }
        });
    }
    Ok(starts)
}

impl Subscription {
    pub fn new(interest: Interest, keys: Value, filter: Filter, (position, floor): Start) -> Self {
        Self {
            interest,
            keys,
            filter,
            position,
            floor,
        }
    }

    pub fn channel(&self) -> &Channel {
        &self.interest.channel
    }

    pub fn describe(&self) -> Value {
        let mut described = self.keys.clone();
        described["filters"] = self.filter.describe();
        described
    }
}

impl Session {
    /// One that is there already takes the new filter, and keeps its place unless it resumes.
    pub(super) fn add(&mut self, mut new: Subscription) {
        let mut held = self.subscriptions.iter_mut();
        match held.find(|it| it.channel() == new.channel()) {
            Some(old) => {
                if new.floor.is_none() {
                    new.position = old.position;
                }
                *old = new;
            }
            None => self.subscriptions.push(new),
        }
    }

    pub(super) async fn take(&mut self, batch: &Batch) -> Result<(), End> {
        self.advance(batch).await.map(drop)
    }

    pub(super) async fn take_unconfirmed(&mut self, batch: &Batch) -> Result<(), End> {
        self.send(batch, |_| true).await.map(drop)
    }

    pub(super) fn admit_mempool_gap(&mut self) {
        let listens =
            |it: &Subscription| matches!(it.channel(), Channel::Mempool | Channel::Address(_));
        if self.subscriptions.iter().any(listens) {
            let advice = "Some mempool events were not sent; read /mempool".into();
            self.wire.error(("MEMPOOL_EVENTS_SKIPPED", advice), None);
        }
    }

    pub(super) async fn replay(&mut self, id: Option<&Value>) -> Result<(), End> {
        let (replayed, tip) = self.catch_up().await?;
        self.subscriptions.iter_mut().for_each(|it| it.floor = None);
        let data = json!({
            "events_replayed": replayed,
            "latest_action_index": tip.last_action.to_string(),
            "truncated": false,
        });
        self.notify("CATCH_UP_COMPLETE", data, id);
        Ok(())
    }

    /// Reads batches for those who are behind, the furthest first, until all are at the tip.
    /// Returns how many events were sent as replays, and the tip.
    pub(super) async fn catch_up(&mut self) -> Result<(usize, Position), End> {
        let (explorer, mut replayed) = (self.explorer.clone(), 0);
        loop {
            let tip = explorer.read(&(), |it, ()| Box::pin(async { Ok(it.position()) }));
            let (tip, positions) = (tip.await?, self.subscriptions.iter().map(|it| it.position));
            let behind = positions.filter(|position| *position != tip);
            let Some(from) = behind.min_by_key(|it| it.point.map(|point| point.height)) else {
                return Ok((replayed, tip));
            };
            let channels = Vec::from_iter(self.subscriptions.iter().map(|it| it.channel().clone()));
            let (turn, asked) = (explorer.audience.replays.acquire().await, (from, channels));
            let batch = explorer.read(&asked, |reading, (from, channels)| {
                let wanted = |channel: &Channel| channels.contains(channel);
                Box::pin(events::next_batch(reading, *from, wanted, || {
                    channels.clone()
                }))
            });
            let batch = batch.await?;
            drop(turn);
            replayed += self.advance(&batch).await?;
            self.wire.flush().await?;
            // On a chain that never rests, the published batches take over from here.
            if batch.reaches_tip && self.subscriptions.iter().all(|it| it.position == batch.to) {
                return Ok((replayed, batch.to));
            }
        }
    }

    pub(super) fn note_departure(&self) {
        if let Some(subscription) = self.subscriptions.first() {
            (self.explorer.audience).note_departure(self.client, subscription.position);
        }
    }

    /// Moves those who stand at the batch's start to its end.
    async fn advance(&mut self, batch: &Batch) -> Result<usize, End> {
        let (is_due, mut replayed) = (|it: &Subscription| it.position == batch.from, 0);
        let mut told = (self.subscriptions.iter())
            .filter(|it| is_due(it) && *it.channel() != Channel::Mempool);
        if let Some((reorg, first)) = batch.reorg.as_ref().zip(told.next()) {
            self.wire.event(reorg, &first.filter, first.floor.is_some());
            replayed += usize::from(first.floor.is_some());
        }
        for subscription in self.subscriptions.iter_mut().filter(|it| is_due(it)) {
            if let Some(floor) = &mut subscription.floor {
                floor.meet(batch);
            }
        }
        replayed += self.send(batch, is_due).await?;
        (self.subscriptions.iter_mut().filter(|it| is_due(it)))
            .for_each(|it| it.position = batch.to);
        Ok(replayed)
    }

    /// An event that several subscriptions would show alike is sent once.
    async fn send(
        &mut self,
        batch: &Batch,
        is_due: impl Fn(&Subscription) -> bool,
    ) -> Result<usize, End> {
        let mut sends = Vec::new();
        for (at, it) in self
            .subscriptions
            .iter()
            .enumerate()
            .filter(|(_, it)| is_due(it))
        {
            let is_wanted = |number: &&usize| {
                let event = &batch.events[**number];
                it.filter.passes(event) && !it.floor.is_some_and(|floor| floor.hides(event))
            };
            let most = if it.filter.once { 1 } else { usize::MAX };
            let wanted = batch.of(it.channel()).iter().filter(is_wanted).take(most);
            sends.extend(wanted.map(|number| (*number, at)));
        }
        sends.sort();
        let (mut replayed, mut spent) = (0, Vec::new());
        for of_event in sends.chunk_by(|a, b| a.0 == b.0) {
            let event = &batch.events[of_event[0].0];
            for (earlier, (_, at)) in of_event.iter().enumerate() {
                let Subscription {
                    filter,
                    floor,
                    keys,
                    ..
                } = &self.subscriptions[*at];
                let shown = |it: &Filter| {
                    (it.fields == filter.fields) && it.shows_cursors == filter.shows_cursors
                };
                if !of_event[..earlier]
                    .iter()
                    .any(|(_, it)| shown(&self.subscriptions[*it].filter))
                {
                    let is_replayed = floor.is_some() && event.is_history();
                    self.wire.event(event, filter, is_replayed);
                    replayed += usize::from(is_replayed);
                }
                if filter.once {
                    let mut data = keys.clone();
                    data["reason"] = "once".into();
                    self.wire.answer("UNSUBSCRIBED", data, None);
                    spent.push(*at);
                }
            }
            self.wire.flush_if_full().await?;
        }
        spent.sort();
        spent
            .into_iter()
            .rev()
            .for_each(|at| drop(self.subscriptions.remove(at)));
        Ok(replayed)
    }
}
