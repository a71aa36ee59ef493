//! From a payload to the ACTION string that is stored.

use super::carrier::{Payload, Route};
use super::script::split;
use crate::protocol::names;

/// The most that an action and its raw data may take in a payload.
pub const MAX_ACTION_BYTES: usize = 8192;
/// The most that a Taproot envelope may hold.
pub const MAX_ENVELOPE_BYTES: usize = 390_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Accepted {
        data: String,
        raw_data: Option<Vec<u8>>,
    },
    /// Too large, or of an unknown name. It is not stored, but it does take a `tx_index`.
    Rejected,
}

impl Action {
    pub fn read(payload: &Payload) -> Option<Self> {
        let (action, raw_data) = pushes(&payload.bytes)?;
        let fits = match payload.route {
            Route::Envelope => payload.bytes.len() <= MAX_ENVELOPE_BYTES,
            Route::Outputs | Route::Reveal => {
                push_bytes(action) + raw_data.map_or(0, push_bytes) <= MAX_ACTION_BYTES
            }
        };
        if !fits {
            return Some(Self::Rejected);
        }
        let text = String::from_utf8_lossy(action);
        let data = expand_alias(text.strip_prefix('\u{feff}').unwrap_or(&text));
        if !names::WIRE_ACTIONS.contains(&name_of(&data)) {
            return Some(Self::Rejected);
        }
        let raw_data = raw_data.map(<[u8]>::to_vec);
        Some(Self::Accepted { data, raw_data })
    }
}

/// A payload is a script that pushes the action and then, optionally, raw data.
pub fn pushes(payload: &[u8]) -> Option<(&[u8], Option<&[u8]>)> {
    let mut items = split(payload);
    let action = items.next()?.data()?;
    Some((action, items.next().and_then(|item| item.data())))
}

pub(super) fn name_of(command: &str) -> &str {
    command.split_once('|').map_or(command, |(name, _)| name)
}

pub(super) fn expand_alias(command: &str) -> String {
    let name = name_of(command);
    [names::canonical(name), &command[name.len()..]].concat()
}

/// The size of the shortest push of `data`, whichever form the payload used.
fn push_bytes(data: &[u8]) -> usize {
    match data.len() {
        length @ ..=75 => length + 1,
        length @ ..=255 => length + 2,
        length => length + 3,
    }
}
