//! A database's sources taken together: who is reachable, who agrees, and who has lied.

use serde::Serialize;
use tokio::time::timeout;

use super::link::{Link, Reach};
use crate::limits::SOURCE_PATIENCE;
use crate::storage::{Reader, StoreError};
use crate::sync::client::Source;
use crate::sync::{Attested, Topic};

pub struct Panel {
    topic: Topic,
    pub peers: Vec<Peer>,
}

pub struct Peer {
    pub source: Source,
    pub link: Link,
    /// Its rows contradicted its own hashes, so it is not asked again.
    pub lie: Option<String>,
    /// Its hashes differ from the copy's. It may only be on another branch.
    dissent: Option<String>,
    /// Why its last offer came to nothing.
    pub setback: Option<String>,
    pub has_foreign_ids: bool,
}

/// How a copy stands with its sources.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Standing {
    /// Too few sources serve this database, and the chain does without it.
    #[serde(skip)]
    pub is_unserved: bool,
    #[serde(skip)]
    pub is_level: bool,
    /// The height that a quorum has reached.
    pub source_height: Option<u64>,
    pub source_quorum: usize,
    pub sources_configured: usize,
    pub sources_active: usize,
    pub sources_evicted: Vec<String>,
    /// Names each source that lied or differs.
    pub source_faults: Vec<String>,
}

impl Peer {
    pub fn is_usable(&self) -> bool {
        self.lie.is_none() && self.link.view().reach == Reach::Up
    }

    fn fault(&self) -> Option<String> {
        let lie = self.lie.as_ref().map(|lie| format!("lied: {lie}"));
        let fault = lie.or_else(|| self.dissent.clone())?;
        Some(format!("{} {fault}", self.source))
    }

    fn trouble(&self) -> Option<String> {
        let reach = self.link.view().reach.clone();
        let trouble = match reach {
            Reach::Connecting => Some("connecting".into()),
            Reach::NotServed => Some("it does not serve this database".into()),
            Reach::Down(reason) => Some(reason),
            Reach::Up => self.setback.clone(),
        };
        (self.fault()).or_else(|| Some(format!("{}: {}", self.source, trouble?)))
    }
}

impl Panel {
    pub fn open(
        topic: Topic,
        sources: &[Source],
        notify: impl Fn() + Clone + Send + Sync + 'static,
    ) -> Self {
        let peer = |source: &Source| Peer {
            source: source.clone(),
            link: Link::open(source.clone(), topic, notify.clone()),
            lie: None,
            dissent: None,
            setback: None,
            has_foreign_ids: false,
        };
        let peers = sources.iter().map(peer).collect();
        Self { topic, peers }
    }

    /// A majority of those configured, however many are reachable.
    pub fn quorum(&self) -> usize {
        self.peers.len() / 2 + 1
    }

    /// Whether a quorum could still be had without the sources that `is_out` holds for.
    pub fn can_do_without(&self, is_out: impl Fn(&Peer) -> bool) -> bool {
        self.peers.iter().filter(|peer| !is_out(peer)).count() >= self.quorum()
    }

    /// The height that a quorum has reached. The outer `None` if none can be reached.
    pub fn target(&self) -> Option<Option<u64>> {
        let mut heights = Vec::from_iter(self.usable().map(|peer| peer.link.view().height));
        heights.sort_unstable();
        heights.into_iter().rev().nth(self.quorum() - 1)
    }

    pub fn usable(&self) -> impl Iterator<Item = &Peer> {
        self.peers.iter().filter(|peer| peer.is_usable())
    }

    pub fn troubles(&self) -> String {
        Vec::from_iter(self.peers.iter().filter_map(Peer::trouble)).join("; ")
    }

    pub fn standing(&self) -> Standing {
        let liars = self.peers.iter().filter(|peer| peer.lie.is_some());
        Standing {
            source_height: self.target().flatten(),
            source_quorum: self.quorum(),
            sources_configured: self.peers.len(),
            sources_active: self.usable().count(),
            sources_evicted: liars.map(|peer| peer.source.to_string()).collect(),
            source_faults: self.peers.iter().filter_map(Peer::fault).collect(),
            ..Standing::default()
        }
    }

    /// Whether a quorum has vouched for what `lead` says, without being asked.
    pub fn has_confirmed(&self, lead: usize, block: &Attested) -> bool {
        let agrees = |peer: &&Peer| {
            peer.link
                .view()
                .says(block.height)
                .is_some_and(|it| it.agrees(block))
        };
        1 + self.others(lead).filter(agrees).count() >= self.quorum()
    }

    pub async fn confirms(&self, lead: usize, block: &Attested) -> bool {
        for peer in Vec::from_iter(self.others(lead)) {
            if !self.has_confirmed(lead, block) {
                self.ask(peer, block.height).await;
            }
        }
        self.has_confirmed(lead, block)
    }

    /// Whether a quorum, with `lead`, has left the copy's branch.
    pub async fn disowns(
        &self,
        lead: usize,
        store: &mut Reader,
        tip: &Attested,
    ) -> Result<bool, StoreError> {
        let mut count = 1;
        for peer in Vec::from_iter(self.others(lead)) {
            let (height, fork) = {
                let view = peer.link.view();
                (view.height, view.fork)
            };
            self.ask(peer, height.unwrap_or(0).min(tip.height)).await;
            let has_unwound = fork.is_some_and(|it| it <= tip.height) && height < Some(tip.height);
            count += usize::from(has_unwound || self.differs(peer, store, tip).await?.is_some());
        }
        Ok(count >= self.quorum())
    }

    /// Notes which sources differ from the copy, by what they have said unasked.
    pub async fn compare(&mut self, store: &mut Reader, tip: &Attested) -> Result<(), StoreError> {
        for index in 0..self.peers.len() {
            let difference = self.differs(&self.peers[index], store, tip).await?;
            let describe =
                |(height, name)| format!("differs from the quorum in the {name} of block {height}");
            let dissent = &mut self.peers[index].dissent;
            // The first difference says more than those that follow from it.
            *dissent = difference.map(|it| dissent.take().unwrap_or_else(|| describe(it)));
        }
        Ok(())
    }

    /// The highest block that both have, with the name of a value, if they differ in it.
    pub async fn differs(
        &self,
        peer: &Peer,
        store: &mut Reader,
        tip: &Attested,
    ) -> Result<Option<(u64, &'static str)>, StoreError> {
        let theirs = {
            let view = peer.link.view();
            view.height
                .and_then(|it| view.says(it.min(tip.height)).cloned())
        };
        let Some(theirs) = theirs else {
            return Ok(None);
        };
        let ours = match theirs.height == tip.height {
            true => Some(tip.clone()),
            false => Attested::stored_at(store, self.topic.database, theirs.height).await?,
        };
        let name = ours.and_then(|ours| ours.difference(&theirs));
        Ok(name.map(|name| (theirs.height, name)))
    }

    /// What a source says of a block that it has, asking it if need be.
    pub async fn ask(&self, peer: &Peer, height: u64) -> Option<Attested> {
        let must_ask = {
            let view = peer.link.view();
            view.says(height).is_none() && view.height >= Some(height)
        };
        if must_ask {
            let asking = peer.source.attested(self.topic, height..=height + 255);
            let blocks = timeout(SOURCE_PATIENCE, asking).await.ok()?.ok()?;
            let mut view = peer.link.view();
            blocks
                .into_iter()
                .rev()
                .for_each(|block| view.remember(block));
        }
        peer.link.view().says(height).cloned()
    }

    fn others(&self, lead: usize) -> impl Iterator<Item = &Peer> {
        (self.usable()).filter(move |peer| !std::ptr::eq(*peer, &self.peers[lead]))
    }
}
