//! The mempool-watcher: coin node -> `mempool_transactions` and the UTXO set's pending view.
//!
//! A pass lists the mempool once, and then fetches what is new in steps. While nothing changes, a
//! pass is one call and touches no database.

use std::convert::Infallible;
use std::sync::Arc;

use bitcoin::Txid;
use foldhash::{HashMap, HashSet};
use tokio::time::Instant;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::tree::Host;
use super::worker::{Next, Worker};
use crate::chain::block::Transaction;
use crate::chain::{BlockRef, CoinNode, decode_mempool};
use crate::decoder::{MempoolNews, Unconfirmed};
use crate::limits::utxo::{
    MEMPOOL_INTERVAL, MEMPOOL_STEP_REMOVALS, MEMPOOL_STEP_TRANSACTIONS, MEMPOOL_TRANSACTIONS,
    SYNCED_LAG_BLOCKS,
};
use crate::messages::Mailbox;
use crate::storage::utxo::UtxoSet;
use crate::storage::{Database, MempoolWriter};
use crate::utxo::Pending;

pub struct MempoolWatcher {
    chain: Arc<Chain>,
    set: Option<Arc<UtxoSet>>,
    coin_node: CoinNode,
    session: Option<Session>,
}

/// Dropped after any fault.
struct Session {
    writer: MempoolWriter,
    /// The transactions that the table has been told of, and whether each has an action.
    stored: HashMap<Txid, bool>,
    /// Keys by source. They wait for the decoder, which says whether an address is known.
    keys: HashMap<String, String>,
    pass: Option<Pass>,
    has_passed: bool,
    was_whole: bool,
}

/// What is left to do of one listing.
struct Pass {
    listed_at: Instant,
    next_height: u64,
    wanted: Vec<Txid>,
    left_table: Vec<Txid>,
    left_view: Vec<Txid>,
    is_whole: bool,
}

impl Worker for MempoolWatcher {
    const ROLE: Role = Role::MempoolWatcher;
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        let coin_node = chain.plan.coin_node.as_ref();
        Self {
            set: chain.utxo_set().cloned(),
            coin_node: coin_node.expect("a watcher has a coin node").aside(),
            session: None,
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.mempool_watcher
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let next = self.advance().await;
        if let (Err(_), Some(set)) = (&next, &self.set) {
            let mut progress = set.progress();
            progress.mempool_is_whole = false;
            progress.mempool_failures += 1;
            progress.mempool_failed_at = Some(jiff::Timestamp::now().as_millisecond());
        }
        next
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl MempoolWatcher {
    async fn advance(&mut self) -> Result<Next, Fault> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => self.open().await?,
        };
        let mut pass = match session.pass.take() {
            Some(pass) => pass,
            None => self.list(&session.stored).await?,
        };
        self.apply(&mut session, &mut pass).await?;
        let next = if pass.wanted.is_empty() && pass.left_table.is_empty() {
            self.finish(&mut session, &pass).await?;
            Next::After(MEMPOOL_INTERVAL.saturating_sub(pass.listed_at.elapsed()))
        } else {
            session.pass = Some(pass);
            Next::Now
        };
        (self.chain.tree()).report_progress(Self::ROLE, None, !session.has_passed);
        self.session = Some(session);
        Ok(next)
    }

    async fn open(&self) -> Result<Session, Fault> {
        self.coin_node.check().await.map_err(Fault::aside)?;
        let mut writer = MempoolWriter::open(&self.chain.store(Database::Decoder)).await?;
        Ok(Session {
            stored: writer.stored().await?,
            writer,
            keys: HashMap::default(),
            pass: None,
            has_passed: false,
            was_whole: true,
        })
    }

    async fn list(&self, stored: &HashMap<Txid, bool>) -> Result<Pass, Fault> {
        let listed_at = Instant::now();
        let listed = self.coin_node.mempool().await.map_err(Fault::aside)?;
        let is_whole = listed.len() <= MEMPOOL_TRANSACTIONS;
        let listed = Arc::new(HashSet::from_iter(listed));
        let (mut wanted, mut left_view) = match &self.set {
            Some(set) => {
                let listed = listed.clone();
                (set.read_pending(move |pending| differences(pending, &listed))).await
            }
            None => Default::default(),
        };
        let room = MEMPOOL_TRANSACTIONS.saturating_sub(stored.len());
        let new = listed.iter().filter(|txid| !stored.contains_key(*txid));
        wanted.extend(new.take(room));
        wanted.sort_unstable();
        wanted.dedup();
        let left_table = stored.keys().filter(|txid| !listed.contains(*txid));

        let mut next_height = 0;
        if !wanted.is_empty() || !left_view.is_empty() {
            let best = self.coin_node.tip().await.map_err(Fault::aside)?.best;
            next_height = best.height + 1;
            if self.tracker_is_about_to_reach(best) {
                // What left may be in a block that the set lacks, and must not look unspent.
                left_view.clear();
                self.chain.utxo_tracker.wake();
            }
        }
        Ok(Pass {
            listed_at,
            next_height,
            wanted,
            left_table: left_table.copied().collect(),
            left_view,
            is_whole,
        })
    }

    /// Further off, its answers do not claim to be synced.
    fn tracker_is_about_to_reach(&self, best: BlockRef) -> bool {
        let ours = self.set.as_ref().and_then(|set| set.progress().tip);
        ours.is_some_and(|it| it != best && it.height.abs_diff(best.height) <= SYNCED_LAG_BLOCKS)
    }

    async fn apply(&self, session: &mut Session, pass: &mut Pass) -> Result<(), Fault> {
        let mut fetched = Vec::new();
        if !pass.wanted.is_empty() {
            let next = pass.wanted.iter().rev().take(MEMPOOL_STEP_TRANSACTIONS);
            let answers = self.coin_node.find(next.copied().collect()).await;
            let answers = answers.map_err(Fault::aside)?;
            pass.wanted.truncate(pass.wanted.len() - answers.len());
            fetched.extend(answers.into_iter().flatten());
        }
        self.update_view(pass, &fetched).await;

        fetched.retain(|tx| !session.stored.contains_key(&tx.txid()));
        let kept = pass.left_table.len().saturating_sub(MEMPOOL_STEP_REMOVALS);
        let removed = pass.left_table.split_off(kept);
        if fetched.is_empty() && removed.is_empty() {
            return Ok(());
        }
        let added = decode_mempool(&self.coin_node, pass.next_height, fetched).await;
        (self.update_table(session, &removed, added.map_err(Fault::aside)?)).await
    }

    /// A transaction and its replacement change places in one go.
    async fn update_view(&self, pass: &mut Pass, fetched: &[Transaction]) {
        let (left, fetched) = (std::mem::take(&mut pass.left_view), fetched.to_vec());
        if let Some(set) = &self.set
            && !(left.is_empty() && fetched.is_empty())
        {
            let updated = set.change_pending(move |pending| {
                left.into_iter().for_each(|txid| pending.remove(txid));
                let has_room = !pending.is_full();
                (fetched.iter().filter(|_| has_room)).for_each(|tx| pending.add(tx));
                has_room
            });
            pass.is_whole &= updated.await;
        }
    }

    async fn update_table(
        &self,
        session: &mut Session,
        removed: &[Txid],
        added: Vec<Unconfirmed>,
    ) -> Result<(), Fault> {
        let (mut news, mut rows) = (MempoolNews::default(), Vec::new());
        for txid in removed {
            if session.stored.remove(txid) == Some(true) {
                news.removed.push(txid.to_string());
            }
        }
        for tx in added {
            let action = tx.action();
            session.stored.insert(tx.txid, action.is_some());
            news.added.extend(action);
            rows.extend(tx.row);
            if session.keys.len() < MEMPOOL_TRANSACTIONS {
                session.keys.extend(tx.key);
            }
        }
        session.writer.change(removed, rows).await?;
        if news != MempoolNews::default() {
            self.chain.announce_mempool(news);
        }
        Ok(())
    }

    async fn finish(&self, session: &mut Session, pass: &Pass) -> Result<(), Fault> {
        let decoder_is_level = self.chain.report(|health| {
            health.mempool_transactions = Some(session.stored.len());
            (health.coin_node).is_some_and(|tip| health.decoder.tip == Some(tip.best))
        });
        if decoder_is_level && !session.keys.is_empty() {
            let keys = std::mem::take(&mut session.keys);
            session.writer.offer_keys(&keys).await?;
        }
        if session.was_whole && !pass.is_whole {
            tracing::warn!(chain = %self.chain.plan.id, "the mempool is too large to follow whole");
        }
        (session.has_passed, session.was_whole) = (true, pass.is_whole);
        if let Some(set) = &self.set {
            set.progress().mempool_is_whole = pass.is_whole;
        }
        Ok(())
    }
}

/// What the view lacks of a listing, and what it holds beyond it. A view that stays full asks for
/// one transaction only, which is enough to mark the pass as incomplete.
fn differences(pending: &Pending, listed: &HashSet<Txid>) -> (Vec<Txid>, Vec<Txid>) {
    let left = Vec::from_iter(pending.txids().filter(|txid| !listed.contains(txid)));
    let is_stuck = pending.is_full() && left.is_empty();
    let most = if is_stuck { 1 } else { MEMPOOL_TRANSACTIONS };
    let lacking = listed.iter().filter(|txid| !pending.contains(txid));
    (lacking.take(most).copied().collect(), left)
}
