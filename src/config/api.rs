//! The keys of `[api]` besides its address.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use super::file::{ApiSection, Mistake};
use super::{Environment, secret};
use crate::limits::{
    CATCH_UPS_PER_HOUR, CLIENT_TIMEOUT, REQUESTS_PER_MINUTE, SNAPSHOTS_PER_HOUR,
    TRANSPARENCY_PER_MINUTE,
};

/// Not `Debug`: it holds the key.
#[derive(Clone)]
pub struct ApiSettings {
    pub key: Option<String>,
    /// Peers whose `X-Forwarded-For` is believed.
    pub proxies: Vec<IpAddr>,
    pub requests_per_minute: u32,
    pub snapshots_per_hour: u32,
    pub catch_ups_per_hour: u32,
    pub transparency_per_minute: u32,
    pub client_timeout: Duration,
    pub expected_validators: Vec<String>,
}

impl Default for ApiSettings {
    fn default() -> Self {
        Self::keyed(&ApiSection::default(), None)
    }
}

impl ApiSettings {
    pub(super) fn parse(section: &ApiSection, environment: Environment) -> Result<Self, Mistake> {
        let key = secret(&section.key, &section.key_env, environment)?;
        let is_token = |key: &str| !key.is_empty() && key.bytes().all(|c| c.is_ascii_graphic());
        match key {
            Some(key) if !is_token(key.get_ref()) => Err(Mistake::at(
                &key,
                "expected ASCII letters, digits or punctuation, without spaces",
            )),
            key => Ok(Self::keyed(section, key.map(|key| key.into_inner()))),
        }
    }

    fn keyed(section: &ApiSection, key: Option<String>) -> Self {
        let or = |given: Option<NonZeroU32>, default| given.map_or(default, NonZeroU32::get);
        let timeout = section.client_timeout_seconds;
        Self {
            key,
            proxies: section.proxies.iter().map(IpAddr::to_canonical).collect(),
            requests_per_minute: or(section.requests_per_minute, REQUESTS_PER_MINUTE),
            snapshots_per_hour: or(section.snapshots_per_hour, SNAPSHOTS_PER_HOUR),
            catch_ups_per_hour: or(section.catch_ups_per_hour, CATCH_UPS_PER_HOUR),
            transparency_per_minute: or(section.transparency_per_minute, TRANSPARENCY_PER_MINUTE),
            client_timeout: timeout
                .map_or(CLIENT_TIMEOUT, |it| Duration::from_secs(it.get().into())),
            expected_validators: section.expected_validators.clone(),
        }
    }
}
