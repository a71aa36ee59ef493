//! A command's result, for a person or as one JSON document.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde_json::json;

use super::{describe_height, print};
use crate::chain::ChainId;

pub struct Output {
    pub is_json: bool,
    has_printed: AtomicBool,
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        Self {
            is_json,
            has_printed: AtomicBool::new(false),
        }
    }

    pub fn lines(
        &self,
        lines: impl IntoIterator<Item = String>,
        result: &impl Serialize,
    ) -> anyhow::Result<()> {
        match self.is_json {
            true => self.json(result),
            false => lines.into_iter().try_for_each(print),
        }
    }

    pub fn json(&self, result: &impl Serialize) -> anyhow::Result<()> {
        self.has_printed.store(true, Ordering::Relaxed);
        print(serde_json::to_string_pretty(result)?)
    }

    /// A line, and a row, for each chain that has got to a height.
    pub fn heights(&self, chains: Vec<(ChainId, Option<u64>, String)>) -> anyhow::Result<()> {
        let (mut lines, mut rows) = (Vec::new(), Vec::new());
        for (id, height, what) in chains {
            lines.push(format!("{id}: {what} up to {}", describe_height(height)));
            rows.push(json!({ "chain": id.coin, "network": id.network, "height": height }));
        }
        self.lines(lines, &json!({ "chains": rows }))
    }

    /// A script gets a document even from a command that failed before it had a result.
    pub fn failed(&self, error: &anyhow::Error) {
        if self.is_json && !self.has_printed.load(Ordering::Relaxed) {
            self.json(&json!({ "error": format!("{error:#}") })).ok();
        }
    }
}

/// Escapes whatever would move the cursor, or reorder or hide text, on a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}
