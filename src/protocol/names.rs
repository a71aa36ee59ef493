//! Action names, their aliases, and the forms that predate the version field.

use super::js;

/// The names that a transaction may carry. The ledger also makes actions of its own.
#[rustfmt::skip]
pub const WIRE_ACTIONS: [&str; 35] = [
    "ADDRESS", "AIRDROP", "ANCHOR", "ATTEST", "BATCH", "BET", "BROADCAST", "CALLBACK", "COINPAY",
    "COLLECT", "DELEGATE", "DEPLOY", "DEPOSIT", "DESTROY", "DISPENSER", "DIVIDEND", "EXECUTE",
    "FILE", "ISSUE", "LINK", "LIST", "MESSAGE", "MINT", "NODEPROOF", "ORDER", "PRICE", "SEND",
    "SLASH", "SLEEP", "STAKE", "SWAP", "SWEEP", "UNSTAKE", "VOTE", "WITHDRAW",
];

/// The action that an alias stands for; any other name is returned as it is. Case matters.
pub fn canonical(name: &str) -> &str {
    match name {
        "TRANSFER" => "SEND",
        "ADDR" => "ADDRESS",
        "DROP" => "AIRDROP",
        "CAST" => "BROADCAST",
        "MSG" => "MESSAGE",
        other => other,
    }
}

/// Whether an action leaves out its version, which is then 0, as in `ISSUE|JDOG|10`.
/// `name` is canonical, and `first_field` is the one after it.
pub fn omits_version(name: &str, first_field: Option<&str>) -> bool {
    let is_version = |field| js::utf16_len(field) <= 2 && js::is_numeric(field);
    matches!(name, "ISSUE" | "MINT" | "SEND") && !first_field.is_some_and(is_version)
}

#[cfg(test)]
#[path = "names_tests.rs"]
mod tests;
