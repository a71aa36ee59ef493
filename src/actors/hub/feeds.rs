//! The hub actor's connections to other servers. They end with the actor, and write through it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::task::JoinSet;
use tokio::time::sleep;

use super::Hub;
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::backoff::Backoff;
use crate::chain::Network;
use crate::hub::{mirror, stakes};
use crate::limits::LONGEST_RESTART_DELAY;
use crate::limits::hub::LONGEST_RECONNECT;
use crate::lock::Lock;

pub struct Feeds {
    tasks: JoinSet<()>,
    troubles: Troubles,
}

/// Why each feed is down.
#[derive(Clone)]
struct Troubles(Arc<Hub>, Arc<Mutex<BTreeMap<&'static str, String>>>);

impl Feeds {
    pub fn start(hub: &Arc<Hub>) -> Self {
        let (mut tasks, troubles) = (JoinSet::new(), Troubles(hub.clone(), Arc::default()));
        if !hub.plan.is_built_in() && !hub.plan.is_offline {
            hub.tree.report_progress(Role::Hub, None, true);
            tasks.spawn(keep_mirror(troubles.clone()));
        }
        if let Some(network) = hub
            .plan
            .network
            .filter(|_| !hub.plan.stake_sources.is_empty())
        {
            tasks.spawn(keep_stakes(troubles.clone(), network));
        }
        Self { tasks, troubles }
    }

    /// Passes a feed's panic on to the actor, and makes one that is down its fault.
    pub fn check(&mut self) -> Result<(), Fault> {
        if let Some(ended) = self.tasks.try_join_next() {
            panic!("a feed ended: {ended:?}");
        }
        let trouble = self.troubles.1.locked().values().next().cloned();
        trouble.map_or(Ok(()), |it| Err(Fault::Wait(it)))
    }
}

impl Troubles {
    fn note(&self, feed: &'static str, trouble: Option<String>) {
        match trouble {
            Some(trouble) => self.1.locked().insert(feed, trouble),
            None => self.1.locked().remove(feed),
        };
        self.0.link.0.wake();
    }
}

async fn keep_mirror(troubles: Troubles) {
    let (
        Hub {
            plan, link, tree, ..
        },
        mut backoff,
    ) = (&*troubles.0, Backoff::up_to(LONGEST_RECONNECT));
    let report = |trouble: Option<String>| {
        tree.report_progress(Role::Hub, None, trouble.is_some());
        troubles.note("mirror", trouble);
    };
    loop {
        let interruption = mirror::run(&plan.origin, link, || report(None)).await;
        report(Some(format!(
            "cannot mirror {}: {interruption}",
            plan.origin
        )));
        sleep(backoff.next_delay()).await;
    }
}

async fn keep_stakes(troubles: Troubles, network: Network) {
    let (
        Hub {
            plan, link, place, ..
        },
        mut backoff,
    ) = (&*troubles.0, Backoff::up_to(LONGEST_RESTART_DELAY));
    for source in plan.stake_sources.iter().cycle() {
        let level = || troubles.note("stakes", None);
        let Err(interruption) = stakes::follow(source, network, place, link, level).await;
        troubles.note(
            "stakes",
            Some(format!(
                "cannot copy the stakes from {source}: {interruption}"
            )),
        );
        sleep(backoff.next_delay()).await;
    }
}
