//! Answers what a client says.

use serde_json::{Value, json};

use super::delivery::Subscription;
use super::request::{self, CHANNELS, Filter, Problem, Resume, TYPES, Target, is_set};
use super::{End, Session};
use crate::explorer::events::{self, Channel, Event, Interest};
use crate::explorer::{Failure, Object, Outcome, Reading};
use crate::limits::explorer::{
    MESSAGE_BYTES, MESSAGES_PER_SECOND, SOCKETS_PER_ADDRESS, SUBSCRIPTIONS,
};

/// Of the protocol.
const VERSION: &str = "0.10.0";

impl Session {
    pub(super) async fn welcome(&mut self) -> Result<(), End> {
        let tip = self.explorer.read(&(), |it, ()| {
            Box::pin(async { Ok((it.height(), it.stamp.last_action, it.is_stale())) })
        });
        let (height, last_action, is_stale) = tip.await?;
        let mut data = json!({
            "version": VERSION,
            "server_time": jiff::Timestamp::now().as_millisecond(),
            "latest_block_index": height.to_string(),
            "latest_action_index": last_action.to_string(),
            "limits": {
                "max_subscriptions": SUBSCRIPTIONS,
                "max_message_rate": MESSAGES_PER_SECOND,
                "max_message_size": MESSAGE_BYTES,
                "max_connections_per_ip": SOCKETS_PER_ADDRESS,
            },
            "channels": Value::from_iter(CHANNELS.split(' ')),
            "types": Value::from_iter(TYPES.split(' ')),
            "features": ["snapshot", "once", "fields", "batch", "catch_up"],
        });
        if is_stale {
            data["stale"] = true.into();
        }
        self.notify("WELCOME", data, None);
        Ok(())
    }

    pub(super) async fn hear(&mut self, text: &[u8]) -> Result<(), End> {
        let parsed = serde_json::from_slice::<Value>(text).ok();
        let message = parsed.as_ref().unwrap_or(&Value::Null);
        let (id, invalid) = (message.get("id"), |text: &str| {
            ("INVALID_ACTION", text.to_owned())
        });
        let problem = match message["action"].as_str() {
            _ if self.is_over_its_rate() => {
                let limit = format!("Too many messages (max {MESSAGES_PER_SECOND}/sec)");
                Some(("RATE_LIMITED", limit))
            }
            Some("ping") => {
                self.wire.answer("pong", json!({}), id);
                None
            }
            Some("subscribe") => self.subscribe(message).await?,
            Some("unsubscribe") => self.unsubscribe(message).err(),
            Some("list_subscriptions") => {
                let listed = Vec::from_iter(self.subscriptions.iter().map(Subscription::describe));
                let count = listed.len();
                let data =
                    json!({ "count": count, "limit": SUBSCRIPTIONS, "subscriptions": listed });
                self.wire.answer("SUBSCRIPTION_LIST", data, id);
                None
            }
            Some(unknown) => Some(invalid(&format!("Unknown action: {unknown}"))),
            None if parsed.is_some() => Some(invalid("Missing action field")),
            None => Some(invalid("Malformed JSON")),
        };
        problem.into_iter().for_each(|it| self.wire.error(it, id));
        Ok(())
    }

    fn unsubscribe(&mut self, message: &Value) -> Result<(), Problem> {
        let targets = request::targets(message)?;
        (self.subscriptions)
            .retain(|it| targets.iter().all(|(channel, _)| channel != it.channel()));
        Ok(())
    }

    /// A request is taken whole or not at all.
    fn check(&self, message: &Value) -> Result<(Vec<Target>, Filter, Option<Resume>), Problem> {
        let targets = request::targets(message)?;
        let params = &message["params"];
        let (filter, resume) = (Filter::parse(params)?, Resume::parse(params)?);
        let held = self.subscriptions.iter().map(Subscription::channel);
        let all = foldhash::HashSet::from_iter(held.chain(targets.iter().map(|it| &it.0)));
        if all.len() > SUBSCRIPTIONS {
            let limit = format!("Maximum {SUBSCRIPTIONS} subscriptions exceeded");
            return Err(("SUBSCRIPTION_LIMIT", limit));
        }
        Ok((targets, filter, resume))
    }

    async fn subscribe(&mut self, message: &Value) -> Result<Option<Problem>, End> {
        let (id, params) = (message.get("id"), &message["params"]);
        let (targets, filter, resume) = match self.check(message) {
            Ok(checked) => checked,
            Err(problem) => return Ok(Some(problem)),
        };
        // Interest comes first, so that every batch after the position has the channel's updates.
        let channels = Vec::from_iter(targets.iter().map(|(channel, _)| channel.clone()));
        let interest = |channel: &Channel| Interest::new(&self.explorer, channel.clone());
        let interests = Vec::from_iter(channels.iter().map(interest));
        let asked = (&channels, is_set(&params["snapshot"]), &resume, self.client);
        let opening = self
            .explorer
            .read(&asked, |reading, (channels, wants, resume, client)| {
                Box::pin(async move {
                    let starts =
                        super::delivery::starts(reading, channels, resume, *client).await?;
                    Ok((starts, snapshots(reading, channels, *wants).await?))
                })
            });
        let (starts, snapshots) = match opening.await {
            Err(unknown @ Failure::UnknownBranch) => {
                return Ok(Some(("UNKNOWN_CURSOR", unknown.to_string())));
            }
            opened => opened?,
        };

        let ignored = ["statuses", "ticks"].into_iter();
        let ignored = Vec::from_iter(ignored.filter(|name| is_set(&params[name])));
        for (((_, keys), interest), start) in targets.iter().zip(interests).zip(starts) {
            let subscription = Subscription::new(interest, keys.clone(), filter.clone(), start);
            let mut data = subscription.describe();
            data["active_filters"] = filter.describe();
            if !ignored.is_empty() {
                data["ignored_filters"] = ignored.clone().into();
            }
            self.wire.answer("SUBSCRIBED", data, id);
            self.add(subscription);
        }
        match snapshots {
            None => self
                .wire
                .error(("COIN_DATA_STALE", Failure::Stale.to_string()), id),
            Some(snapshots) => {
                for ((_, keys), state) in targets.into_iter().zip(snapshots) {
                    if let (Value::Object(keys), Some(state)) = (keys, state) {
                        self.notify(
                            "SNAPSHOT",
                            Value::from_iter(keys.into_iter().chain(state)),
                            None,
                        );
                    }
                }
            }
        }
        if resume.is_some() {
            self.replay(id).await?;
        }
        Ok(None)
    }

    pub(super) fn notify(&mut self, kind: &'static str, data: Value, id: Option<&Value>) {
        (self.wire).notice(&Event::new(self.explorer.id(), kind, data), id);
    }
}

/// `None` if they are wanted, but the tip is too old to be given as the present.
async fn snapshots(
    reading: &mut Reading,
    channels: &[Channel],
    are_wanted: bool,
) -> Outcome<Option<Vec<Option<Object>>>> {
    if are_wanted && reading.is_stale() {
        return Ok(None);
    }
    let mut snapshots = Vec::new();
    for channel in channels.iter().filter(|_| are_wanted) {
        snapshots.push(events::snapshot(reading, channel).await?);
    }
    Ok(Some(snapshots))
}
