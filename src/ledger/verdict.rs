//! How a check ends: the action goes on, is invalid, or cannot be judged by this node.

use std::borrow::Cow;

use super::hub::HubUnavailable;

/// Why a block was not applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unapplied {
    #[error(transparent)]
    Halt(#[from] Halt),
    /// The same block may be tried again.
    #[error(transparent)]
    Hub(#[from] HubUnavailable),
}

/// Why the chain stops before a block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("halted before block {height}: {reason}")]
pub struct Halt {
    pub height: u64,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub enum Refusal {
    /// The status, without its `invalid: `.
    Invalid(Cow<'static, str>),
    /// A verdict would be a guess, for this reason.
    Undecidable(String),
}

pub type Check<T = ()> = Result<T, Refusal>;

pub fn invalid(reason: impl Into<Cow<'static, str>>) -> Refusal {
    Refusal::Invalid(reason.into())
}

pub fn require(holds: bool, otherwise: &'static str) -> Check {
    holds.then_some(()).ok_or_else(|| invalid(otherwise))
}

/// For the many statuses of the form `FIELD (problem)`.
pub fn require_field(holds: bool, field: &str, problem: &str) -> Check {
    holds
        .then_some(())
        .ok_or_else(|| invalid(format!("{field} ({problem})")))
}
