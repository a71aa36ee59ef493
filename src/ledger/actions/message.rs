//! MESSAGE sends a key, or encrypted or plain text, to an address on any chain.

use super::Request;
use crate::chain::Coin;
use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::verdict::{Check, Halt, invalid, require};
use crate::ledger::wire::Fields;
use crate::ledger::wire::Layout::{self, Fixed};
use crate::storage::registry::indexer::Message;

pub const LAYOUTS: &[Layout] = &[
    Fixed("COIN DESTINATION ENCRYPTION_METHOD ENCRYPTION_KEY"),
    Fixed("COIN DESTINATION ENCRYPTION_METHOD ENCRYPTION_KEY"),
    Fixed("COIN DESTINATION ENCRYPTED_MESSAGE"),
    Fixed("COIN DESTINATION PLAINTEXT_MESSAGE"),
];

/// ECIES, ECDH and AES. Version 2 always uses the first.
const METHODS: [u8; 3] = [1, 2, 3];
const MAX_TEXT_LENGTH: usize = 1 << 20;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    if request.layout.is_some() {
        cx.sender.coin = fields.text("COIN");
    }
    let destination = cx.resolve(fields.get("DESTINATION"));
    let verdict = check(cx, request, &fields, destination.as_deref());
    let implied_method = request.version == Some(2)
        && cx
            .check_resolved(destination.as_deref(), "DESTINATION")
            .is_ok();
    let row = Message {
        action_index: cx.action,
        coin: cx.sender.coin.clone(),
        destination_id: cx.address(destination.as_deref()).column(),
        encryption_method: fields
            .numeric("ENCRYPTION_METHOD")
            .or_else(|| implied_method.then(|| METHODS[0].to_string())),
        encryption_key: fields.text("ENCRYPTION_KEY"),
        encrypted_message: fields.text("ENCRYPTED_MESSAGE"),
        plaintext_message: fields.text("PLAINTEXT_MESSAGE"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    cx.mention_source(&[]);
    cx.end_action();
    Ok(())
}

fn check(cx: &Context, request: &Request, fields: &Fields, destination: Option<&str>) -> Check {
    request.check_version()?;
    cx.check_resolved(destination, "DESTINATION")?;
    let coin = fields.get("COIN").map_or(Ok(cx.rules.chain.coin), |coin| {
        coin.to_uppercase().parse::<Coin>()
    });
    let coin = coin.map_err(|_| invalid("COIN (value)"))?;
    require(
        destination.is_none_or(|text| cx.is_address_of(coin, text)),
        "DESTINATION (format)",
    )?;
    require(
        fields.is_numeric_or_empty("ENCRYPTION_METHOD"),
        "ENCRYPTION_METHOD (format)",
    )?;
    cx.check_source_awake()?;
    let is_known =
        |text: &str| text.len() == 1 && fields.one_of("ENCRYPTION_METHOD", &METHODS).is_some();
    require(
        fields.get("ENCRYPTION_METHOD").is_none_or(is_known),
        "ENCRYPTION_METHOD (value)",
    )?;
    let texts = ["ENCRYPTION_KEY", "ENCRYPTED_MESSAGE", "PLAINTEXT_MESSAGE"];
    texts
        .into_iter()
        .try_for_each(|name| checks::length(fields, name, MAX_TEXT_LENGTH))
}
