//! Ed25519 keys and signatures, in hexadecimal.

use bitcoin::hex::{DisplayHex, FromHex};
use ed25519_dalek::{Signer as _, SigningKey, Verifier, VerifyingKey};
use serde::{Deserialize, Serialize};

/// Both parts are in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub pubkey: String,
    pub sig: String,
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Signature {
    pub const KEY_DIGITS: usize = 64;
    pub const DIGITS: usize = 128;

    pub fn parse(pubkey: &str, sig: &str) -> Option<Self> {
        (is_hex(pubkey, Self::KEY_DIGITS) && is_hex(sig, Self::DIGITS)).then(|| Self {
            pubkey: pubkey.to_ascii_lowercase(),
            sig: sig.to_ascii_lowercase(),
        })
    }

    /// The well-formed entries of a hub row's `[{pubkey, sig}]`.
    pub fn list(json: &str) -> Vec<Self> {
        let entries: Vec<serde_json::Value> = serde_json::from_str(json).unwrap_or_default();
        let parse = |entry: &serde_json::Value| {
            Self::parse(entry["pubkey"].as_str()?, entry["sig"].as_str()?)
        };
        entries.iter().filter_map(parse).collect()
    }

    /// As OpenSSL, and so the protocol, checks: weak keys pass, which `verify_strict` would refuse.
    pub fn verifies(&self, text: &str) -> bool {
        let (Ok(key), Ok(sig)) = (
            FromHex::from_hex(&self.pubkey),
            FromHex::from_hex(&self.sig),
        ) else {
            return false;
        };
        let sig = ed25519_dalek::Signature::from_bytes(&sig);
        VerifyingKey::from_bytes(&key).is_ok_and(|key| key.verify(text.as_bytes(), &sig).is_ok())
    }
}

/// A validator of a development chain or a test.
#[derive(Clone)]
pub struct Signer(SigningKey);

impl Signer {
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    pub fn pubkey(&self) -> String {
        self.0.verifying_key().as_bytes().to_lower_hex_string()
    }

    pub fn sign(&self, text: &str) -> Signature {
        let sig = self.0.sign(text.as_bytes()).to_bytes();
        Signature {
            pubkey: self.pubkey(),
            sig: sig.to_lower_hex_string(),
        }
    }
}
