//! The whole node, against the built-in chain. With the `conformance` feature, on MariaDB too.

#[path = "../support/mod.rs"]
pub mod support;

mod admin;
mod commands;
mod commitment;
mod crashes;
mod faults;
mod oracle;
mod property;
mod schema;
mod signals;
mod simulate;
mod storage;
mod subscribe;
mod sync;

use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::cli::traffic::Miner;

use self::support::dump::assert_same;
use self::support::site::{Backend, Site};

/// An action of the protocol whose rules this node does not have.
const UNIMPLEMENTED: &str = "EXECUTE|0|1|x";

/// A chain with some history, and a site that has yet to sync it.
async fn setting(backend: Backend) -> (DevChain, Miner, Site) {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 1);
    miner.mine(8, 4);
    let site = Site::following(backend, &chain);
    (chain, miner, site)
}

fn action(account: u32, text: &str) -> DevTransaction {
    DevTransaction::action(account, text)
}

/// The site of a node that only ever saw the chain as it is now.
async fn fresh_sync(chain: &DevChain) -> Site {
    let site = Site::following(Backend::Sqlite, chain);
    site.sync().await;
    site
}

async fn assert_as_fresh(site: &Site, chain: &DevChain, context: &str) {
    assert_same(
        &site.dump().await,
        &fresh_sync(chain).await.dump().await,
        context,
    );
}
