//! Background work whose panics reach the caller, and so the caller's supervisor.

use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};

/// Runs blocking work off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work).await).await
}

/// A task's result. Nothing of ours cancels a task and then waits for it, so a cancelled one means
/// that the runtime is shutting down, and the caller is about to be dropped too.
async fn joined<T>(outcome: Result<T, JoinError>) -> T {
    match outcome.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}

/// A stream that runs on a task of its own, at most two items ahead, until it is dropped.
pub struct Ahead<T> {
    items: mpsc::Receiver<T>,
    task: JoinSet<()>,
}

impl<T: Send + 'static> Ahead<T> {
    pub fn spawn(stream: impl Stream<Item = T> + Send + 'static) -> Self {
        let (sender, items) = mpsc::channel(1);
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut stream = std::pin::pin!(stream);
            while let Some(item) = stream.next().await
                && sender.send(item).await.is_ok()
            {}
        });
        Self { items, task }
    }

    /// Cancel-safe.
    pub async fn next(&mut self) -> Option<T> {
        let item = self.items.recv().await;
        if item.is_none() {
            joined(self.task.join_next().await?).await;
        }
        item
    }
}
