//! `xchaind decode`

use std::path::Path;

use anyhow::{Context, ensure};
use bitcoin::Txid;

use super::choose;
use super::output::{Output, printable};
use super::running::{NodeChoice, ask};
use crate::chain::block::Transaction;
use crate::chain::{ChainId, Coin};
use crate::files::read_text;
use crate::inspection::{Inspection, Stage};
use crate::limits::operator::TRANSACTION_HEX_BYTES;

#[derive(clap::Args)]
pub struct Decode {
    /// A txid, a raw transaction in hex, or - to read either from standard input
    #[arg(value_name = "TXID|HEX")]
    transaction: String,
    #[command(flatten)]
    node: NodeChoice,
    /// Look in this one of the configured chains only
    #[arg(long, value_name = "COIN/NETWORK", conflicts_with = "admin")]
    chain: Option<ChainId>,
}

impl Decode {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let (txid, read) = self.parse()?;
        let inspection = match (self.node.config()?, read) {
            (Some(config), read) => {
                let config = choose(config, self.chain)?;
                let chains = config.chains.iter();
                let scopes = chains.map(|plan| (plan, plan.stores(&config.engine).collect()));
                let scopes = Vec::from_iter(scopes);
                match read {
                    Some(read) => Inspection::stored(txid, &scopes).await?.unwrap_or(read),
                    None => Inspection::find(txid, &scopes).await?,
                }
            }
            (None, Some(read)) if self.node.admin.is_none() => {
                return output.lines(describe(&read, "unknown; --config adds it"), &read);
            }
            (None, _) => {
                let address = self.node.address(None);
                let answer = ask(address, &format!("/admin/transactions/{txid}")).await?;
                answer.with_context(|| format!("give --config: no node listens on {address}"))?
            }
        };
        let unseen = "none yet: it is in no block that the node has stored";
        output.lines(describe(&inspection, unseen), &inspection)
    }

    fn parse(&self) -> anyhow::Result<(Txid, Option<Inspection>)> {
        let text = match self.transaction.as_str() {
            "-" => read_text(Path::new("/dev/stdin"), TRANSACTION_HEX_BYTES)?,
            text => text.into(),
        };
        let text = String::from_iter(text.split_whitespace()).to_lowercase();
        let hex = text.trim_matches('"').trim_start_matches("0x");
        let expected = "expected a txid of 64 hex digits, or a raw transaction in hex";
        let stray = hex.chars().find(|digit| !digit.is_ascii_hexdigit());
        ensure!(
            stray.is_none(),
            "{expected}, not {:?}",
            stray.unwrap_or(' ')
        );
        if let Ok(txid) = hex.parse() {
            return Ok((txid, None));
        }
        let bytes = hex_simd::decode_to_vec(hex).ok();
        let bytes = bytes.with_context(|| format!("{expected}, not {} digits", hex.len()))?;
        // Litecoin's format includes the other two.
        let coin = self.chain.map_or(Coin::Ltc, |chain| chain.coin);
        let transaction = Transaction::parse(coin, bytes.into()).context(expected)?;
        Ok((transaction.txid(), Some(Inspection::of(&transaction))))
    }
}

fn describe(inspection: &Inspection, unseen: &str) -> Vec<String> {
    let payment = inspection.block.map(|_| "none: a plain payment".into());
    let facts = [
        ("Transaction", Some(inspection.txid.to_string())),
        ("Chain", inspection.chain.clone()),
        ("Block", inspection.block.map(|height| height.to_string())),
        ("Source", inspection.source.clone()),
        ("ACTION", inspection.action.clone().or(payment)),
        (
            "Raw data",
            (inspection.raw_data_bytes).map(|bytes| format!("{bytes} bytes")),
        ),
    ];
    let given = |(name, value): (_, Option<_>)| Some((name, value?));
    let mut facts = Vec::from_iter(facts.into_iter().filter_map(given));
    for verdict in &inspection.verdicts {
        let (action, index) = (&verdict.action, verdict.action_index);
        let statuses = match verdict.statuses.as_slice() {
            [] => "recorded, with no status".into(),
            statuses => statuses.join("; "),
        };
        facts.push(("Verdict", format!("{action}, action {index}: {statuses}")));
    }
    if inspection.verdicts.is_empty() {
        let reason = match inspection.stage {
            Stage::NoAction => "none: it carries no XChain action",
            Stage::Rejected => "ignored: the action is too large, or its name is unknown",
            Stage::Unseen => unseen,
            Stage::Decoded => "none yet: the ledger has not reached its block",
            Stage::Judged => "none: the ledger recorded no action for it",
        };
        facts.push(("Verdict", reason.into()));
    }
    let line = |(name, value): &(_, String)| format!("{name:<13}{}", printable(value));
    facts.iter().map(line).collect()
}
