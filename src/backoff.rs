//! Delays that double, with jitter so that actors which failed together do not retry together.

use std::time::Duration;

use tokio::time::Instant;

use crate::limits::FIRST_RETRY;

pub struct Backoff {
    next: Duration,
    longest: Duration,
    /// A failure after this starts a new series. One success would be too soon to say so.
    recovered_at: Instant,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self {
            next: FIRST_RETRY,
            longest,
            recovered_at: Instant::now(),
        }
    }

    pub fn next_delay(&mut self) -> Duration {
        if Instant::now() > self.recovered_at {
            self.next = FIRST_RETRY;
        }
        let delay = self.next * fastrand::u32(50..=100) / 100;
        self.next = self.longest.min(self.next * 2);
        self.recovered_at = Instant::now() + delay + self.longest;
        delay
    }
}
