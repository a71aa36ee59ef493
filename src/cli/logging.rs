//! Logs on standard error: plain lines above the progress bars on a terminal, JSON lines elsewhere.

use std::io::{IsTerminal, Write};

use indicatif::MultiProgress;
use tracing_subscriber::EnvFilter;

/// The progress bars, if there is a terminal to draw them on.
#[derive(Clone)]
pub struct Terminal(pub Option<MultiProgress>);

impl Write for Terminal {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let write = || std::io::stderr().write_all(line).map(|()| line.len());
        self.0
            .as_ref()
            .map_or_else(write, |bars| bars.suspend(write))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stderr().flush()
    }
}

pub fn start(quiet: bool) -> Terminal {
    let terminal = Terminal(std::io::stderr().is_terminal().then(MultiProgress::new));
    // Only our own events: at their debug levels the HTTP clients would print credentials.
    let level = std::env::var("XCHAIND_LOG")
        .ok()
        .and_then(|level| level.parse().ok());
    let level = level.unwrap_or(if quiet {
        tracing::Level::ERROR
    } else {
        tracing::Level::INFO
    });
    let writer = terminal.clone();
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("off,xchaind={level}")))
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(move || writer.clone());
    if terminal.0.is_some() {
        logs.init();
    } else {
        logs.json().flatten_event(true).init();
    }
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string);
        tracing::error!(cause = panic.payload_as_str(), place, "panic");
    }));
    terminal
}
