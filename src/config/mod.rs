//! The configuration file, parsed and checked once. `docs/configuration.md` lists its keys.

mod api;
mod bridges;
mod chain;
mod file;
mod hub;
mod sources;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use sqlx::mysql::MySqlConnectOptions;
use toml::Spanned;
use url::{Host, Url};

pub use self::api::ApiSettings;
use self::file::{File, Mistake, Secret, StorageSection};
use crate::actors::{BridgePlan, ChainPlan};
use crate::files;
use crate::hub::HubPlan;
use crate::limits::CONFIG_BYTES;
use crate::storage::{Engine, Place};

pub const DEFAULT_API_LISTEN: &str = "127.0.0.1:3006";
pub const DEFAULT_ADMIN_LISTEN: &str = "127.0.0.1:3007";
pub const DEFAULT_UTXO_LISTEN: &str = "127.0.0.1:3001";

/// Not `Debug`: it holds passwords.
#[derive(Clone)]
pub struct Config {
    pub data_dir: PathBuf,
    pub api_listen: SocketAddr,
    pub api: ApiSettings,
    pub admin_listen: SocketAddr,
    /// The names that the admin listener answers to, besides its address.
    pub admin_hosts: Vec<Host>,
    pub engine: Engine,
    pub chains: Vec<ChainPlan>,
    /// There is one if any chain is validated.
    pub hub: Option<HubPlan>,
    pub bridges: Option<BridgePlan>,
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Config {
    /// A node on SQLite, with every default.
    pub fn new(data_dir: &Path, chains: Vec<ChainPlan>) -> Self {
        let address = |text: &str| text.parse().expect("a default is well-formed");
        Self {
            data_dir: data_dir.into(),
            api_listen: address(DEFAULT_API_LISTEN),
            api: ApiSettings::default(),
            admin_listen: address(DEFAULT_ADMIN_LISTEN),
            admin_hosts: Vec::new(),
            engine: Engine::Sqlite {
                directory: data_dir.into(),
            },
            hub: (chains.iter().find(|it| it.validates())).map(|chain| HubPlan {
                network: Some(chain.id.network),
                ..HubPlan::default()
            }),
            chains,
            bridges: None,
        }
    }

    /// Every SQL database that the node writes.
    pub fn places(&self) -> Vec<Place> {
        let stores = self.chains.iter().flat_map(|it| it.stores(&self.engine));
        let bridges = self.bridges.iter().map(|it| it.place(&self.engine));
        let hub = self.hub.as_ref().map(|_| self.engine.hub());
        stores
            .map(|store| store.place)
            .chain(hub)
            .chain(bridges)
            .collect()
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let text = files::read_text(path, CONFIG_BYTES)?;
        let directory = path.parent().unwrap_or(Path::new(""));
        Self::parse(&text, directory, &|name| std::env::var(name).ok())
            .map_err(|mistake| anyhow::anyhow!("{}, {}", path.display(), mistake.explain(&text)))
    }

    pub fn chain_names(&self) -> String {
        let names: Vec<_> = self
            .chains
            .iter()
            .map(|chain| chain.id.to_string())
            .collect();
        names.join(", ")
    }

    fn parse(text: &str, directory: &Path, environment: Environment) -> Result<Self, Mistake> {
        let file = File::parse(text)?;
        let data_dir = directory.join(file.data_dir.unwrap_or_else(|| "data".into()));
        let mut chains: Vec<ChainPlan> = Vec::new();
        for section in &file.chain {
            let mut chain = chain::plan(section, directory, environment)?;
            chain.utxo = chain::utxo(section.get_ref(), &chain, &data_dir)?;
            if chains.iter().any(|other| other.id == chain.id) {
                return Err(Mistake::at(
                    &section.get_ref().coin,
                    format!("{} is configured twice", chain.id),
                ));
            }
            chains.push(chain);
        }
        let hub = hub::plan(
            file.hub.as_ref(),
            chains.iter().zip(&file.chain),
            environment,
        )?;
        if chains.is_empty()
            && hub
                .as_ref()
                .is_none_or(|it| it.is_built_in() && it.listen.is_none())
            && file.evm.is_empty()
        {
            return Err(Mistake::in_file("there is no [[chain]] section"));
        }
        let engine = match &file.storage {
            Some(section) => mariadb(section, environment)?,
            None => None,
        };
        Ok(Self {
            bridges: bridges::plan(&file.bridges, &file.evm, &chains, directory, environment)?,
            api: ApiSettings::parse(&file.api, environment)?,
            api_listen: listen(file.api.listen, DEFAULT_API_LISTEN)?,
            admin_hosts: Result::from_iter(file.admin.hosts.iter().map(host))?,
            admin_listen: listen(file.admin.listen, DEFAULT_ADMIN_LISTEN)?,
            engine: engine.unwrap_or_else(|| Engine::Sqlite {
                directory: data_dir.clone(),
            }),
            data_dir,
            chains,
            hub,
        })
    }
}

fn listen(address: Option<Spanned<String>>, default: &str) -> Result<SocketAddr, Mistake> {
    let address = address.unwrap_or_else(|| Spanned::new(0..0, default.into()));
    let text = address
        .get_ref()
        .to_lowercase()
        .replace("localhost:", "127.0.0.1:");
    text.parse().map_err(|_| {
        Mistake::at(
            &address,
            format!("expected an IP address and a port, such as {default:?}"),
        )
    })
}

fn host(name: &Spanned<String>) -> Result<Host, Mistake> {
    let expected = "expected names such as \"node.example.org\", with no port or wildcard";
    let host = Host::parse(name.get_ref()).ok();
    (host.filter(|_| !name.get_ref().contains('*'))).ok_or_else(|| Mistake::at(name, expected))
}

/// A value that is given either in the file, or as the name of an environment variable.
fn secret(
    value: &Option<Spanned<Secret>>,
    variable: &Option<Spanned<String>>,
    environment: Environment,
) -> Result<Option<Spanned<String>>, Mistake> {
    match (value, variable) {
        (Some(_), Some(variable)) => Err(Mistake::at(
            variable,
            "give the value or a variable, not both",
        )),
        (Some(value), None) => Ok(Some(Spanned::new(value.span(), value.get_ref().0.clone()))),
        (None, Some(variable)) => match environment(variable.get_ref()) {
            Some(value) => Ok(Some(Spanned::new(variable.span(), value))),
            None => Err(Mistake::at(
                variable,
                "that environment variable is not set",
            )),
        },
        (None, None) => Ok(None),
    }
}

fn mariadb(section: &StorageSection, environment: Environment) -> Result<Option<Engine>, Mistake> {
    let prefix = section.prefix.as_ref();
    let Some(url) = secret(&section.url, &section.url_env, environment)? else {
        return prefix.map_or(Ok(None), |prefix| {
            Err(Mistake::at(
                prefix,
                "it applies to MariaDB only; set url too",
            ))
        });
    };
    let server = parse_server(url.get_ref()).map_err(|reason| Mistake::at(&url, reason))?;
    let is_name = |text: &str| {
        (1..=32).contains(&text.len())
            && text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
    };
    let prefix = match prefix {
        Some(prefix) if is_name(prefix.get_ref()) => prefix.get_ref().clone(),
        Some(prefix) => {
            return Err(Mistake::at(
                prefix,
                "expected 1 to 32 letters, digits or underscores",
            ));
        }
        None => Engine::DEFAULT_PREFIX.into(),
    };
    Ok(Some(Engine::MariaDb { server, prefix }))
}

pub fn parse_server(url: &str) -> Result<Box<MySqlConnectOptions>, &'static str> {
    let server = parse_mysql(url)?;
    match server.get_database() {
        None => Ok(server),
        Some(_) => Err(
            "name the server only: each chain has databases of its own, which `prefix` can rename",
        ),
    }
}

fn parse_database(url: &str) -> Result<Box<MySqlConnectOptions>, &'static str> {
    let server = Some(parse_mysql(url)?).filter(|it| it.get_database().is_some());
    server.ok_or("name the database too, as in mysql://user:password@host:3306/XChain_Hub")
}

/// The error never quotes the address, which holds a password.
fn parse_mysql(url: &str) -> Result<Box<MySqlConnectOptions>, &'static str> {
    let expected =
        "expected mysql://user:password@host:port, with special characters percent-encoded";
    let parsed = Url::parse(url).map_err(|_| expected)?;
    if !["mysql", "mariadb"].contains(&parsed.scheme()) || parsed.fragment().is_some() {
        return Err(expected);
    }
    sqlx::ConnectOptions::from_url(&parsed)
        .map(Box::new)
        .map_err(|_| expected)
}
