//! The `[hub]` section.

use serde::Deserialize;
use toml::Spanned;

use super::file::{ChainSection, Mistake, Secret};
use super::sources::{self, SourceList};
use super::{Environment, listen, parse_database, secret};
use crate::actors::ChainPlan;
use crate::chain::Network;
use crate::hub::{HubClient, HubPlan, Keys, Origin};
use crate::protocol::Amount;
use crate::protocol::signing::{Signature, Validator, ValidatorSet, is_decimal, is_hex};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a section")]
pub struct HubSection {
    listen: Option<Spanned<String>>,
    url: Option<Spanned<Secret>>,
    database: Option<Spanned<Secret>>,
    database_env: Option<Spanned<String>>,
    api_key: Option<Spanned<Secret>>,
    api_key_env: Option<Spanned<String>>,
    reorg_api_key: Option<Spanned<Secret>>,
    reorg_api_key_env: Option<Spanned<String>>,
    network: Option<Spanned<Network>>,
    discover: Option<bool>,
    follow: Option<SourceList>,
    stakes_from: Option<SourceList>,
    grace_seconds: Option<Spanned<u64>>,
    price_validators: Option<Spanned<Vec<Validator>>>,
}

/// `None` for a node that validates nothing and names no hub.
pub fn plan<'a>(
    section: Option<&HubSection>,
    chains: impl Iterator<Item = (&'a ChainPlan, &'a Spanned<ChainSection>)>,
    environment: Environment,
) -> Result<Option<HubPlan>, Mistake> {
    let validated = Vec::from_iter(chains.filter(|(plan, _)| plan.validates()));
    if section.is_none() && validated.is_empty() {
        return Ok(None);
    }
    let default = HubSection::default();
    let section = section.unwrap_or(&default);
    let mut plan = section.plan(environment)?;
    for (chain, place) in validated {
        let (id, network) = (chain.id, *plan.network.get_or_insert(chain.id.network));
        let reason = match plan.is_built_in() {
            true if id.network != Network::Regtest => format!(
                "{id} cannot be validated without the prices of an outside hub, and the built-in one is for regtest only. \
                 Set url and api_key under [hub]; or only decode the chain, with ledger = false, or follow it"
            ),
            _ if id.network != network => format!(
                "{id} cannot be validated beside a hub of {}: prices carry no network name, so one node validates one network",
                network.name()
            ),
            _ => continue,
        };
        return Err(Mistake::at(place, reason));
    }
    section.check(&plan)?;
    Ok(Some(plan))
}

impl HubSection {
    fn plan(&self, environment: Environment) -> Result<HubPlan, Mistake> {
        let keys = Keys {
            api: key(secret(&self.api_key, &self.api_key_env, environment)?)?,
            reorg: key(secret(
                &self.reorg_api_key,
                &self.reorg_api_key_env,
                environment,
            )?)?,
        };
        let client = self.url.as_ref().map(|url| {
            let expected =
                "expected an address such as \"http://host:10000\", with no login or query";
            let parsed =
                sources::plain_url(&url.get_ref().0).ok_or_else(|| Mistake::at(url, expected))?;
            Ok(HubClient::new(parsed, keys.clone()))
        });
        let client = client.transpose()?;
        let origin = match secret(&self.database, &self.database_env, environment)? {
            Some(url) => Origin::Direct(
                parse_database(url.get_ref()).map_err(|it| Mistake::at(&url, it))?,
                client,
            ),
            None => client.map_or(Origin::BuiltIn, Origin::Mirror),
        };
        let is_built_in = matches!(origin, Origin::BuiltIn);
        let listen = match &self.listen {
            Some(address) if !is_built_in => {
                return Err(Mistake::at(
                    address,
                    "a node either is a hub or mirrors one: leave out listen, or url and database",
                ));
            }
            Some(address) if keys.api.is_none() => {
                return Err(Mistake::at(
                    address,
                    "a hub does not listen without a key: set api_key or api_key_env",
                ));
            }
            Some(_) => Some((listen(self.listen.clone(), "127.0.0.1:10000")?, keys)),
            None => None,
        };
        let network = self.network.as_ref().map(|it| *it.get_ref());
        Ok(HubPlan {
            // A hub lists databases for other services, which is no reason to publish them itself.
            discovers: match is_built_in {
                true => listen.is_some() && self.discover == Some(true),
                false => self.url.is_some() && self.discover != Some(false),
            },
            network: network.or(is_built_in.then_some(Network::Regtest)),
            origin,
            listen,
            price_validators: self.price_validators.as_ref().map(validators).transpose()?,
            grace_seconds: self.grace_seconds.as_ref().map(|it| *it.get_ref()),
            sources: sources::parse(&self.follow, environment)?,
            stake_sources: sources::parse(&self.stakes_from, environment)?,
            is_offline: false,
        })
    }

    fn check(&self, plan: &HubPlan) -> Result<(), Mistake> {
        let is_regtest = plan.network == Some(Network::Regtest);
        let refuse = |span: Option<_>, is_wrong: bool, reason: &str| match span.filter(|_| is_wrong)
        {
            Some(span) => Err(Mistake::at(&Spanned::new(span, ()), reason)),
            None => Ok(()),
        };
        refuse(
            self.network.as_ref().map(Spanned::span),
            plan.is_built_in() && !is_regtest,
            "the built-in hub is for regtest only",
        )?;
        refuse(
            self.grace_seconds.as_ref().map(Spanned::span),
            !is_regtest,
            "the margins are fixed, except on regtest",
        )?;
        refuse(
            self.price_validators.as_ref().map(Spanned::span),
            !plan.is_built_in(),
            "it applies to the built-in hub only",
        )?;
        refuse(
            self.stakes_from.as_ref().map(Spanned::span),
            plan.network.is_none(),
            "set network too, since no chain is validated",
        )?;
        refuse(
            self.follow.as_ref().map(Spanned::span),
            !plan.discovers,
            "it applies to discovered chains, which need url, or listen with discover = true",
        )
    }
}

/// It travels in a header.
fn key(key: Option<Spanned<String>>) -> Result<Option<String>, Mistake> {
    match key {
        Some(key)
            if key.get_ref().is_empty()
                || !key.get_ref().bytes().all(|it| it.is_ascii_graphic()) =>
        {
            Err(Mistake::at(
                &key,
                "expected a key of letters, digits and punctuation, without spaces",
            ))
        }
        key => Ok(key.map(Spanned::into_inner)),
    }
}

fn validators(list: &Spanned<Vec<Validator>>) -> Result<ValidatorSet, Mistake> {
    let is_sound = |it: &Validator| {
        is_hex(&it.pubkey, Signature::KEY_DIGITS)
            && !it.source.trim().is_empty()
            && is_decimal(&it.weight, Amount::COIN_PLACES.into())
    };
    if list.get_ref().is_empty() || !list.get_ref().iter().all(is_sound) {
        let expected = "expected a list of { pubkey = \"64 hexadecimal digits\", source = \"a name\", weight = \"1000\" }";
        return Err(Mistake::at(list, expected));
    }
    Ok(ValidatorSet {
        validators: list.get_ref().clone(),
        is_truncated: false,
    })
}
