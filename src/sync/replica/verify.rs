//! Checks a whole copy again, without changing it.

use foldhash::HashMap;

use super::balances::{self, Fingerprint, Holding};
use super::history::History;
use super::{Filled, Refusal};
use crate::ledger::rules::Rules;
use crate::protocol::Amount;
use crate::storage::Store;

/// Recomputes every hash chain and balance from one snapshot, and returns its height.
pub async fn verify(store: &Store) -> Result<Option<u64>, Refusal> {
    let mut reader = store.reader().await?;
    reader.begin_snapshot().await?;
    let Some(tip) = reader.tip().await? else {
        return Ok(None);
    };
    let db = reader.connection();
    let first = db.scalar("SELECT MIN(block_index) FROM blocks", []).await?;
    let (filled, heights) = (Filled::read(db).await?, first.unwrap_or(0)..=tip.height);
    let mut history = History::new(db, Rules::of(store.chain), &filled, heights, 0).await?;
    let (mut previous, mut sums) = (None, HashMap::<Holding, Amount>::default());
    loop {
        let blocks = history.window(&mut reader, &filled).await?;
        if blocks.is_empty() {
            break;
        }
        for block in &blocks {
            let content = block.content(&history.names, previous.as_ref());
            previous = Some(block.expect_hashes(content.hashes(&block.gates), false)?);
            for (holding, change) in balances::changes(block) {
                *sums.entry(holding).or_default() += &change;
            }
        }
    }
    let mut implied = Fingerprint::default();
    sums.iter()
        .for_each(|(holding, amount)| implied.add_amount(*holding, amount));
    match implied == Fingerprint::of_table(reader.connection()).await? {
        true => Ok(Some(tip.height)),
        false => Err(Refusal::Wrong(
            "the balances are not what the credits and debits add up to".into(),
        )),
    }
}
