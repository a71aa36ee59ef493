//! The health table in Prometheus's format.

use std::collections::BTreeMap;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

use super::Admin;
use super::overview::tip_age_seconds;
use crate::actors::health::{ChainHealth, State, StoreHealth, TreeHealth};
use crate::chain::ChainId;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

/// Registers each family at its first mention.
struct Metrics {
    registry: Registry,
    gauges: BTreeMap<&'static str, Family<Labels, Gauge>>,
    counters: BTreeMap<&'static str, Family<Labels, Counter>>,
}

/// The metrics of one set of labels.
struct Series<'a>(&'a mut Metrics, Labels);

pub fn render(admin: &Admin) -> String {
    let mut metrics = Metrics {
        registry: Registry::with_prefix("xchaind"),
        gauges: BTreeMap::new(),
        counters: BTreeMap::new(),
    };
    let mut node = Series(&mut metrics, Vec::new());
    let started = admin.started.as_second().unsigned_abs();
    (node.with([("version", env!("CARGO_PKG_VERSION"))])).gauge(
        "start_time_seconds",
        "When the node started",
        started,
    );
    for (id, health) in admin.node.health().chains() {
        let labels = [("chain", id.coin.tick()), ("network", id.network.name())];
        of_chain(node.with(labels), admin, id, &health);
    }
    for tree in admin.node.health().trees() {
        let [chain, network] = tree.name.parts();
        of_tree(node.with([("chain", chain), ("network", network)]), &tree);
    }
    let mut text = String::new();
    encode(&mut text, &metrics.registry).expect("writing to a string cannot fail");
    text
}

#[rustfmt::skip]
fn of_chain(mut chain: Series, admin: &Admin, id: ChainId, health: &ChainHealth) {
    let coin_node = health.coin_node;
    chain.gauge("lag_blocks", "Blocks between the slowest store and the best header", health.lag());
    chain.gauge("coin_node_height", "The coin node's best block", coin_node.map(|it| it.best.height));
    chain.gauge("coin_node_headers", "The coin node's best header", coin_node.map(|it| it.headers));
    chain.gauge("tip_age_seconds", "The age of the coin node's best block", tip_age_seconds(health));
    chain.gauge("actions", "The ledger's last action index", admin.throughput.actions(id));
    chain.gauge("mempool_transactions", "Transactions in the coin node's mempool", health.mempool_transactions.map(|it| it as u64));
    let sockets = admin.explorer.sockets().find(|(chain, _)| *chain == id);
    chain.gauge("api_sockets", "Open WebSockets of the read API", sockets.map(|(_, open)| open as u64));
    if let Some(store) = &health.utxo {
        of_store(&mut chain.with([("database", "utxo")]), store);
    }
    for database in health.databases() {
        let (mut series, store) = (chain.with([("database", database.name())]), health.store(*database));
        of_store(&mut series, store);
        let audience = admin.node.chain(id).map(|it| it.feed(*database).audience().len() as u64);
        let sources = health.is_follower.then_some(store.standing.sources_active as u64);
        series.gauge("subscribers", "Open subscriptions of the sync protocol", audience);
        series.gauge("sources_active", "A follower's usable sources", sources);
    }
}

#[rustfmt::skip]
fn of_store(series: &mut Series, store: &StoreHealth) {
    series.gauge("height", "The last block that a store committed", store.tip.map(|it| it.height));
    series.counter("blocks_committed", "Blocks committed since the start", store.blocks_committed);
    series.counter("reorgs", "Reorgs unwound since the start", store.reorgs);
    series.counter("blocks_unwound", "Blocks that those reorgs removed", store.blocks_unwound);
}

#[rustfmt::skip]
fn of_tree(mut chain: Series, tree: &TreeHealth) {
    chain.gauge("ready", "Whether the chain is at its tip", u64::from(tree.not_ready.is_none()));
    for (role, actor) in &tree.actors {
        let mut series = chain.with([("actor", role.name())]);
        series.gauge("actor_height", "The block that an actor has reached", actor.height);
        series.counter("actor_restarts", "Times that an actor was restarted", actor.restarts);
        series.counter("actor_faults", "Times that an actor began to wait, or halted", actor.faults);
        for name in State::NAMES {
            let is_in = u64::from(actor.state.name() == name);
            series.with([("state", name)]).gauge("actor_state", "1 for the state that an actor is in", is_in);
        }
    }
}

impl Series<'_> {
    fn with<const N: usize>(&mut self, more: [(&'static str, &str); N]) -> Series<'_> {
        let more = more.map(|(name, value)| (name, value.to_owned()));
        Series(self.0, [&self.1[..], &more].concat())
    }

    fn gauge(&mut self, name: &'static str, help: &str, value: impl Into<Option<u64>>) {
        let (registry, gauges) = (&mut self.0.registry, &mut self.0.gauges);
        let family = (gauges.entry(name)).or_insert_with(|| register(registry, name, help));
        if let Some(value) = value.into() {
            family.get_or_create(&self.1).set(value as i64);
        }
    }

    fn counter(&mut self, name: &'static str, help: &str, value: u64) {
        let (registry, counters) = (&mut self.0.registry, &mut self.0.counters);
        let family = (counters.entry(name)).or_insert_with(|| register(registry, name, help));
        family.get_or_create(&self.1).inc_by(value);
    }
}

fn register<M: Metric + Default + Clone>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}
