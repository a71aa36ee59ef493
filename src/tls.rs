//! The cryptography behind every TLS client, and the async HTTP client.

use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;

use crate::limits::{SOURCE_CONNECT_TIMEOUT, SOURCE_SILENCE};

static HTTP: LazyLock<reqwest::Result<reqwest::Client>> = LazyLock::new(|| {
    crypto().as_ref().clone().install_default().ok();
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(SOURCE_CONNECT_TIMEOUT)
        .read_timeout(SOURCE_SILENCE)
        .user_agent(concat!("xchaind/", env!("CARGO_PKG_VERSION")))
        .build()
});

/// It follows no redirect and uses no proxy.
pub fn http() -> Result<&'static reqwest::Client, &'static reqwest::Error> {
    HTTP.as_ref()
}

pub fn crypto() -> Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum keys, but needs no cmake to build"
    )]
    Arc::new(rustls::crypto::ring::default_provider())
}
