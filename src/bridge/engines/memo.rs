//! The memos of THORChain and Maya.

use bitcoin::Script;

use crate::bridge::transaction::bare_hash;

/// A memo of this size that ends in `^` goes on in later outputs.
const OP_RETURN_BYTES: usize = 80;

#[derive(Debug, PartialEq)]
pub enum Memo<'a> {
    Swap {
        asset: &'a str,
        recipient: &'a str,
    },
    /// These two give the hash of the payment that they answer.
    Out(String),
    Refund(String),
    Migrate,
    Consolidate,
    /// Nothing, or a reference to a memo that is registered on THORChain.
    Unknown,
    /// Liquidity, savers, loans, and whatever will be refunded.
    Other,
}

impl<'a> Memo<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut fields = text.split(':').map(str::trim);
        let [verb, first, second] = [(); 3].map(|()| fields.next().unwrap_or_default());
        match verb.to_ascii_lowercase().as_str() {
            "=" | "s" | "swap" | "=<" => Self::Swap {
                asset: first,
                recipient: second.split('/').next().unwrap_or_default(),
            },
            "out" => bare_hash(first).map_or(Self::Other, Self::Out),
            "refund" => bare_hash(first).map_or(Self::Other, Self::Refund),
            "migrate" => Self::Migrate,
            "consolidate" => Self::Consolidate,
            "" | "r" => Self::Unknown,
            _ => Self::Other,
        }
    }

    /// Whether it means something only when a vault writes it.
    pub fn is_a_vaults(&self) -> bool {
        matches!(self, Self::Out(_) | Self::Refund(_) | Self::Migrate)
    }
}

/// The memo among a coin transaction's output scripts; empty if there is none.
pub fn in_scripts<'a>(scripts: impl Iterator<Item = &'a [u8]>) -> String {
    let mut scripts = scripts.map(Script::from_bytes);
    let mut memo = scripts
        .find(|it| it.is_op_return())
        .map(pushed)
        .unwrap_or_default();
    if memo.len() == OP_RETURN_BYTES && memo.pop_if(|last| *last == b'^').is_some() {
        for script in scripts.take_while(|it| it.is_p2wpkh() || it.is_p2pkh()) {
            memo.extend(pushed(script));
            if let Some(end) = memo
                .iter()
                .skip(memo.len() - 20)
                .position(|byte| *byte == 0)
            {
                memo.truncate(memo.len() - 20 + end);
                break;
            }
        }
    }
    String::from_utf8_lossy(&memo).into_owned()
}

fn pushed(script: &Script) -> Vec<u8> {
    let instructions = Vec::from_iter(script.instructions().map_while(Result::ok));
    let pushes = instructions.iter().filter_map(|it| it.push_bytes());
    pushes.flat_map(|bytes| bytes.as_bytes()).copied().collect()
}
