//! What can go wrong with a coin node, sorted by what the caller must do about it.

/// The error codes that Bitcoin Core and its descendants share.
pub(crate) mod code {
    pub const NOT_FOUND: i32 = -5;
    pub const OUT_OF_RANGE: i32 = -8;
    pub const WARMING_UP: i32 = -28;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NodeError {
    /// It will mend, by itself or with the operator's help: wait, and try again.
    #[error("{0}")]
    Unavailable(String),
    /// This coin node cannot serve the chain as it is: halt.
    #[error("{0}")]
    Unusable(String),
}

/// Why one call failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("{0}")]
    Failed(String),
    #[error("its work queue is full; if that lasts, raise its rpcworkqueue or rpcthreads")]
    Busy,
    #[error("a reply was garbled; if that lasts, check rpc_url and any proxy in between")]
    Garbled,
    #[error("a reply was larger than any block; check rpc_url")]
    TooLarge,
    #[error("{}", explain(*code, message))]
    Refused { code: i32, message: String },
}

// The wording is all that tells these apart. It is the same from Dogecoin Core 1.14 on.
const NO_TXINDEX: &str = "Use -txindex";
const TXINDEX_BUILDING: &str = "in the process of being indexed";
const PRUNED: &str = "pruned data";

pub(super) const PRUNED_REMEDY: &str =
    "it is pruned; set prune=0 and txindex=1, and start it once with -reindex";

impl CallError {
    pub fn is_code(&self, expected: i32) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == expected)
    }

    /// Whether a complete index was searched in vain.
    pub fn is_unknown_transaction(&self) -> bool {
        self.is_code(code::NOT_FOUND)
            && !self.mentions(NO_TXINDEX)
            && !self.mentions(TXINDEX_BUILDING)
    }

    /// Whether waiting cannot help.
    pub fn is_permanent(&self) -> bool {
        self.mentions(NO_TXINDEX) || self.mentions(PRUNED)
    }

    fn mentions(&self, words: &str) -> bool {
        matches!(self, Self::Refused { message, .. } if message.contains(words))
    }
}

fn explain(code: i32, message: &str) -> String {
    if message.contains(NO_TXINDEX) {
        "it has no transaction index; set txindex=1 and restart it (Dogecoin: with -reindex)".into()
    } else if message.contains(TXINDEX_BUILDING) {
        "its transaction index (txindex) is still being built".into()
    } else if message.contains(PRUNED) {
        PRUNED_REMEDY.into()
    } else {
        let quoted: String = message.chars().take(200).collect();
        match code {
            code::WARMING_UP => format!("it is warming up: {quoted:?}"),
            _ => format!("it answered error {code}: {quoted:?}"),
        }
    }
}
