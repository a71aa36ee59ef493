//! A place for a node to live: a directory, a configuration file, and databases of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use xchaind::actors::Node;
use xchaind::chain::ChainId;
use xchaind::chain::dev::DevChain;
use xchaind::config::Config;
use xchaind::probe::Probe;
use xchaind::storage::{Database, Store};

use super::dump::{Dump, snapshot};
use super::within;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Sqlite,
    MariaDb,
}

pub fn mariadb_url() -> String {
    std::env::var("XCHAIND_TEST_MARIADB")
        .expect("XCHAIND_TEST_MARIADB must name a server; .ci/run starts one")
}

pub struct Site {
    directory: TempDir,
    pub config: Config,
}

impl Site {
    /// `chains` is the `[[chain]]` sections.
    pub fn new(backend: Backend, chains: &str) -> Self {
        let storage = match backend {
            Backend::Sqlite => String::new(),
            Backend::MariaDb => {
                format!(
                    "[storage]\nurl = {:?}\nprefix = \"test{}\"\n",
                    mariadb_url(),
                    fastrand::u64(..)
                )
            }
        };
        let listeners = "[api]\nlisten = \"127.0.0.1:0\"\n[admin]\nlisten = \"127.0.0.1:0\"\n";
        Self::with_file(&format!("{listeners}{storage}{chains}"))
    }

    /// For a chain on any network whose blocks the test stores itself. It needs no outside hub.
    pub fn made_up(backend: Backend, section: &str) -> Self {
        let mut site = Self::new(backend, &format!("{NO_HUB}{section}"));
        let chain = &mut site.config.chains[0];
        chain.coin_node = None;
        site.config.hub = Config::new(Path::new(""), vec![chain.clone()]).hub;
        site
    }

    pub fn with_file(text: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("xchaind.toml");
        std::fs::write(&file, text).unwrap();
        Self {
            config: Config::load(&file).unwrap(),
            directory,
        }
    }

    /// Keeps the directory, and so the data.
    pub fn reconfigure(&mut self, text: &str) {
        std::fs::write(self.file(), text).unwrap();
        self.config = Config::load(&self.file()).unwrap();
    }

    pub fn following(backend: Backend, chain: &DevChain) -> Self {
        Self::new(backend, &dev_section(chain))
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    pub fn file(&self) -> PathBuf {
        self.path().join("xchaind.toml")
    }

    /// Of the first chain.
    pub fn store(&self, database: Database) -> Store {
        self.config.engine.store(self.config.chains[0].id, database)
    }

    /// Of the first chain.
    pub async fn dump(&self) -> Dump {
        let mut dump = Dump::new();
        for store in self.config.chains[0].stores(&self.config.engine) {
            dump.extend(snapshot(&store).await.1);
        }
        dump
    }

    /// Starts a node inside this process.
    pub async fn start(&self) -> Arc<Node> {
        self.start_probed(Probe::default()).await
    }

    pub async fn start_probed(&self, probe: Probe) -> Arc<Node> {
        Arc::new(Node::start(&self.config, probe).await.unwrap())
    }

    /// Runs a node until it is at the tip.
    pub async fn sync(&self) {
        let node = self.start().await;
        within("the tip", node.health().at_tip()).await.unwrap();
        node.stop().await;
    }
}

pub fn dev_section(chain: &DevChain) -> String {
    chain.require(RPC_USER, RPC_PASSWORD);
    chain_section(DevChain::CHAIN, chain.url().as_str())
}

/// A `[[chain]]` section with the login that the tests' coin nodes take.
pub fn chain_section(chain: ChainId, url: &str) -> String {
    let (coin, network) = (chain.coin, chain.network);
    format!(
        "[[chain]]\ncoin = \"{coin}\"\nnetwork = \"{network}\"\nrpc_url = \"{url}\"\n\
         rpc_user = \"{RPC_USER}\"\nrpc_password = \"{RPC_PASSWORD}\"\n"
    )
}

/// An outside hub that is never there.
pub const NO_HUB: &str = "[hub]\nurl = \"http://127.0.0.1:1\"\ndiscover = false\n";
pub const RPC_USER: &str = "tester";
pub const RPC_PASSWORD: &str = "not-for-logs";

impl Drop for Site {
    fn drop(&mut self) {
        let stores = self.config.places();
        // Not waited for: a failed test's node may still hold a lock on the database.
        let (done, finished) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap();
            stores
                .iter()
                .for_each(|store| drop(runtime.block_on(store.destroy())));
            done.send(()).ok();
        });
        finished
            .recv_timeout(std::time::Duration::from_secs(10))
            .ok();
    }
}
