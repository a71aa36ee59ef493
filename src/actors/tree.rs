//! What every supervised tree has: a name, rows in the health table, and a supervisor to ask.

use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use ractor::{Actor, ActorCell, ActorRef, SpawnErr};

use super::health::{Actors, Health, Role, State, TreeName};
use super::supervisor::{Child, Supervisor};
use crate::lock::Lock;
use crate::messages::SupervisorMessage;
use crate::probe::Probe;

pub struct Tree {
    pub name: TreeName,
    pub(super) health: Health,
    probe: Probe,
    supervisor: Mutex<Option<ActorRef<SupervisorMessage>>>,
}

/// What the workers of a tree share.
pub trait Host: Send + Sync + 'static {
    fn tree(&self) -> &Arc<Tree>;
}

impl Tree {
    pub(super) fn new(name: TreeName, health: Health, probe: Probe) -> Arc<Self> {
        Arc::new(Self {
            name,
            health,
            probe,
            supervisor: Mutex::default(),
        })
    }

    /// Another tree of the same node.
    pub(super) fn sibling(&self, name: TreeName) -> Arc<Self> {
        Self::new(name, self.health.clone(), self.probe.clone())
    }

    /// The tree as a child of the root. Its actors start in the order given.
    pub(super) fn with_actors(self: &Arc<Self>, actors: Vec<Arc<dyn Child>>) -> Arc<dyn Child> {
        let tree = self.clone();
        Arc::new(Branch { tree, actors })
    }

    pub(super) fn supervised_by(&self, supervisor: ActorRef<SupervisorMessage>) {
        *self.supervisor.locked() = Some(supervisor);
    }

    pub(super) fn adopt(&self, child: Arc<dyn Child>) {
        if let Some(supervisor) = &*self.supervisor.locked() {
            // An error only says that the node is stopping.
            supervisor.cast(SupervisorMessage::Adopt(child)).ok();
        }
    }

    /// Kills an actor where it stands, and returns once it is back. `false` if there is none such.
    pub async fn restart(&self, actor: &str) -> bool {
        let supervisor = self.supervisor.locked().clone();
        let is_ours = self.actors(|actors| actors.keys().any(|role| role.name() == actor));
        let Some(supervisor) = supervisor.filter(|_| is_ours) else {
            return false;
        };
        let request = |reply| SupervisorMessage::Restart(actor.to_owned(), reply);
        supervisor
            .call(request, None)
            .await
            .is_ok_and(|found| found.unwrap_or(false))
    }

    pub(super) fn probe(&self, role: Role) -> Probe {
        self.probe.for_actor(role.name())
    }

    pub(super) fn is_halted(&self, role: Role) -> bool {
        self.actors(|actors| {
            (actors.get(&role)).is_some_and(|actor| matches!(actor.state, State::Halted(_)))
        })
    }

    pub(super) fn set_state(&self, role: Role, state: State) {
        let previous = self.actors(|actors| {
            let actor = actors.entry(role).or_default();
            actor.restarts +=
                u64::from(actor.state == State::Restarting && state == State::Starting);
            if let Some(reason) = state.reason() {
                actor.faults += u64::from(actor.state.name() != state.name());
                actor.note_error(reason);
            }
            std::mem::replace(&mut actor.state, state.clone())
        });
        let (chain, actor) = (&self.name, role.name());
        match &state {
            _ if state == previous => {}
            State::Waiting(reason) => tracing::warn!(%chain, actor, reason, "waiting"),
            State::Halted(reason) => tracing::error!(%chain, actor, reason, "halted"),
            State::Running if previous.reason().is_some() => {
                tracing::info!(%chain, actor, "running again")
            }
            _ => {}
        }
    }

    pub(super) fn actor_ended(&self, role: Role, cause: &str) {
        tracing::warn!(chain = %self.name, actor = role.name(), cause, "restarting");
        self.actors(|actors| {
            let actor = actors.entry(role).or_default();
            actor.state = State::Restarting;
            actor.note_error(cause);
        });
    }

    /// For an actor with a cursor of its own.
    pub fn report_progress(&self, role: Role, height: Option<u64>, is_behind: bool) {
        self.actors(|actors| {
            let actor = actors.entry(role).or_default();
            (actor.height, actor.is_behind) = (height, is_behind);
        });
    }

    fn actors<T>(&self, change: impl FnOnce(&mut Actors) -> T) -> T {
        self.health.update_actors(&self.name, change)
    }
}

struct Branch {
    tree: Arc<Tree>,
    actors: Vec<Arc<dyn Child>>,
}

impl Child for Branch {
    fn name(&self) -> String {
        self.tree.name.to_string()
    }

    fn spawn(self: Arc<Self>, root: ActorCell) -> BoxFuture<'static, Result<ActorCell, SpawnErr>> {
        async move {
            let actors = self.actors.clone();
            let (supervisor, _) = Supervisor::spawn_linked(None, Supervisor, actors, root).await?;
            self.tree.supervised_by(supervisor.clone());
            Ok(supervisor.get_cell())
        }
        .boxed()
    }

    fn ended(&self, cause: &str) {
        for role in (self.tree).actors(|actors| Vec::from_iter(actors.keys().copied())) {
            (self.tree).actor_ended(role, &format!("its supervisor ended: {cause}"));
        }
    }
}
