//! SIGTERM and Ctrl-C.

use anyhow::Context;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Signals([Signal; 2]);

impl Signals {
    /// From here on, a signal waits for `interrupt` instead of ending the process.
    pub fn catch() -> anyhow::Result<Self> {
        let catch = |kind| signal(kind).context("cannot catch signals");
        Ok(Self([
            catch(SignalKind::terminate())?,
            catch(SignalKind::interrupt())?,
        ]))
    }

    /// Runs `work` to its end; or drops it at a signal, and gives `None`.
    pub async fn interrupt<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            outcome = work => Some(outcome),
            _ = terminate.recv() => None,
            _ = interrupt.recv() => None,
        }
    }
}
