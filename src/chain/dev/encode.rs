//! Encodes actions into transactions, as a wallet would, but with dummy signatures.

use bitcoin::hashes::{Hash, sha256};
use bitcoin::opcodes::all::{
    OP_CHECKMULTISIG, OP_CHECKSIG, OP_DROP, OP_ENDIF, OP_IF, OP_PUSHBYTES_0, OP_PUSHNUM_1,
    OP_PUSHNUM_3, OP_RETURN,
};
use bitcoin::script::{Builder, PushBytes};
use bitcoin::secp256k1::constants::GENERATOR_X;
use bitcoin::{
    Amount, OutPoint, PubkeyHash, ScriptBuf, Transaction, TxIn, TxOut, Txid, WPubkeyHash, Witness,
    WitnessProgram, WitnessVersion, absolute, transaction,
};

use super::params;
use crate::chain::address;
use crate::decoder::action::MAX_ACTION_BYTES;
use crate::decoder::carrier::{MAGIC, P2SH_MARKER, P2WSH_MARKER, apply_cipher};

const SIGNATURE: [u8; 71] = [0x30; 71];
/// What coin nodes relay in an OP_RETURN, less the magic.
const OP_RETURN_BYTES: usize = 76;
const MULTISIG_CHUNK_BYTES: usize = 60;
const REVEAL_CHUNK_BYTES: usize = 476;
const ENVELOPE_CHUNK_BYTES: usize = 520;
const DUST: Amount = Amount::from_sat(546);
/// What each transaction is given beside its payments. The rest of it comes back as change.
const ALLOWANCE: Amount = Amount::ONE_BTC;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    OpReturn,
    Multisig,
    /// This and the following take two transactions: a commit and a reveal.
    P2sh,
    P2wsh,
    Envelope,
    /// No action: the text as it is in an OP_RETURN, which is how other protocols take a memo.
    Plain,
}

impl Carrier {
    pub const ALL: [Self; 5] = [
        Self::OpReturn,
        Self::Multisig,
        Self::P2sh,
        Self::P2wsh,
        Self::Envelope,
    ];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DevTransaction {
    /// The sender, whose address is [`DevChain::address`](super::DevChain::address).
    pub account: u32,
    /// Empty for a plain payment.
    pub action: String,
    pub carrier: Carrier,
    /// Addresses and satoshis. They are the first outputs, and the sender's change is the last.
    pub payments: Vec<(String, u64)>,
}

impl DevTransaction {
    /// An action in the simplest carrier that has room for it.
    pub fn action(account: u32, text: impl Into<String>) -> Self {
        let action = text.into();
        let carrier = match payload(&action).len() {
            size if size <= OP_RETURN_BYTES => Carrier::OpReturn,
            size if size <= 3 * MULTISIG_CHUNK_BYTES => Carrier::Multisig,
            size if size <= REVEAL_CHUNK_BYTES => Carrier::P2sh,
            size if size <= MAX_ACTION_BYTES => Carrier::P2wsh,
            _ => Carrier::Envelope,
        };
        Self {
            account,
            action,
            carrier,
            payments: Vec::new(),
        }
    }

    /// Adds a payment.
    pub fn paying(mut self, address: impl Into<String>, satoshis: u64) -> Self {
        self.payments.push((address.into(), satoshis));
        self
    }

    /// The output that the transaction needs to spend.
    pub(super) fn funding(&self) -> TxOut {
        let paid: Amount = self
            .payments
            .iter()
            .map(|(_, sats)| Amount::from_sat(*sats))
            .sum();
        output(account_script(self.account), paid + ALLOWANCE)
    }

    pub(super) fn encode(&self, funding: OutPoint) -> Vec<Transaction> {
        let payload = payload(&self.action);
        let signed = account_input(self.account, funding);
        let carrying = match self.carrier {
            _ if self.action.is_empty() => Vec::new(),
            Carrier::OpReturn => vec![op_return(funding.txid, &payload)],
            Carrier::Plain => {
                let memo = pushing(Builder::new().push_opcode(OP_RETURN), [&self.action]);
                vec![output(memo.into_script(), Amount::ZERO)]
            }
            Carrier::Multisig => chunks(&payload, MULTISIG_CHUNK_BYTES)
                .map(|chunk| multisig(funding.txid, &chunk, self.account))
                .collect(),
            Carrier::P2sh | Carrier::P2wsh | Carrier::Envelope => {
                return self.commit_and_reveal(signed, &payload);
            }
        };
        vec![self.pay(vec![signed], carrying)]
    }

    fn commit_and_reveal(&self, signed: TxIn, payload: &[u8]) -> Vec<Transaction> {
        let (locks, mut inputs): (Vec<_>, Vec<_>) = match self.carrier {
            Carrier::Envelope => [envelope(payload)].into_iter().unzip(),
            carrier => chunks(payload, REVEAL_CHUNK_BYTES)
                .map(|chunk| script_hash(carrier, &chunk, self.account))
                .unzip(),
        };
        let mut outputs: Vec<_> = locks.into_iter().map(|lock| output(lock, DUST)).collect();
        outputs[0].value = self.funding().value - DUST * (inputs.len() as u64 - 1);
        let commit = build(vec![signed], outputs);

        let txid = commit.compute_txid();
        for (vout, input) in (0..).zip(&mut inputs) {
            input.previous_output = OutPoint { txid, vout };
        }
        let marker = match self.carrier {
            Carrier::P2sh => vec![op_return(txid, P2SH_MARKER)],
            Carrier::P2wsh => vec![op_return(txid, P2WSH_MARKER)],
            _ => Vec::new(),
        };
        vec![commit, self.pay(inputs, marker)]
    }

    fn pay(&self, inputs: Vec<TxIn>, carrying: Vec<TxOut>) -> Transaction {
        let payments = self.payments.iter().map(|(to, satoshis)| {
            let script = address::to_script(params(), to)
                .unwrap_or_else(|| panic!("{to:?} is not a BTC/regtest address"));
            output(script, Amount::from_sat(*satoshis))
        });
        let left = ALLOWANCE - carrying.iter().map(|output| output.value).sum();
        let change = output(account_script(self.account), left);
        build(inputs, payments.chain(carrying).chain([change]).collect())
    }
}

pub(super) fn build(input: Vec<TxIn>, output: Vec<TxOut>) -> Transaction {
    Transaction {
        version: transaction::Version::TWO,
        lock_time: absolute::LockTime::ZERO,
        input,
        output,
    }
}

pub(super) fn output(script_pubkey: ScriptBuf, value: Amount) -> TxOut {
    TxOut {
        value,
        script_pubkey,
    }
}

/// Even accounts are P2WPKH, and odd ones P2PKH.
pub(super) fn account_script(account: u32) -> ScriptBuf {
    match account % 2 {
        0 => ScriptBuf::new_p2wpkh(&WPubkeyHash::hash(&public_key(account))),
        _ => ScriptBuf::new_p2pkh(&PubkeyHash::hash(&public_key(account))),
    }
}

fn account_input(account: u32, previous_output: OutPoint) -> TxIn {
    let stack: [&[u8]; 2] = [&SIGNATURE, &public_key(account)];
    TxIn {
        previous_output,
        ..unlocking(&stack, account_script(account).is_p2wpkh())
    }
}

fn public_key(account: u32) -> Vec<u8> {
    as_key(sha256::Hash::hash(&account.to_be_bytes()).as_ref())
}

fn as_key(x: &[u8]) -> Vec<u8> {
    [&[0x02], x].concat()
}

fn unlocking(stack: &[&[u8]], in_witness: bool) -> TxIn {
    let mut input = TxIn::default();
    if in_witness {
        input.witness = Witness::from_slice(stack);
    } else {
        input.script_sig = pushing(Builder::new(), stack).into_script();
    }
    input
}

fn pushing(script: Builder, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Builder {
    items.into_iter().fold(script, |script, item| {
        script.push_slice(<&PushBytes>::try_from(item.as_ref()).expect("a push is under 4 GB"))
    })
}

fn payload(action: &str) -> Vec<u8> {
    pushing(Builder::new(), [action]).into_bytes()
}

/// A chunk of one byte could read as an opcode, so it gets a zero, which the decoder passes over.
fn chunks(payload: &[u8], size: usize) -> impl Iterator<Item = Vec<u8>> {
    payload.chunks(size).map(|chunk| match *chunk {
        [only] => vec![only, 0],
        _ => chunk.to_vec(),
    })
}

fn encrypted(first_spent: Txid, data: &[u8]) -> Vec<u8> {
    let mut data = [MAGIC, data].concat();
    apply_cipher(first_spent, &mut data);
    data
}

fn op_return(first_spent: Txid, data: &[u8]) -> TxOut {
    let script = Builder::new().push_opcode(OP_RETURN);
    output(
        pushing(script, [encrypted(first_spent, data)]).into_script(),
        Amount::ZERO,
    )
}

fn multisig(first_spent: Txid, chunk: &[u8], account: u32) -> TxOut {
    let mut padded = chunk.to_vec();
    padded.resize(MULTISIG_CHUNK_BYTES, 0);
    let slot = encrypted(first_spent, &padded);
    let keys = slot.chunks(32).map(as_key).chain([public_key(account)]);
    let script = pushing(Builder::new().push_opcode(OP_PUSHNUM_1), keys)
        .push_opcode(OP_PUSHNUM_3)
        .push_opcode(OP_CHECKMULTISIG);
    output(script.into_script(), DUST)
}

/// The P2SH or P2WSH script that commits to a chunk, and the input that reveals it.
fn script_hash(carrier: Carrier, chunk: &[u8], account: u32) -> (ScriptBuf, TxIn) {
    let key = public_key(account);
    let dropped = pushing(Builder::new(), [chunk])
        .push_opcode(OP_DROP)
        .into_bytes();
    let check = ScriptBuf::new_p2pkh(&PubkeyHash::hash(&key)).into_bytes();
    let script = ScriptBuf::from([dropped, check].concat());
    let in_witness = carrier == Carrier::P2wsh;
    let lock = if in_witness {
        script.to_p2wsh()
    } else {
        script.to_p2sh()
    };
    (
        lock,
        unlocking(&[&SIGNATURE, &key, script.as_bytes()], in_witness),
    )
}

/// A P2TR script, with a dummy key, and the input that reveals the envelope.
fn envelope(payload: &[u8]) -> (ScriptBuf, TxIn) {
    let opening = Builder::new()
        .push_opcode(OP_PUSHBYTES_0)
        .push_opcode(OP_IF);
    let script = pushing(
        opening.push_slice(MAGIC).push_slice([0]),
        chunks(payload, ENVELOPE_CHUNK_BYTES),
    )
    .push_opcode(OP_ENDIF)
    .push_slice(GENERATOR_X)
    .push_opcode(OP_CHECKSIG);
    let control = [[0xc0].as_slice(), &GENERATOR_X].concat();
    let program = WitnessProgram::new(WitnessVersion::V1, &GENERATOR_X).expect("32 bytes fit");
    let input = unlocking(&[&SIGNATURE[..64], script.as_bytes(), &control], true);
    (ScriptBuf::new_witness_program(&program), input)
}
