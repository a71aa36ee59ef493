//! What followers say of their progress. Their names are anyone's text, and are never logged.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Map, Number, Value, json};

use crate::limits::VALIDATORS;

const STALE_AFTER: Duration = Duration::from_secs(60);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Validators(BTreeMap<String, Heartbeat>);

struct Heartbeat {
    height: u64,
    block_time: Option<Number>,
    seen: Timestamp,
    since: Instant,
}

/// As the protocol's replies spell a time.
pub fn iso_time(time: Timestamp) -> String {
    format!("{time:.3}")
}

impl Validators {
    /// `false` if there is no room for another name. An expected one always has room.
    pub fn record(
        &mut self,
        name: &str,
        height: u64,
        block_time: Option<Number>,
        expected: &[String],
    ) -> bool {
        let is_known = self.0.contains_key(name) || expected.iter().any(|it| it == name);
        if !is_known {
            self.forget_old(expected);
            if self.0.len() >= VALIDATORS {
                return false;
            }
        }
        let heartbeat = Heartbeat {
            height,
            block_time,
            seen: Timestamp::now(),
            since: Instant::now(),
        };
        self.0.insert(name.into(), heartbeat);
        true
    }

    pub fn report(&mut self, tip: Option<u64>, expected: &[String]) -> Value {
        self.forget_old(expected);
        let described = self
            .0
            .iter()
            .map(|(name, it)| (name.clone(), it.describe(tip)));
        let mut validators = Map::from_iter(described);
        for name in expected {
            validators.entry(name).or_insert_with(|| {
                json!({
                    "applied_height": null,
                    "applied_block_time": null,
                    "last_seen": null,
                    "lag_blocks": null,
                    "status": "absent",
                })
            });
        }
        json!({
            "validators": validators,
            "total": self.0.values().filter(|it| !it.is_stale()).count(),
            "expected_total": (!expected.is_empty()).then_some(expected.len()),
            "unknown_count": if tip.is_none() { self.0.len() } else { 0 },
        })
    }

    fn forget_old(&mut self, expected: &[String]) {
        self.0
            .retain(|name, it| it.since.elapsed() <= FORGOTTEN_AFTER || expected.contains(name));
    }
}

impl Heartbeat {
    fn is_stale(&self) -> bool {
        self.since.elapsed() > STALE_AFTER
    }

    fn describe(&self, tip: Option<u64>) -> Value {
        let mut described = json!({
            "applied_height": self.height,
            "applied_block_time": self.block_time,
            "last_seen": iso_time(self.seen),
            "lag_blocks": tip.map(|tip| tip.saturating_sub(self.height)),
            "status": if tip.is_some() { "known" } else { "unknown" },
        });
        if self.is_stale() {
            described["status"] = "stale".into();
            described["evicted_at"] = iso_time(self.seen + STALE_AFTER).into();
        }
        described
    }
}
