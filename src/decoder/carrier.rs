//! The five ways in which a transaction carries a payload.

use std::cell::LazyCell;

use aes::Aes128;
use bitcoin::Txid;
use bitcoin::hashes::Hash;
use bitcoin::opcodes::all::{
    OP_CHECKMULTISIG, OP_CHECKSIG, OP_ENDIF, OP_IF, OP_PUSHBYTES_0, OP_RETURN,
};
use ctr::cipher::{KeyIvInit, StreamCipher};

use super::script::Item::{Data, Op};
use super::script::{data_at, split, split_exactly};
use crate::chain::block::{Transaction, Witness};

pub const MAGIC: &[u8; 4] = b"XCHN";
/// An OP_RETURN payload that says to read the inputs' redeem scripts.
pub const P2SH_MARKER: &[u8] = b"p2sh";
/// An OP_RETURN payload that says to read the inputs' witness scripts.
pub const P2WSH_MARKER: &[u8] = b"p2wsh";

/// No transaction is this large. Only repeated markers, each of which appends the inputs' chunks
/// again, can make a payload larger than its transaction, and they can make gigabytes.
const MAX_PAYLOAD_BYTES: usize = 4_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// In OP_RETURN or multisig outputs, if anywhere.
    #[default]
    Outputs,
    /// In P2SH or P2WSH inputs, which spend a commit transaction.
    Reveal,
    /// In a Taproot envelope, which spends a commit transaction.
    Envelope,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Payload {
    pub route: Route,
    /// Empty for an ordinary transaction.
    pub bytes: Vec<u8>,
}

/// Encrypts or decrypts one output. The key and the counter are the first 32 hex *characters* of
/// the txid that input 0 spends.
pub fn apply_cipher(first_spent: Txid, data: &mut [u8]) {
    let shown_first = first_spent.as_byte_array().iter().rev();
    let mut hex = [[0; 16]; 2];
    for (pair, byte) in hex.as_flattened_mut().chunks_mut(2).zip(shown_first) {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
        pair.copy_from_slice(&[digit(byte >> 4), digit(byte & 0xf)]);
    }
    let [key, counter] = hex;
    ctr::Ctr128BE::<Aes128>::new(&key.into(), &counter.into()).apply_keystream(data);
}

pub fn extract(transaction: &Transaction, envelopes_active: bool) -> Payload {
    let Some(spent) = transaction.first_spent() else {
        return Payload::default();
    };
    let payload = from_outputs(transaction, spent.txid);
    if !envelopes_active {
        return payload.unwrap_or_default();
    }
    let witnesses = transaction.witnesses().enumerate();
    let mut envelopes = witnesses.filter_map(|(input, witness)| Some((input, envelope(witness)?)));
    match (envelopes.next(), envelopes.next()) {
        (None, _) => payload.unwrap_or_default(),
        (Some((0, bytes)), None) if payload == Some(Payload::default()) => Payload {
            route: Route::Envelope,
            bytes,
        },
        // An envelope must be the only carrier, and on input 0.
        _ => Payload::default(),
    }
}

/// Joins what the outputs carry or point to. `None` if that is too large to be a payload.
fn from_outputs(transaction: &Transaction, first_spent: Txid) -> Option<Payload> {
    let p2sh_chunks =
        LazyCell::new(|| chunks(transaction.inputs().filter_map(|i| data_at(i.script, 2))));
    let p2wsh_chunks =
        LazyCell::new(|| chunks(transaction.witnesses().filter_map(|mut w| w.nth(2))));
    let decrypted = |mut data: Vec<u8>| {
        apply_cipher(first_spent, &mut data);
        data.starts_with(MAGIC).then(|| data.split_off(MAGIC.len()))
    };

    let mut payload = Payload::default();
    for output in transaction.outputs() {
        if let Some(data) = op_return_data(output.script).and_then(decrypted) {
            let revealed = match data.as_slice() {
                P2SH_MARKER => Some(&*p2sh_chunks),
                P2WSH_MARKER => Some(&*p2wsh_chunks),
                _ => None,
            };
            if revealed.is_some() {
                payload.route = Route::Reveal;
            }
            payload.bytes.extend(revealed.unwrap_or(&data));
        } else if let Some(data) = multisig_data(output.script).and_then(decrypted) {
            payload.bytes.extend(data);
        }
        if payload.bytes.len() > MAX_PAYLOAD_BYTES {
            return None;
        }
    }
    Some(payload)
}

/// Each revealed script starts with its chunk, which is not encrypted.
fn chunks<'a>(scripts: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let chunks = scripts.filter_map(|script| data_at(script, 0));
    chunks.collect::<Vec<_>>().concat()
}

fn op_return_data(script: &[u8]) -> Option<Vec<u8>> {
    let [data] = split_exactly(script.strip_prefix(&[OP_RETURN.to_u8()])?)?;
    data.data().map(<[u8]>::to_vec)
}

/// Two of the three keys are data, but for their first bytes.
fn multisig_data(script: &[u8]) -> Option<Vec<u8>> {
    match split_exactly(script.strip_suffix(&[OP_CHECKMULTISIG.to_u8()])?)? {
        [_, Data(first), Data(second), _, _] => Some([&first[1..], &second[1..]].concat()),
        _ => None,
    }
}

/// The payload of `0 IF "XCHN" 0x00 <data>... ENDIF <key> CHECKSIG` in a script path with no annex.
fn envelope(witness: Witness) -> Option<Vec<u8>> {
    let (script, control) = witness.fold((None, None), |(_, last), next| (last, Some(next)));
    let (&leaf_version, key_and_path) = control?.split_first()?;
    if leaf_version & 0xfe != 0xc0 || key_and_path.is_empty() || key_and_path.len() % 32 != 0 {
        return None;
    }

    let mut items = split(script?).peekable();
    let opening = [Op(OP_PUSHBYTES_0), Op(OP_IF), Data(MAGIC), Data(&[0])];
    if !items.by_ref().take(opening.len()).eq(opening) {
        return None;
    }
    let mut payload = Vec::new();
    while let Some(Data(data)) = items.next_if(|item| item.data().is_some()) {
        payload.extend(data);
    }
    let closed = items.next()? == Op(OP_ENDIF)
        && items.next()?.data()?.len() == 32
        && items.eq([Op(OP_CHECKSIG)]);
    (closed && !payload.is_empty()).then_some(payload)
}
