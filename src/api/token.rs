//! The bearer token that routes which change anything require.

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

#[derive(Clone)]
pub struct AdminToken(String);

impl AdminToken {
    /// Makes a new token and writes it to `file`, which only its owner can read.
    pub fn issue(file: &Path) -> anyhow::Result<Self> {
        let mut random = [0; 32];
        getrandom::fill(&mut random)
            .map_err(|error| anyhow::anyhow!("cannot make a token: {error}"))?;
        let token = hex_simd::encode_to_string(random, hex_simd::AsciiCase::Lower);
        // A temporary file is created with mode 0600, and replaces whatever had the name.
        let write = || {
            let mut temporary = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
            temporary.write_all(token.as_bytes())?;
            temporary.persist(file).map_err(std::io::Error::from)
        };
        write().with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Self(token))
    }

    pub fn authorises(&self, header: Option<&str>) -> bool {
        is_bearer_of(header, &self.0)
    }
}

pub fn is_bearer_of(header: Option<&str>, secret: &str) -> bool {
    let given = header.and_then(|header| header.split_once(' '));
    given.is_some_and(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("Bearer") && is_secret(token.trim(), secret)
    })
}

/// Digests are compared, so the time taken tells nothing, not even the secret's length.
pub fn is_secret(given: &str, secret: &str) -> bool {
    let [given, secret] = [given, secret].map(Sha256::digest);
    given[..].ct_eq(&secret[..]).into()
}
