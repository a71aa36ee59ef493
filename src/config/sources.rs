//! The sync servers that a chain follows or is checked against.

use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::file::{Mistake, Secret};
use super::{Environment, secret};
use crate::limits::SOURCES;
use crate::sync::client::Source;

pub type SourceList = Spanned<Vec<SourceEntry>>;

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a list of addresses, or of { url, key } or { url, key_env }"
)]
pub enum SourceEntry {
    Address(Secret),
    Keyed(KeyedSource),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyedSource {
    url: Secret,
    key: Option<Secret>,
    key_env: Option<String>,
}

pub fn parse(list: &Option<SourceList>, environment: Environment) -> Result<Vec<Source>, Mistake> {
    let Some(list) = list else {
        return Ok(Vec::new());
    };
    if list.get_ref().len() > SOURCES {
        return Err(Mistake::at(list, format!("at most {SOURCES} servers")));
    }
    let mut sources: Vec<Source> = Vec::new();
    for entry in list.get_ref() {
        let (address, key) = match entry {
            SourceEntry::Address(address) => (address, None),
            SourceEntry::Keyed(KeyedSource { url, key, key_env }) => {
                let key = key
                    .as_ref()
                    .map(|it| Spanned::new(list.span(), Secret(it.0.clone())));
                let variable = key_env.clone().map(|it| Spanned::new(list.span(), it));
                (
                    url,
                    secret(&key, &variable, environment)?.map(Spanned::into_inner),
                )
            }
        };
        let expected = "expected addresses such as \"http://host:3006\", with no login or query";
        let url = plain_url(&address.0);
        let source = Source::new(url.ok_or_else(|| Mistake::at(list, expected))?, key);
        // It would count twice towards a quorum.
        if sources
            .iter()
            .any(|other| other.to_string() == source.to_string())
        {
            return Err(Mistake::at(list, format!("{source} is listed twice")));
        }
        sources.push(source);
    }
    Ok(sources)
}

/// An HTTP address that can be shown, since it has no place for a secret.
pub fn plain_url(text: &str) -> Option<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|_| !text.contains(['@', '?', '#']));
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
}
