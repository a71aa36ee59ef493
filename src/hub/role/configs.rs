//! `updateconfig` and `pushchaintip`.

use serde_json::{Value as Json, json};

use super::{Outcome, error, params};
use crate::protocol::js;
use crate::storage::hub::{HubWriter, Setting};

/// Any other name is dropped.
const PARAMETERS: [&str; 14] = [
    "host",
    "port",
    "service_port",
    "db_host",
    "db_port",
    "name",
    "user",
    "pass",
    "self_sync",
    "GAS_PRICE",
    "ACTIVATION_DELAY_BLOCKS",
    "EXPIRATION_FEE_PER_DAY",
    "GAS_SCHEDULE",
    "STAKING",
];
const VALUE_LENGTH: usize = 1_024;
const NAME_LENGTHS: [(&str, usize); 3] = [("coin", 16), ("network", 16), ("module", 64)];

pub async fn update(writer: &mut HubWriter, tree: &Json) -> Outcome {
    if !tree.is_object() {
        return Err(error("Config must be a non-null object"));
    }
    let mut settings = Vec::new();
    for (coin, networks) in branches(tree).filter(|(coin, _)| !coin.is_empty()) {
        for (network, modules) in branches(networks) {
            for (module, values) in branches(modules) {
                for name in PARAMETERS.into_iter().filter(|it| !values[it].is_null()) {
                    settings.push(setting(
                        [coin, network, module, name],
                        params::text(&values[name]),
                    )?);
                }
            }
        }
    }
    store(writer, settings).await
}

pub async fn note_tip(writer: &mut HubWriter, params: &Json) -> Outcome {
    let coin = params::coin(params, "coin")?;
    let network = params["network"].as_str().filter(|it| !it.is_empty());
    let names = ["block_height", "block_time"];
    for name in names {
        params::required(params, name)?;
    }
    let settings = names.map(|name| {
        let number =
            params::whole_number(&params[name]).ok_or_else(|| error(format!("invalid {name}")))?;
        let path = [
            coin.name(),
            network.unwrap_or("mainnet"),
            "chain_tips",
            name,
        ];
        setting(path, number.to_string())
    });
    store(writer, settings.into_iter().collect::<Outcome<_>>()?).await
}

fn branches(tree: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let branches = tree.as_object().into_iter().flatten();
    branches.map(|(name, branch)| (name.as_str(), branch))
}

fn setting(path: [&str; 4], value: String) -> Outcome<Setting> {
    if js::utf16_len(&value) > VALUE_LENGTH {
        return Err(error(format!(
            "Config value for {} exceeds max length of {VALUE_LENGTH} chars",
            path[3]
        )));
    }
    for (name, (kind, length)) in path.iter().zip(NAME_LENGTHS) {
        if name.chars().count() > length {
            return Err(error(format!(
                "the name of a {kind} has at most {length} characters"
            )));
        }
    }
    let path = path.map(String::from);
    Ok(Setting { path, value })
}

async fn store(writer: &mut HubWriter, settings: Vec<Setting>) -> Outcome {
    for setting in settings {
        writer.set(setting).await?;
    }
    Ok(json!({ "status": "success" }))
}
