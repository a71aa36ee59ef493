//! One source's subscription, kept up by a task, and what the source has said on it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::backoff::Backoff;
use crate::limits::{HEARD_BLOCKS, LONGEST_RETRY, SOURCE_BACKLOG_BYTES, STEP_BLOCKS};
use crate::lock::Lock;
use crate::sync::client::{Event, Frame, Socket, Source, SourceError};
use crate::sync::{Attested, Topic};

pub struct Link {
    view: Arc<Mutex<View>>,
    applied: watch::Sender<u64>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Reach {
    #[default]
    Connecting,
    Up,
    /// The source answers, but has no such database.
    NotServed,
    Down(String),
}

#[derive(Default)]
pub struct View {
    pub reach: Reach,
    pub height: Option<u64>,
    /// The lowest height that a reorg has removed since this was last cleared.
    pub fork: Option<u64>,
    heard: BTreeMap<u64, Attested>,
    /// The latest blocks. Those that do not fit come by catch-up.
    frames: VecDeque<Frame>,
    frame_bytes: usize,
}

impl Link {
    /// Calls `notify` whenever the view has changed.
    pub fn open(source: Source, topic: Topic, notify: impl Fn() + Send + Sync + 'static) -> Self {
        let (view, applied) = (Arc::<Mutex<View>>::default(), watch::Sender::new(0));
        let (shared, mut heartbeats) = (view.clone(), applied.subscribe());
        let hear = move |news: Result<Event, Reach>| {
            shared.locked().hear(news);
            notify();
        };
        let task = tokio::spawn(async move {
            let mut backoff = Backoff::up_to(LONGEST_RETRY);
            loop {
                let Err(error) = match source.subscribe(topic).await {
                    Ok(socket) => listen(socket, &mut heartbeats, &hear).await,
                    Err(error) => Err(error),
                };
                tracing::debug!(%source, %error, "no subscription");
                // The status tells why, and is enough to follow by if only the socket fails.
                hear(match source.tip(topic).await {
                    Ok(Some(tip)) => Ok(Event::Status(tip)),
                    Ok(None) => Err(Reach::NotServed),
                    Err(error) => Err(Reach::Down(error.to_string())),
                });
                sleep(backoff.next_delay()).await;
            }
        });
        Self {
            view,
            applied,
            _task: AbortOnDropHandle::new(task),
        }
    }

    pub fn view(&self) -> MutexGuard<'_, View> {
        self.view.locked()
    }

    pub fn report_applied(&self, height: u64) {
        self.applied.send_replace(height);
        // A reorg into the middle of a step takes its first blocks again.
        let kept = height.saturating_sub(2 * STEP_BLOCKS as u64);
        self.view().drop_frames(|_, it| it.attested.height < kept);
    }
}

async fn listen(
    mut socket: Socket,
    applied: &mut watch::Receiver<u64>,
    hear: &(impl Fn(Result<Event, Reach>) + Sync),
) -> Result<std::convert::Infallible, SourceError> {
    loop {
        tokio::select! {
            event = socket.next() => hear(Ok(event?)),
            Ok(()) = applied.changed() => {
                let height = *applied.borrow_and_update();
                socket.heartbeat(height).await;
            }
        }
    }
}

impl View {
    pub fn says(&self, height: u64) -> Option<&Attested> {
        self.heard.get(&height)
    }

    /// For what the source said by another route.
    pub fn remember(&mut self, block: Attested) {
        if self.heard.len() >= HEARD_BLOCKS {
            self.heard.pop_first();
        }
        self.heard.insert(block.height, block);
    }

    pub fn forget(&mut self, height: u64) {
        self.heard.remove(&height);
    }

    /// The frames that go on from `height`.
    pub fn frames_after(&self, height: u64, limit: usize) -> Vec<Frame> {
        let start = self
            .frames
            .partition_point(|it| it.attested.height <= height);
        let following = self.frames.range(start..).zip(height + 1..).take(limit);
        let unbroken = following.take_while(|(frame, height)| frame.attested.height == *height);
        unbroken.map(|(frame, _)| frame.clone()).collect()
    }

    /// Drops the oldest frames while `is_spare` holds, which is given the bytes that are kept.
    pub fn drop_frames(&mut self, is_spare: impl Fn(usize, &Frame) -> bool) {
        while let Some(frame) = self
            .frames
            .pop_front_if(|it| is_spare(self.frame_bytes, it))
        {
            self.frame_bytes -= frame.size_bytes();
        }
    }

    fn hear(&mut self, news: Result<Event, Reach>) {
        self.reach = Reach::Up;
        match news {
            Err(reach) => self.reach = reach,
            Ok(Event::Status(None)) => self.truncate(0),
            Ok(Event::Status(Some(tip))) => {
                // Unless it continues what was heard, a reorg may have passed unannounced.
                let is_known = self.says(tip.height).is_some_and(|it| it.agrees(&tip));
                self.truncate(if is_known { tip.height + 1 } else { 0 });
                self.height = Some(tip.height);
                self.heard.entry(tip.height).or_insert(tip);
            }
            Ok(Event::Reorg(first)) => {
                self.truncate(first);
                self.fork = Some(self.fork.map_or(first, |fork| fork.min(first)));
            }
            Ok(Event::Block(frame)) => {
                self.truncate(frame.attested.height);
                self.height = Some(frame.attested.height);
                self.remember(frame.attested.clone());
                self.drop_frames(|bytes, _| bytes > SOURCE_BACKLOG_BYTES);
                self.frame_bytes += frame.size_bytes();
                self.frames.push_back(frame);
            }
        }
    }

    /// Forgets the blocks from `first` up.
    fn truncate(&mut self, first: u64) {
        self.heard.split_off(&first);
        self.height = self.height.min(first.checked_sub(1));
        while let Some(frame) = self.frames.pop_back_if(|it| it.attested.height >= first) {
            self.frame_bytes -= frame.size_bytes();
        }
    }
}
