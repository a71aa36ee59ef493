//! Background work whose panics reach the caller, and so the caller's supervisor.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use futures_util::{Stream, StreamExt};
use tokio::sync::{mpsc, oneshot};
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
        Err(Ok(panic)) => resume_unwind(panic),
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

type Job = Box<dyn FnOnce() + Send>;

/// A thread that runs blocking jobs one at a time, in order, until this is dropped.
///
/// Allocators keep a heap for each thread, so jobs with large buffers would leave that much memory
/// behind in every thread of the pool.
pub struct Serial(std::sync::mpsc::Sender<Job>);

impl Serial {
    pub fn start(name: &str) -> Self {
        let (jobs, queue) = std::sync::mpsc::channel::<Job>();
        let thread = std::thread::Builder::new().name(name.into());
        let started = thread.spawn(move || queue.into_iter().for_each(|job| job()));
        started.expect("a thread can be started");
        Self(jobs)
    }

    /// The job runs even if the caller is cancelled. A panic in it reaches the caller.
    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> T {
        let (done, outcome) = oneshot::channel();
        let job = move || drop(done.send(catch_unwind(AssertUnwindSafe(job))));
        self.0.send(Box::new(job)).ok();
        let outcome = outcome.await.expect("the thread runs every job");
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
