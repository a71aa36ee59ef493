//! Output scripts and the addresses that the protocol gives them.
//!
//! Addresses are never taken from the coin node, which may spell them differently.

use bitcoin::bech32::{Fe32, Hrp, segwit};
use bitcoin::hashes::Hash;
use bitcoin::{
    PubkeyHash, Script, ScriptBuf, ScriptHash, WitnessProgram, WitnessVersion, XOnlyPublicKey,
    base58,
};

use super::ChainParams;

/// No address is longer, and decoding Base58 takes quadratic time.
const MAX_ADDRESS_CHARS: usize = 90;

/// A script that has an address: exactly P2PKH, P2SH, P2WPKH, P2WSH, or P2TR with a valid key.
enum Template<'a> {
    Base58 {
        prefix: u8,
        hash: &'a [u8],
    },
    Witness {
        prefix: &'a str,
        version: Fe32,
        program: &'a [u8],
    },
}

impl<'a> Template<'a> {
    fn of(params: &'a ChainParams, bytes: &'a [u8]) -> Option<Self> {
        let base58 = |prefix, hash| Some(Self::Base58 { prefix, hash });
        let witness = |version| {
            Some(Self::Witness {
                prefix: params.bech32_prefix.as_deref()?,
                version,
                program: &bytes[2..],
            })
        };
        let script = Script::from_bytes(bytes);
        if script.is_p2pkh() {
            base58(params.p2pkh_prefix, &bytes[3..23])
        } else if script.is_p2sh() {
            base58(params.p2sh_prefix, &bytes[2..22])
        } else if script.is_p2wpkh() || script.is_p2wsh() {
            witness(segwit::VERSION_0)
        } else if script.is_p2tr() && XOnlyPublicKey::from_slice(&bytes[2..]).is_ok() {
            witness(segwit::VERSION_1)
        } else {
            None
        }
    }
}

/// Whether [`from_script`] gives an address, without the cost of spelling it.
pub fn has_address(params: &ChainParams, script: &[u8]) -> bool {
    Template::of(params, script).is_some()
}

/// The address of an output script. P2PK, bare multisig and future witness versions have none.
pub fn from_script(params: &ChainParams, script: &[u8]) -> Option<String> {
    match Template::of(params, script)? {
        Template::Base58 { prefix, hash } => {
            Some(base58::encode_check(&[&[prefix], hash].concat()))
        }
        Template::Witness {
            prefix,
            version,
            program,
        } => segwit::encode(Hrp::parse_unchecked(prefix), version, program).ok(),
    }
}

/// The script that a well-formed address of this chain stands for. As BIP 173 and BIP 350 have it,
/// that includes upper-case Bech32 and every witness version, which [`from_script`] never gives.
pub fn to_script(params: &ChainParams, address: &str) -> Option<ScriptBuf> {
    if address.len() > MAX_ADDRESS_CHARS {
        return None;
    }
    witness_script(params, address).or_else(|| base58_script(params, address))
}

/// The one script for which [`from_script`] gives exactly this text. With it, outputs can be matched
/// against an address without spelling theirs.
pub fn to_exact_script(params: &ChainParams, address: &str) -> Option<Vec<u8>> {
    let script = to_script(params, address)?.into_bytes();
    (from_script(params, &script)? == address).then_some(script)
}

fn witness_script(params: &ChainParams, address: &str) -> Option<ScriptBuf> {
    let expected = Hrp::parse_unchecked(params.bech32_prefix.as_deref()?);
    let (prefix, version, program) = segwit::decode(address).ok()?;
    let program = WitnessProgram::new(WitnessVersion::try_from(version).ok()?, &program).ok()?;
    (prefix == expected).then(|| ScriptBuf::new_witness_program(&program))
}

fn base58_script(params: &ChainParams, address: &str) -> Option<ScriptBuf> {
    let payload = base58::decode_check(address).ok()?;
    let (&prefix, hash) = payload.split_first()?;
    if prefix == params.p2pkh_prefix {
        Some(ScriptBuf::new_p2pkh(&PubkeyHash::from_slice(hash).ok()?))
    } else if prefix == params.p2sh_prefix {
        Some(ScriptBuf::new_p2sh(&ScriptHash::from_slice(hash).ok()?))
    } else {
        None
    }
}

#[cfg(test)]
#[path = "address_tests.rs"]
mod tests;
