//! Judges what readers saw of a store: it must be what an undisturbed node holds at that block.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use bitcoin::BlockHash;
use xchaind::chain::BlockRef;
use xchaind::chain::dev::DevChain;
use xchaind::probe::Probe;
use xchaind::storage::{Database, Store};

use crate::fresh_sync;
use crate::support::dump::{assert_same, snapshot};
use crate::support::site::Site;

struct Sighting {
    database: Database,
    tip: Option<BlockRef>,
    digest: u64,
}

async fn sight(store: &Store) -> Sighting {
    let (tip, dump) = snapshot(store).await;
    let mut hasher = DefaultHasher::new();
    dump.hash(&mut hasher);
    Sighting {
        database: store.database,
        tip,
        digest: hasher.finish(),
    }
}

/// Clones share what they have seen.
#[derive(Clone)]
pub struct Watcher {
    stores: [Store; 2],
    seen: Arc<Mutex<Vec<Sighting>>>,
}

impl Watcher {
    pub async fn look(&self) {
        for store in &self.stores {
            let sighting = sight(store).await;
            self.seen.lock().unwrap().push(sighting);
        }
    }
}

pub struct Oracle {
    pub watcher: Watcher,
    /// Digests of undisturbed stores, which include those of branches that have since lost.
    expected: HashMap<(Database, Option<BlockHash>), u64>,
}

impl Oracle {
    pub fn of(site: &Site) -> Self {
        let stores = Database::ALL.map(|database| site.store(database));
        Self {
            watcher: Watcher {
                stores,
                seen: Arc::default(),
            },
            expected: HashMap::new(),
        }
    }

    /// Checks the site, which has reached the chain's tip, and all that was seen on its way there.
    pub async fn judge(&mut self, site: &Site, chain: &DevChain, context: &str) {
        let fresh = fresh_sync(chain).await;
        assert_same(&site.dump().await, &fresh.dump().await, context);
        self.watcher.look().await;
        let mut seen = std::mem::take(&mut *self.watcher.seen.lock().unwrap());
        seen.sort_by_key(|sighting| Reverse(sighting.tip.map(|tip| tip.height)));
        for Sighting {
            database,
            tip,
            digest,
        } in seen
        {
            let key = (database, tip.map(|tip| tip.hash));
            let expected = match self.expected.get(&key) {
                Some(expected) => *expected,
                None => digest_at(&fresh.store(database), tip).await,
            };
            assert_eq!(
                digest, expected,
                "{context}: part of a block showed in the {database:?} DB at {tip:?}"
            );
            self.expected.insert(key, expected);
        }
    }
}

async fn digest_at(store: &Store, tip: Option<BlockRef>) -> u64 {
    let mut writer = store.writer(Probe::default()).await.unwrap();
    writer
        .unwind_from(tip.map_or(0, |tip| tip.height + 1))
        .await
        .unwrap();
    let sighting = sight(store).await;
    assert_eq!(sighting.tip, tip, "a reader saw part of a reorg");
    sighting.digest
}
