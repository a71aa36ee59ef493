//! Stands in for a hub's federation: it matches the built-in chains' cross-chain offers.

use foldhash::HashSet;

use crate::actors::{Chain, Node};
use crate::chain::Coin;
use crate::hub::mirror::Update;
use crate::ledger::hub::{DueMatch, Leg};
use crate::ledger::traffic::Federation;
use crate::storage::hub::Mirrored;
use crate::storage::registry::Cell;
use crate::storage::{Database, StoreError};

#[derive(Default)]
pub struct Exchange {
    /// By chain and action.
    matched: HashSet<(String, u64)>,
}

impl Exchange {
    /// Any two offers of one kind on each other's chains fit. The matches are due at `time`.
    pub async fn match_offers(
        &mut self,
        node: &Node,
        btc_height: u64,
        time: u64,
    ) -> Result<(), StoreError> {
        let (chains, mut rows) = (node.chains(), Vec::new());
        for [a, b] in [[0, 1], [0, 2], [1, 2]].map(|sides| sides.map(|it| chains[it])) {
            for kind in ["order", "swap"] {
                if let Some(first) = self.newest(a, kind, b.plan.id.coin).await?
                    && let Some(second) = self.newest(b, kind, a.plan.id.coin).await?
                {
                    let legs = [first, second];
                    self.matched
                        .extend(legs.iter().map(|it| (it.chain.clone(), it.action_index)));
                    rows.extend(hub_rows(
                        &Federation::default().matched(legs, btc_height, time),
                    ));
                }
            }
        }
        match node.hub().filter(|_| !rows.is_empty()) {
            Some(hub) => hub.link.mirror(rows).await.map(drop),
            None => Ok(()),
        }
    }

    /// The newest offer that is paid on `other`, unless it has been matched.
    async fn newest(
        &self,
        chain: &Chain,
        kind: &str,
        other: Coin,
    ) -> Result<Option<Leg>, StoreError> {
        let sql = format!(
            "SELECT action_index, (SELECT tick FROM index_tickers WHERE id = give_tick_id), give_amount, \
             (SELECT address FROM index_addresses WHERE id = get_address_id) FROM {kind}s \
             WHERE (SELECT coin FROM index_coins WHERE id = get_coin_id) = ? \
             AND (SELECT status FROM index_statuses WHERE id = status_id) = 'valid' ORDER BY action_index DESC LIMIT 1"
        );
        let mut view = chain.service(Database::Indexer).pool.view().await?;
        let found = view
            .connection()
            .fetch(&sql, [&other.to_string().into_value()])
            .await?;
        view.release();
        let mut cells = found.into_iter().flatten();
        let action_index = cells.next().and_then(u64::from_value);
        let mut text = || cells.next().and_then(String::from_value);
        let leg = action_index.map(|action_index| Leg {
            chain: chain.plan.id.coin.to_string(),
            action_index,
            kind: kind.into(),
            tick: text(),
            amount: text().unwrap_or_default(),
            payout_addr: text().unwrap_or_default(),
            filled_before: "0".into(),
            ..Leg::default()
        });
        Ok(leg.filter(|it| !self.matched.contains(&(it.chain.clone(), it.action_index))))
    }
}

/// The validator set, and then the match.
fn hub_rows(
    DueMatch {
        row: terms,
        validators,
    }: &DueMatch,
) -> Vec<Update> {
    let (text, table) = (|text: &str| text.to_owned().into_value(), Mirrored::Matches);
    let mut updates = Vec::from_iter(validators.validators.iter().map(|validator| {
        let row = Mirrored::ValidatorSets.row([
            ("snapshot_block", terms.snapshot_block.into_value()),
            ("capability", text("cross_chain")),
            ("signing_pubkey", text(&validator.pubkey)),
            ("amount", text(&validator.weight)),
            ("source", text(&validator.source)),
        ]);
        Update::Insert(Mirrored::ValidatorSets, row)
    }));
    let mut row = table.row([
        ("match_id", text(&terms.match_id)),
        ("snapshot_block", terms.snapshot_block.into_value()),
        ("network", text(&terms.network)),
        ("effective_time", terms.effective_time.into_value()),
        ("validator_signatures", text(&terms.validator_signatures)),
    ]);
    for (side, leg) in [("a", &terms.a), ("b", &terms.b)] {
        let Leg {
            chain,
            kind,
            amount,
            payout_addr,
            ..
        } = leg;
        let cells = [
            ("chain", text(chain)),
            ("action_index", leg.action_index.into_value()),
            ("kind", text(kind)),
            ("tick", leg.tick.clone().into_value()),
            ("amount", text(amount)),
            ("payout_addr", text(payout_addr)),
        ];
        for (name, cell) in cells {
            row[table.table().position(&format!("{side}_{name}"))] = cell;
        }
    }
    updates.push(Update::Insert(table, row));
    updates
}
