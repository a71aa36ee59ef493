//! A `[[chain]]` section: validated from a coin node, or followed from sync servers.

use std::path::Path;
use std::sync::Arc;

use toml::Spanned;
use url::Url;

use super::file::{ChainSection, Mistake};
use super::{DEFAULT_UTXO_LISTEN, Environment, listen, secret, sources};
use crate::actors::{ChainPlan, UtxoPlan};
use crate::chain::{ChainId, ChainParams, CoinNode, Credentials};
use crate::files;
use crate::ledger::genesis::Genesis;
use crate::limits::GENESIS_BYTES;
use crate::storage::utxo::UtxoSet;

pub fn plan(
    section: &Spanned<ChainSection>,
    directory: &Path,
    environment: Environment,
) -> Result<ChainPlan, Mistake> {
    let chain = section.get_ref();
    let mut plan = ChainPlan {
        ledger: chain.ledger.unwrap_or(true),
        sources: sources::parse(&chain.follow, environment)?,
        witnesses: Some(sources::parse(&chain.witnesses, environment)?),
        ..ChainPlan::new(ChainId::new(*chain.coin.get_ref(), chain.network))
    };
    if let Some(list) = chain
        .witnesses
        .as_ref()
        .filter(|it| !it.get_ref().is_empty())
    {
        if plan.is_follower() {
            return Err(Mistake::at(
                list,
                "a follower has none: list them under follow, where they count towards its quorum",
            ));
        } else if !plan.ledger {
            return Err(Mistake::at(
                list,
                "there are no hashes to check, since ledger is false",
            ));
        }
    }
    if let (Some(list), true) = (&chain.follow, plan.is_follower()) {
        let validates = chain.rpc_url.is_some()
            || chain.rpc_user.is_some()
            || chain.rpc_password.is_some()
            || chain.rpc_password_env.is_some()
            || chain.rpc_cookie_file.is_some()
            || chain.genesis_file.is_some();
        return match validates {
            true => Err(Mistake::at(
                list,
                "use it instead of the rpc_ keys and genesis_file",
            )),
            false => Ok(plan),
        };
    }
    plan.coin_node = Some(coin_node(plan.id, section, directory, environment)?);
    if let Some(file) = &chain.genesis_file {
        let loaded = genesis(plan.id, &directory.join(file.get_ref()));
        plan.genesis = Some(loaded.map_err(|reason| Mistake::at(file, reason))?);
    } else if plan.ledger && Genesis::is_needed(plan.id) {
        return Err(Mistake::at(section, Genesis::what_to_get(plan.id)));
    }
    Ok(plan)
}

pub fn utxo(
    section: &ChainSection,
    plan: &ChainPlan,
    data_dir: &Path,
) -> Result<Option<UtxoPlan>, Mistake> {
    match &section.utxo_listen {
        None => Ok(None),
        Some(address) if plan.coin_node.is_none() => Err(Mistake::at(
            address,
            "the tracker reads whole blocks from a coin node, so it needs rpc_url and not follow",
        )),
        Some(address) => Ok(Some(UtxoPlan {
            listen: listen(Some(address.clone()), DEFAULT_UTXO_LISTEN)?,
            directory: UtxoSet::directory(data_dir, plan.id),
        })),
    }
}

fn coin_node(
    id: ChainId,
    section: &Spanned<ChainSection>,
    directory: &Path,
    environment: Environment,
) -> Result<CoinNode, Mistake> {
    let chain = section.get_ref();
    let Some(address) = &chain.rpc_url else {
        return Err(Mistake::at(
            section,
            "set rpc_url to a coin node, or follow to sync servers",
        ));
    };
    let url = Url::parse(&address.get_ref().0).ok();
    let url = url.filter(|url| ["http", "https"].contains(&url.scheme()));
    let expected = "expected an address such as \"http://127.0.0.1:8332\"";
    let url = url.ok_or_else(|| Mistake::at(address, expected))?;
    // A `#`, `?` or `/` in a password would push it out of the authority and into messages.
    if address.get_ref().0.contains('@') {
        return Err(Mistake::at(
            address,
            "put the credentials in rpc_user and rpc_password",
        ));
    }
    let password = secret(&chain.rpc_password, &chain.rpc_password_env, environment)?;
    let credentials = match (&chain.rpc_cookie_file, &chain.rpc_user, password) {
        (Some(file), None, None) => Credentials::CookieFile(directory.join(file.get_ref())),
        (None, Some(user), Some(password)) => Credentials::Password {
            user: user.clone(),
            password: password.into_inner(),
        },
        (Some(file), _, _) => {
            return Err(Mistake::at(
                file,
                "use it or rpc_user with rpc_password, not both",
            ));
        }
        (None, _, _) => {
            return Err(Mistake::at(
                section,
                "set rpc_user with rpc_password, or rpc_cookie_file",
            ));
        }
    };
    Ok(CoinNode::new(ChainParams::of(id), &url, credentials))
}

fn genesis(chain: ChainId, file: &Path) -> Result<Arc<Genesis>, String> {
    let bytes = files::read(file, GENESIS_BYTES).map_err(|error| format!("{error:#}"))?;
    Genesis::pinned(chain, &bytes).map(Arc::new)
}
