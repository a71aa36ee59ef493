//! The steps of a block at which a test can stop, kill or panic an actor.

use std::sync::Arc;

use futures_util::future::BoxFuture;

/// A step that has just been completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Loaded,
    Decoded,
    Read,
    Applied,
    HandedOver,
    Begun,
    LookupsWritten,
    RowsWritten,
    Committed,
    Published,
    ForkFound,
    UnwindOrdered,
    UnwindBegun,
    HistoryDeleted,
    StateRestored,
    UnwindCommitted,
    Rewound,
}

type Hook = dyn Fn(&'static str, Step) -> BoxFuture<'static, ()> + Send + Sync;

/// Does nothing unless it was made with a hook.
#[derive(Clone, Default)]
pub struct Probe {
    actor: &'static str,
    hook: Option<Arc<Hook>>,
}

impl Probe {
    /// The hook runs inside the actor whose name it is given.
    pub fn new(
        hook: impl Fn(&'static str, Step) -> BoxFuture<'static, ()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            actor: "",
            hook: Some(Arc::new(hook)),
        }
    }

    pub fn for_actor(&self, actor: &'static str) -> Self {
        Self {
            actor,
            hook: self.hook.clone(),
        }
    }

    pub async fn passed(&self, step: Step) {
        if let Some(hook) = &self.hook {
            hook(self.actor, step).await;
        }
    }
}
