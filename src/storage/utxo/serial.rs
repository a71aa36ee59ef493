//! A thread that runs jobs one at a time, in order.
//!
//! LevelDB allocates with the C library, which keeps a heap for each thread. Writes from a pool of
//! threads would leave a write buffer's worth of memory behind in every one of them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

/// The thread ends when this is dropped.
pub struct Serial(mpsc::Sender<Job>);

impl Serial {
    pub fn start() -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let thread = std::thread::Builder::new().name("utxo-writer".into());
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
