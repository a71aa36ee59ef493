//! FILE publishes a file. A gated one is encrypted, and whoever sends its token must hand on the key.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::state::Mark;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::{Fields, Layout};
use crate::protocol::collation;
use crate::protocol::signing::is_hex;
use crate::storage::registry::indexer::state::FileGate;
use crate::storage::registry::indexer::{File, GatedFile};

pub const LAYOUTS: &[Layout] = &[Layout::Fixed(
    "NAME TYPE TITLE MEMO GATE_TICKER ENCRYPTION_METHOD KEY_HASH GATE_MIN_AMOUNT COMPRESSION",
)];

const MAX_NAME_LENGTH: usize = 250;
const MAX_TYPE_LENGTH: usize = 255;
const MAX_THRESHOLD_LENGTH: usize = 40;
const AES_GCM: u8 = 1;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let verdict = check(cx, request, &fields);
    let status_id = cx.status(&verdict)?;
    if verdict.is_ok() && fields.has("TYPE") {
        cx.state.mark(cx.action, Mark::TypedFile);
    }
    if let (Ok(()), Some(tick)) = (verdict, fields.get("GATE_TICKER")) {
        cx.changes.insert(GatedFile {
            action_index: cx.action,
            gate_ticker: tick.into(),
            encryption_method: AES_GCM,
            key_hash: fields.get("KEY_HASH").unwrap_or_default().to_lowercase(),
            publisher_address: request.transaction.source.clone(),
            gate_min_amount: fields.text("GATE_MIN_AMOUNT"),
            status_id: status_id.clone(),
            raw_data: request.transaction.raw_data.clone(),
        });
        let (tick_key, threshold) = (
            collation::general_ci_key(tick),
            fields.loose("GATE_MIN_AMOUNT"),
        );
        let gate = cx.state.file_gates.get(tick_key.clone());
        if gate.is_none_or(|gate| threshold < gate.threshold) {
            let first_action = gate.map_or(cx.action, |gate| gate.first_action);
            cx.state.file_gates.set(FileGate {
                first_action,
                tick_key,
                threshold,
            });
        }
    }
    cx.changes.insert(File {
        action_index: cx.action,
        name: fields.text("NAME"),
        title: fields.text("TITLE"),
        type_id: fields.text("TYPE"),
        memo_id: fields.text("MEMO"),
        status_id,
    });
    cx.mention_source(&[]);
    cx.end_action();
    Ok(())
}

fn check(cx: &mut Context, request: &Request, fields: &Fields) -> Check {
    request.check_version()?;
    cx.check_source_awake()?;
    checks::length(fields, "NAME", MAX_NAME_LENGTH)?;
    checks::length(fields, "TYPE", MAX_TYPE_LENGTH)?;
    checks::length(fields, "TITLE", MAX_NAME_LENGTH)?;
    checks::memo(fields)?;
    let threshold = fields.get("GATE_MIN_AMOUNT");
    if !fields.has("GATE_TICKER") {
        return require(threshold.is_none(), "GATE_MIN_AMOUNT");
    }
    require(
        fields.equals("ENCRYPTION_METHOD", AES_GCM.into()),
        "ENCRYPTION_METHOD (must be 1)",
    )?;
    let is_hash = |text: &str| is_hex(text, 64);
    require(
        fields.get("KEY_HASH").is_some_and(is_hash),
        "KEY_HASH (format)",
    )?;
    let tick = cx.tick(fields.get("GATE_TICKER"));
    let token = cx.known_token(tick, "GATE_TICKER")?;
    require(cx.is_source_owner(token), "SOURCE (not GATE_TICKER issuer)")?;
    require(!cx.is_for_sale(token), "GATE_TICKER (ownership escrowed)")?;
    require(
        threshold.is_none_or(|text| is_threshold(text, token.decimals)),
        "GATE_MIN_AMOUNT",
    )
}

/// A plain decimal above 0, with no leading zero and no more places than the token has.
fn is_threshold(text: &str, decimals: u8) -> bool {
    let (whole, fraction) = text
        .split_once('.')
        .map_or((text, None), |(a, b)| (a, Some(b)));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.len() <= MAX_THRESHOLD_LENGTH
        && is_digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && fraction.is_none_or(|fraction| is_digits(fraction) && fraction.len() <= decimals.into())
        && text.contains(|c| ('1'..='9').contains(&c))
}
