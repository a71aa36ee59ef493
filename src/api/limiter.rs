//! Counts what each client does and holds, in bounded memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::limits::RATE_WINDOWS;
use crate::lock::Lock;

#[derive(Clone, Copy)]
pub struct Rate {
    pub requests: u32,
    pub window: Duration,
}

/// Where a client stands in its window.
#[derive(Clone, Copy)]
pub struct Usage {
    pub rate: Rate,
    pub used: u32,
    pub resets_in: Duration,
}

/// Fixed windows, each opened by its first request.
pub struct Windows<K>(Mutex<IndexMap<K, Window>>);

struct Window {
    ends: Instant,
    used: u32,
}

impl<K: Hash + Eq> Windows<K> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn count(&self, key: K, rate: Rate) -> Usage {
        let (mut windows, now) = (self.0.locked(), Instant::now());
        if windows.len() >= RATE_WINDOWS && !windows.contains_key(&key) {
            // Of a few at random, the one that ends first: no client can choose whose it is.
            let sample = (0..8).map(|_| fastrand::usize(..windows.len()));
            let soonest = sample.min_by_key(|place| windows[*place].ends);
            windows.swap_remove_index(soonest.unwrap_or(0));
        }
        let window = windows.entry(key).or_insert(Window { ends: now, used: 0 });
        if window.ends <= now {
            (window.ends, window.used) = (now + rate.window, 0);
        }
        window.used = window.used.saturating_add(1);
        Usage {
            rate,
            used: window.used,
            resets_in: window.ends - now,
        }
    }
}

/// How many of something each key holds now.
pub struct Holdings<K>(Arc<Mutex<HashMap<K, usize>>>);

/// Gives its share back when dropped.
pub struct Held<K: Hash + Eq> {
    key: K,
    holdings: Holdings<K>,
}

impl<K: Hash + Eq + Copy> Holdings<K> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn take(&self, key: K, most: usize) -> Option<Held<K>> {
        let mut counts = self.0.locked();
        let count = counts.entry(key).or_default();
        (*count < most).then(|| {
            *count += 1;
            Held {
                key,
                holdings: Self(self.0.clone()),
            }
        })
    }
}

impl<K: Hash + Eq> Drop for Held<K> {
    fn drop(&mut self) {
        let mut counts = self.holdings.0.locked();
        match counts.get_mut(&self.key) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(counts.remove(&self.key)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: Rate = Rate {
        requests: 2,
        window: Duration::from_secs(60),
    };

    #[test]
    fn a_window_ends_and_the_table_stays_bounded() {
        let windows = Windows::new();
        assert_eq!([(); 3].map(|()| windows.count(0, RATE).used), [1, 2, 3]);
        windows.0.locked()[0].ends -= RATE.window;
        assert_eq!(windows.count(0, RATE).used, 1);
        for client in 0..2 * RATE_WINDOWS {
            windows.count(client, RATE);
        }
        assert_eq!(windows.0.locked().len(), RATE_WINDOWS);
    }
}
