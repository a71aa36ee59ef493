//! What the test targets and the benchmarks share.

pub mod data;
pub mod dump;
pub mod history;
pub mod http;
pub mod litecoind;
pub mod process;
pub mod site;
pub mod subscriber;
pub mod timing;

use std::time::Duration;

use xchaind::actors::Node;
use xchaind::actors::health::{ChainHealth, Halted};
use xchaind::chain::BlockRef;

/// Generous, so that a slow machine does not fail a test; a passing test never waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub async fn within<T>(what: &str, work: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(PATIENCE, work).await;
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Polls until `check` gives a value.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let polling = async {
        loop {
            if let Some(value) = check().await {
                return value;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    within(what, polling).await
}

/// Waits until `outcome` has one for the node's first chain.
pub async fn health<T>(node: &Node, what: &str, outcome: impl Fn(&ChainHealth) -> Option<T>) -> T {
    let waiting = node.health().until(|chains| outcome(&chains[0].1));
    let outcome = tokio::time::timeout(PATIENCE, waiting).await;
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {what}: {:#?}", node.health().chains()))
}

/// Waits until every store of the node's first chain stands at `tip`. A halt fails the test.
pub async fn reaches(node: &Node, tip: BlockRef) {
    health(node, &format!("block {}", tip.height), |chain| {
        let is_there = |database| chain.store(database).tip == Some(tip);
        (chain.halt().is_some() || chain.databases().iter().copied().all(is_there)).then_some(())
    })
    .await;
    if let Some(halted) = Halted::first_of(&node.health().chains()[..1]) {
        panic!("{halted}");
    }
}

/// Makes a test of `async fn name(Backend)` for SQLite, and one for MariaDB where there is one.
#[macro_export]
macro_rules! on_each_engine {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::support::site::Backend;

            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$name(Backend::Sqlite).await;
            }

            #[cfg(feature = "conformance")]
            #[tokio::test(flavor = "multi_thread")]
            async fn mariadb() {
                super::$name(Backend::MariaDb).await;
            }
        }
    )+};
}
