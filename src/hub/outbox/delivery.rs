//! Sends what is queued, and records what the hub makes of it.

use serde_json::{Value as Json, json};

use super::{Courier, digest};
use crate::hub::role::{Call, STALE};
use crate::hub::{HubClient, Interruption};
use crate::limits::hub::{
    FIRST_PUSH_RETRY_SECONDS, LONGEST_PUSH_RETRY_SECONDS, PUSHES_PER_STEP, ROUND_ATTEMPTS,
};
use crate::probe::{Probe, Step};
use crate::storage::StoreError;
use crate::storage::hub::{Outbox, OutboxChange, Sent, now};
use crate::storage::registry::indexer::hub::HubPush;
use crate::storage::registry::{Cell, Value};
use crate::sync::client::SourceError;

/// So that a slow outside hub holds up no step for long.
const OUTSIDE_PUSHES_PER_STEP: usize = 16;

pub enum Delivered {
    Some,
    /// With the time at which a push is to be tried again.
    All(Option<u64>),
}

impl Courier {
    /// To the built-in hub if there is no `client`. `is_at_tip` says that the ledger is on the coin
    /// node's best block.
    pub async fn deliver(
        &mut self,
        client: Option<&HubClient>,
        mut outbox: Outbox,
        is_at_tip: bool,
        probe: &Probe,
    ) -> Result<Delivered, Interruption> {
        let clause = "WHERE coin = ? AND due_at IS NOT NULL ORDER BY due_at, action_index LIMIT ?";
        let mut queued: Vec<Sent> = self
            .hub
            .select(clause, &[self.name(), PUSHES_PER_STEP.into_value()])
            .await?;
        let due = queued.partition_point(|it| it.due_at <= Some(now()));
        if due == 0 && outbox.retract_from.is_none() {
            return Ok(Delivered::All(queued.first().and_then(|it| it.due_at)));
        }
        queued.truncate(due);

        let mut calls = Vec::from_iter(outbox.retract_from.map(|from| Call {
            method: "pushpricereorg".into(),
            params: json!({
                "source_chain": self.coin,
                "from_action_index": from,
                "retraction_generation": outbox.generation - 1,
            }),
        }));
        let (mut sending, mut done) = (Vec::new(), Vec::new());
        for mut sent in queued {
            match self.call_for(&sent, outbox.generation).await? {
                Some(_)
                    if client.is_some()
                        && outbox.retract_from.is_none()
                        && self.is_mirrored(&sent).await? =>
                {
                    sent.due_at = None
                }
                Some(_) if client.is_some() && sending.len() == OUTSIDE_PUSHES_PER_STEP => break,
                Some(call) => {
                    calls.push(call);
                    sending.push(sent);
                    continue;
                }
                // The ledger is redoing its block.
                None => sent.due_at = Some(now() + 1),
            }
            done.push(sent);
        }
        let results = match client {
            Some(client) => send(client, &calls, outbox.retract_from.is_some()).await?,
            None => self.link.call(calls).await?,
        };
        probe.passed(Step::Published).await;
        let results = results.iter().skip(outbox.retract_from.take().iter().len());
        let mut is_fenced = false;
        for (mut sent, result) in sending.into_iter().zip(results) {
            let reason = result["reason"].as_str().or(result["error"].as_str());
            match reason.filter(|_| result["accepted"] != true) {
                // The action is on the best chain, so the fence is another node's, or that of a lost database.
                Some(STALE) if is_at_tip => is_fenced = true,
                None if result["accepted"] == true => sent.due_at = None,
                reason => self.note_refusal(&mut sent, reason.unwrap_or("no reason")),
            }
            done.push(sent);
        }
        outbox.generation += u64::from(is_fenced);
        let change = OutboxChange {
            forget_from: None,
            outbox: Some(outbox),
            sent: done,
        };
        self.link.change_outbox(self.coin, change).await?;
        Ok(Delivered::Some)
    }

    /// `None` if the ledger does not hold that push now.
    async fn call_for(&mut self, sent: &Sent, generation: u64) -> Result<Option<Call>, StoreError> {
        let pushes: Vec<HubPush> = self
            .ledger
            .between("action_index", sent.action_index..=sent.action_index)
            .await?;
        let Some(push) = pushes.into_iter().find(|push| digest(push) == sent.digest) else {
            return Ok(None);
        };
        let damaged = |_| StoreError::Damaged("a push is not a JSON object".into());
        let mut params: serde_json::Map<_, _> =
            serde_json::from_str(&push.payload).map_err(damaged)?;
        params.insert("push_generation".into(), generation.into());
        Ok(Some(Call {
            method: push.method,
            params: params.into(),
        }))
    }

    /// A hub would call it a duplicate, and allows few requests.
    async fn is_mirrored(&mut self, sent: &Sent) -> Result<bool, StoreError> {
        let sql =
            "SELECT 1 FROM price_snapshots WHERE round_number = ? AND status <> 'skipped' LIMIT 1";
        let round: Value = sent.round.into_value();
        Ok(!self.hub.connection().fetch(sql, [&round]).await?.is_empty())
    }

    fn note_refusal(&self, sent: &mut Sent, reason: &str) {
        let is_final = reason == "duplicate"
            || ["invalid", "insufficient quorum", "chain must be one of"]
                .iter()
                .any(|it| reason.starts_with(it))
            || ["is required", "are required"]
                .iter()
                .any(|it| reason.ends_with(it));
        if sent.attempts == 0 && reason != "duplicate" {
            let reason = String::from_iter(reason.chars().take(200));
            tracing::warn!(coin = %self.coin, action = sent.action_index, ?reason, "the hub refused a price");
        }
        let delay =
            LONGEST_PUSH_RETRY_SECONDS.min(FIRST_PUSH_RETRY_SECONDS << sent.attempts.min(8));
        sent.attempts += 1;
        let is_spent = sent.round.is_some() && sent.attempts >= ROUND_ATTEMPTS;
        sent.due_at = match reason {
            // To be settled by a reorg, or by reaching the tip.
            STALE => Some(now() + 1 + sent.attempts.min(FIRST_PUSH_RETRY_SECONDS)),
            _ => (!is_final && !is_spent).then(|| now() + delay),
        };
    }
}

/// No push goes ahead of a retraction that has failed.
async fn send(
    client: &HubClient,
    calls: &[Call],
    retracts: bool,
) -> Result<Vec<Json>, SourceError> {
    let mut results = Vec::new();
    for call in calls {
        let result = client.call(&call.method, &call.params).await?;
        if retracts && results.is_empty() && result["retracted"].is_null() {
            return Err(SourceError::Unavailable(
                "it did not carry out a retraction".into(),
            ));
        }
        results.push(result);
    }
    Ok(results)
}
