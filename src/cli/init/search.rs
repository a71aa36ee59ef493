//! Finds local coin nodes from their files. Nothing is connected to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::chain::{ChainId, Coin, Credentials, Network};
use crate::files::read_text;
use crate::limits::CONFIG_BYTES;

pub struct LocalNode {
    pub chain: ChainId,
    pub port: u16,
    pub credentials: Credentials,
    /// Its cookie exists, or its configuration has a login and selects this network.
    pub is_found: bool,
    /// It has a configuration that selects this network, though it may be stopped.
    pub is_configured: bool,
}

/// Where a coin's node keeps its data unless told otherwise: for a user, then as a service.
pub fn usual_directories(coin: Coin) -> Vec<PathBuf> {
    let name = coin.name();
    let capitalised = name[..1].to_uppercase() + &name[1..];
    let own = [
        format!(".{name}"),
        format!("Library/Application Support/{capitalised}"),
        format!("snap/{name}-core/common/.{name}"),
    ];
    let home = std::env::home_dir();
    let own = own.iter().filter_map(|it| Some(home.as_ref()?.join(it)));
    let shared = [
        format!("/etc/{name}"),
        format!("/var/lib/{name}d"),
        format!("/var/lib/{name}"),
    ];
    own.chain(shared.map(PathBuf::from)).collect()
}

pub fn configuration_file(coin: Coin, directory: &Path) -> PathBuf {
    directory.join(format!("{}.conf", coin.name()))
}

impl LocalNode {
    /// What a node that uses `directory` would be like on that chain.
    pub fn at(chain: ChainId, directory: &Path) -> Self {
        let settings = Settings::read(chain, directory);
        let data = directory.join(settings.get("datadir").unwrap_or_default());
        let cookie = settings.get("rpccookiefile").unwrap_or(".cookie");
        let cookie = data.join(subdirectory(chain)).join(cookie);
        let port = settings.port().unwrap_or_else(|| default_port(chain));
        let (credentials, is_found) = match settings.get("rpcpassword") {
            Some(password) if !cookie.exists() => {
                // Debian's packages write a password with no user.
                let user = settings.get("rpcuser").unwrap_or_default();
                let (user, password) = (user.into(), password.into());
                (
                    Credentials::Password { user, password },
                    settings.is_selected(),
                )
            }
            _ => (Credentials::CookieFile(cookie.clone()), cookie.exists()),
        };
        Self {
            chain,
            port,
            credentials,
            is_found,
            is_configured: settings.is_selected(),
        }
    }
}

fn subdirectory(chain: ChainId) -> &'static str {
    match (chain.coin, chain.network) {
        (_, Network::Mainnet) => "",
        (Coin::Doge, Network::Testnet) => "testnet3",
        (_, Network::Testnet) => "testnet4",
        (_, Network::Regtest) => "regtest",
    }
}

fn default_port(chain: ChainId) -> u16 {
    let [mainnet, testnet, regtest] = match chain.coin {
        Coin::Btc => [8332, 48332, 18443],
        Coin::Ltc => [9332, 19332, 19443],
        Coin::Doge => [22555, 44555, 18332],
    };
    match chain.network {
        Network::Mainnet => mainnet,
        Network::Testnet => testnet,
        Network::Regtest => regtest,
    }
}

/// A coin node's configuration file, with keys as `section.key`.
struct Settings {
    chain: ChainId,
    values: BTreeMap<String, String>,
}

impl Settings {
    fn read(chain: ChainId, directory: &Path) -> Self {
        let text = read_text(&configuration_file(chain.coin, directory), CONFIG_BYTES);
        let (mut values, mut section) = (BTreeMap::new(), String::new());
        for line in text.unwrap_or_default().lines() {
            let line = line.split('#').next().unwrap_or_default().trim();
            if let Some(name) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                section = format!("{name}.");
            } else if let Some((key, value)) = line.split_once('=') {
                // The coin nodes, too, take a key's first value.
                let key = format!("{section}{}", key.trim());
                values.entry(key).or_insert_with(|| value.trim().into());
            }
        }
        Self { chain, values }
    }

    fn section(&self) -> &'static str {
        match (self.chain.coin, self.chain.network) {
            (_, Network::Mainnet) => "main",
            (Coin::Btc, Network::Testnet) => "testnet4",
            (_, Network::Testnet) => "test",
            (_, Network::Regtest) => "regtest",
        }
    }

    fn own(&self, key: &str) -> Option<&String> {
        self.values.get(&format!("{}.{key}", self.section()))
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.own(key).or(self.values.get(key)).map(String::as_str)
    }

    /// Outside a section it is mainnet's, but Dogecoin has no sections.
    fn port(&self) -> Option<u16> {
        let is_ours = self.chain.network == Network::Mainnet || self.chain.coin == Coin::Doge;
        let general = self.values.get("rpcport").filter(|_| is_ours);
        self.own("rpcport").or(general)?.parse().ok()
    }

    fn is_selected(&self) -> bool {
        let switches = [
            ("regtest", "regtest"),
            ("testnet4", "testnet4"),
            ("testnet", "test"),
        ];
        let is_on = |(key, _): &(&str, _)| self.values.get(*key).is_some_and(|it| it != "0");
        let switched = switches.into_iter().find(is_on).map(|(_, section)| section);
        let named = self.values.get("chain").map(String::as_str);
        !self.values.is_empty() && named.or(switched).unwrap_or("main") == self.section()
    }
}
