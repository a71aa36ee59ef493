//! Shows how far each chain has got: a bar on a terminal, log lines otherwise.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use tokio_util::task::AbortOnDropHandle;

use super::logging::Terminal;
use crate::actors::health::{ChainHealth, Health};
use crate::chain::{ChainId, ChainParams};

const REFRESH_INTERVAL: Duration = Duration::from_millis(250);
const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// Reports until the handle is dropped.
pub fn show(health: Health, terminal: Terminal) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
        let mut meters = BTreeMap::new();
        loop {
            for (id, chain) in health.chains() {
                meters
                    .entry(id)
                    .or_insert_with(|| Meter::new(id, &terminal))
                    .update(&chain);
            }
            tokio::time::sleep(REFRESH_INTERVAL).await;
        }
    }))
}

struct Meter {
    chain: ChainId,
    /// Estimates the rate and the time left, whether it is drawn or not.
    bar: ProgressBar,
    drawn: bool,
    catching_up: bool,
    logged: (Instant, Option<u64>),
}

impl Meter {
    fn new(chain: ChainId, terminal: &Terminal) -> Self {
        let bar = ProgressBar::hidden()
            .with_style(style(false))
            .with_prefix(chain.to_string());
        Self {
            chain,
            bar: terminal
                .0
                .as_ref()
                .map_or(bar.clone(), |bars| bars.add(bar)),
            drawn: terminal.0.is_some(),
            catching_up: false,
            logged: (Instant::now(), None),
        }
    }

    fn update(&mut self, health: &ChainHealth) {
        let first = ChainParams::of(self.chain).first_block;
        let (height, target) = (health.height(), health.target().unwrap_or(0));
        let is_stuck = health
            .actors
            .values()
            .any(|actor| actor.state.reason().is_some());
        let catching_up = height.is_some() && health.lag() > Some(1) && !is_stuck;
        self.bar.set_length(target.saturating_sub(first));
        self.bar
            .set_position(height.unwrap_or(0).saturating_sub(first));
        if catching_up && !self.catching_up {
            // The jump to the stored height is not speed.
            self.bar.reset_eta();
        }
        self.catching_up = catching_up;
        // There is no rate until a second commit has been seen.
        let rate = Some(self.bar.per_sec().ceil() as u64).filter(|rate| *rate > 0);
        let left = rate.map(|_| self.bar.eta());

        if self.drawn {
            let state = match rate.zip(left) {
                _ if !catching_up => {
                    let reason = health.not_ready(self.chain.network);
                    format!(
                        ", {}",
                        reason
                            .as_deref()
                            .unwrap_or("at the tip")
                            .replace(char::is_control, " ")
                    )
                }
                Some((rate, left)) => format!(
                    " of {target}, {rate} blocks/s, {} left",
                    HumanDuration(left)
                ),
                None => format!(" of {target}"),
            };
            self.bar.set_style(style(catching_up));
            self.bar
                .set_message(super::describe_height(height) + &state);
        } else if height != self.logged.1
            && (!catching_up || self.logged.0.elapsed() > LOG_INTERVAL)
        {
            self.logged = (Instant::now(), height);
            let (chain, seconds_left) = (self.chain, left.map(|left| left.as_secs()));
            match catching_up {
                true => {
                    tracing::info!(%chain, height, target, blocks_per_second = rate, seconds_left, "catching up")
                }
                false => tracing::info!(%chain, height, "committed"),
            }
        }
    }
}

fn style(with_bar: bool) -> ProgressStyle {
    let bar = if with_bar { "{bar:24.cyan/blue} " } else { "" };
    ProgressStyle::with_template(&["{prefix:13.bold} ", bar, "{wide_msg}"].concat())
        .expect("the templates are constants")
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
