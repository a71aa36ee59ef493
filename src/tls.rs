//! The cryptography behind every TLS client.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

pub fn crypto() -> Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum keys, but needs no cmake to build"
    )]
    Arc::new(rustls::crypto::ring::default_provider())
}
