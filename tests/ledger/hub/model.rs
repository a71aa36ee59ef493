//! A hub's rows, and the answers that follow from them by plain filtering and sorting.

use std::cmp::Reverse;

use xchaind::ledger::hub::*;

#[derive(Default)]
pub struct Hub {
    /// With the pair and the reference block.
    pub prices: Vec<(String, u64, Price)>,
    /// In the order of their action indexes.
    pub oracle_prices: Vec<(Feed, OraclePrice)>,
    /// Each is taken out when it falls due.
    pub matches: Vec<DueMatch>,
    pub attestations: Vec<Attestation>,
    pub call: Option<String>,
    /// The transactions of anchors that are not what they claim.
    pub false_anchors: Vec<String>,
    pub is_down: bool,
}

impl Hub {
    fn prices_of(&self, pair: &str, keep: impl Fn(u64, &Price) -> bool) -> Vec<Price> {
        let rows = self
            .prices
            .iter()
            .filter(|it| it.0 == pair && keep(it.1, &it.2));
        rows.map(|it| it.2.clone()).collect()
    }
}

fn latest(prices: Vec<Price>) -> Answer {
    let latest = prices.into_iter().max_by_key(|it| it.round_number);
    Answer::Prices(latest.into_iter().collect())
}

fn cut<T>(mut rows: Vec<T>, window: &Window) -> Vec<T> {
    rows.truncate(if window.newest_only { 1 } else { usize::MAX });
    rows
}

impl HubData for Hub {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        if self.is_down && !matches!(question, Question::Due { .. }) {
            return Err(HubUnavailable("the hub is down".into()));
        }
        Ok(match question {
            Question::Due { height, time } => Answer::Due(Due {
                matches: (self.matches)
                    .extract_if(.., |it| it.row.effective_time <= *time)
                    .collect(),
                call: self.call.clone(),
                attestations: (self.attestations)
                    .extract_if(.., |it| it.anchor.snapshot_block + 144 <= *height)
                    .collect(),
            }),
            Question::PriceAtHeight { pair, height } => {
                latest(self.prices_of(pair, |block, _| block <= *height))
            }
            Question::PriceAtTime { pair, time } => {
                latest(self.prices_of(pair, |_, it| it.block_timestamp <= *time))
            }
            Question::Prices { pair, window } => {
                let times = window.from..=window.to;
                let mut rows = self.prices_of(pair, |_, it| times.contains(&it.block_timestamp));
                rows.sort_by_key(|it| Reverse((it.block_timestamp, it.round_number)));
                Answer::Prices(cut(rows, window))
            }
            Question::OraclePrices { feed, window } => {
                let is_asked = |(own, row): &&(Feed, OraclePrice)| {
                    let [own, feed] = [own, feed].map(|it| format!("{it:?}").to_lowercase());
                    own == feed && (window.from..=window.to).contains(&row.effective_at)
                };
                let rows = self.oracle_prices.iter().rev().filter(is_asked);
                let mut rows = Vec::from_iter(rows.map(|it| it.1.clone()));
                rows.sort_by_key(|it| Reverse(it.effective_at));
                Answer::OraclePrices(cut(rows, window))
            }
            Question::IsMined(anchor) => {
                let txid = anchor.doge_anchor_txid.as_ref().unwrap();
                Answer::IsMined(!self.false_anchors.contains(txid))
            }
        })
    }
}
