//! `xchaind init`

mod search;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::json;

use self::search::{LocalNode, configuration_file, usual_directories};
use super::output::Output;
use super::{ConfigFile, DEFAULT_CONFIG};
use crate::chain::{ChainId, Coin, Credentials, Network};
use crate::ledger::genesis::Genesis;

const EXAMPLE: &str = include_str!("../../../config/xchaind.toml");

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    file: ConfigFile,
    /// BTC, LTC or DOGE [default: each that has a node here]
    #[arg(long)]
    coin: Option<Coin>,
    /// mainnet, testnet or regtest [default: the first of them that has a node here]
    #[arg(long)]
    network: Option<Network>,
    /// The coin node's data directory, if it is not in a usual place
    #[arg(long, value_name = "DIR")]
    coin_dir: Option<PathBuf>,
    /// The coin node's RPC port, if it was given on that node's command line
    #[arg(long, value_name = "PORT")]
    rpc_port: Option<u16>,
    /// Where xchaind is to keep its data [default: data, beside the file]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn execute(self, output: &Output) -> anyhow::Result<()> {
        let (mut nodes, others) = self.find()?;
        if let Some(port) = self.rpc_port {
            ensure!(nodes.len() == 1, "say with --coin whose port that is");
            nodes[0].port = port;
        }
        let general = EXAMPLE.split("\n[[chain]]").next().unwrap_or_default();
        let mut general =
            general.replacen("An example configuration", "Written by `xchaind init`", 1);
        if let Some(directory) = &self.data_dir {
            let directory = quoted(&std::path::absolute(directory)?.to_string_lossy());
            general = general.replacen("\"data\"", &directory, 1);
        }
        let text = general + &String::from_iter(nodes.iter().map(section));
        let path = &self.file.config;
        self.write(path, &text)?;

        let mut lines = vec![format!("Wrote {}.", path.display())];
        lines.extend(nodes.iter().map(describe));
        let other =
            |chain| format!("{chain}: left out, since a node validates one network; see --network");
        lines.extend(others.iter().map(other));
        let steps = Vec::from_iter(nodes.iter().filter_map(|node| step(node.chain)));
        lines.extend(steps.iter().map(|step| format!("To do: {step}.")));
        let option = (path != Path::new(DEFAULT_CONFIG)).then(|| format!(" -c {}", path.display()));
        let option = option.unwrap_or_default();
        lines.push(format!(
            "Next: `xchaind doctor{option}`, then `xchaind run{option}`."
        ));
        let chains = nodes.iter().map(|node| {
            let cookie = match &node.credentials {
                Credentials::CookieFile(file) => Some(file.display().to_string()),
                Credentials::Password { .. } => None,
            };
            json!({
                "chain": node.chain.coin,
                "network": node.chain.network,
                "found": node.is_found,
                "rpc_url": rpc_url(node),
                "rpc_cookie_file": cookie,
            })
        });
        let (file, chains) = (path.display().to_string(), Vec::from_iter(chains));
        let result = json!({ "file": file, "chains": chains, "to_do": steps });
        output.lines(lines, &result)
    }

    /// The nodes of one network, or else a guess at one; and the chains found on other networks.
    fn find(&self) -> anyhow::Result<(Vec<LocalNode>, Vec<ChainId>)> {
        let given = self.coin_dir.as_deref().map(|directory| {
            let found = std::fs::canonicalize(directory);
            found.with_context(|| format!("cannot read {}", directory.display()))
        });
        let given = given.transpose()?;
        let coins = match (self.coin, &given) {
            (Some(coin), _) => vec![coin],
            (None, Some(directory)) => vec![coin_of(directory)?],
            (None, None) => Coin::ALL.into(),
        };
        let candidates = |chain: ChainId| {
            let directories = match &given {
                Some(directory) => vec![directory.clone()],
                None => usual_directories(chain.coin),
            };
            (directories.into_iter()).map(move |directory| LocalNode::at(chain, &directory))
        };
        let networks = self.network.map_or(Network::ALL.into(), |it| vec![it]);
        let chains =
            (networks.iter()).flat_map(|it| coins.iter().map(|coin| ChainId::new(*coin, *it)));
        let search = |is_it: fn(&LocalNode) -> bool| {
            Vec::from_iter(
                chains
                    .clone()
                    .filter_map(|chain| candidates(chain).find(is_it)),
            )
        };
        let mut found = search(|node| node.is_found);
        if found.is_empty() {
            found = search(|node| node.is_configured);
        }
        let Some(network) = found.first().map(|node| node.chain.network) else {
            let chain = ChainId::new(coins[0], self.network.unwrap_or(Network::Regtest));
            return Ok((candidates(chain).take(1).collect(), Vec::new()));
        };
        let (nodes, others): (_, Vec<_>) =
            (found.into_iter()).partition(|node| node.chain.network == network);
        Ok((nodes, others.iter().map(|node| node.chain).collect()))
    }

    /// Readable by its owner alone, since it is where passwords go.
    fn write(&self, path: &Path, text: &str) -> anyhow::Result<()> {
        let writing = || {
            let directory = std::path::absolute(path)?.with_file_name("");
            std::fs::create_dir_all(&directory)?;
            let mut file = tempfile::NamedTempFile::new_in(directory)?;
            file.write_all(text.as_bytes())?;
            let persisted = match self.force {
                true => file.persist(path),
                false => file.persist_noclobber(path),
            };
            persisted.map(drop).map_err(std::io::Error::from)
        };
        match writing() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => {
                bail!("{} exists already; --force replaces it", path.display())
            }
            outcome => outcome.with_context(|| format!("cannot write {}", path.display())),
        }
    }
}

fn coin_of(directory: &Path) -> anyhow::Result<Coin> {
    let name = directory.file_name().unwrap_or_default().to_string_lossy();
    let is_its = |coin: &Coin| {
        configuration_file(*coin, directory).exists() || name.to_lowercase().contains(coin.name())
    };
    match Vec::from_iter(Coin::ALL.into_iter().filter(is_its))[..] {
        [coin] => Ok(coin),
        _ => bail!("say with --coin whose directory {name} is"),
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn rpc_url(node: &LocalNode) -> String {
    format!("http://127.0.0.1:{}", node.port)
}

fn describe(node: &LocalNode) -> String {
    let (chain, url) = (node.chain, rpc_url(node));
    match &node.credentials {
        Credentials::CookieFile(file) if node.is_configured && !node.is_found => format!(
            "{chain}: {url}, with {}, which that node writes when it starts",
            file.display()
        ),
        _ if !node.is_found => format!(
            "{chain}: found no coin node, so these are the defaults. Start one with txindex=1, \
             and correct the file or give --coin, --network and --coin-dir"
        ),
        Credentials::CookieFile(file) => format!("{chain}: {url}, with {}", file.display()),
        Credentials::Password { .. } => format!("{chain}: {url}, with that node's own login"),
    }
}

/// Off regtest a ledger needs what only the operator can supply, so the chain starts without one.
fn step(chain: ChainId) -> Option<String> {
    let genesis = Genesis::is_needed(chain).then(|| {
        let (file, source) = (chain.coin, "github.com/XChain-Platform/xchain-indexer");
        format!("get data/genesis/{file}-ledger.csv from {source} as its genesis_file, ")
    });
    (chain.network != Network::Regtest).then(|| {
        format!(
            "{chain} is only decoded. To validate it, set url and api_key under [hub], \
             list its witnesses, {}and set ledger = true",
            genesis.unwrap_or_default()
        )
    })
}

/// The example's own section, so that every key keeps its comment, with this node's values.
fn section(node: &LocalNode) -> String {
    let ChainId { coin, network } = node.chain;
    let login = match &node.credentials {
        Credentials::CookieFile(file) => format!(
            "rpc_cookie_file = {}  # or rpc_user with rpc_password",
            quoted(&file.to_string_lossy())
        ),
        Credentials::Password { user, password } => format!(
            "rpc_user = {}\nrpc_password = {}  # or rpc_password_env",
            quoted(user),
            quoted(password)
        ),
    };
    let example = EXAMPLE
        .lines()
        .skip_while(|it| !it.starts_with("[[chain]]"));
    let lines = example.take_while(|it| !it.is_empty()).filter_map(|line| {
        let key = line.split(' ').next().unwrap_or_default();
        let value = match key {
            "coin" => quoted(coin.tick()),
            "network" => quoted(network.name()),
            "rpc_url" => quoted(&rpc_url(node)),
            "ledger" => step(node.chain).is_none().to_string(),
            "rpc_user" => return Some(login.clone()),
            "rpc_password" => return None,
            _ => return Some(line.into()),
        };
        let comment = line.find('#').map_or("", |at| &line[at..]);
        let line = format!("{:<34} {comment}", format!("{key} = {value}"));
        Some(line.trim_end().into())
    });
    format!("\n{}\n", Vec::from_iter(lines).join("\n"))
}
