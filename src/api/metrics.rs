//! The health table in Prometheus's format.

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

use crate::actors::Node;
use crate::actors::health::State;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge>;
type Counters = Family<Labels, Counter>;

pub fn render(node: &Node) -> String {
    let mut registry = Registry::with_prefix("xchaind");
    let r = &mut registry;
    let ready: Gauges = add(r, "ready", "Whether the chain is at its tip");
    let lag: Gauges = add(
        r,
        "lag_blocks",
        "Blocks between the slowest store and the coin node's best header",
    );
    let coin_height: Gauges = add(r, "coin_node_height", "The coin node's best block");
    let height: Gauges = add(r, "height", "The last block that a store committed");
    let committed: Counters = add(r, "blocks_committed", "Blocks committed since the start");
    let reorgs: Counters = add(r, "reorgs", "Reorgs unwound since the start");
    let unwound: Counters = add(r, "blocks_unwound", "Blocks that those reorgs removed");
    let subscribers: Gauges = add(r, "subscribers", "Open WebSocket subscriptions");
    let state: Gauges = add(r, "actor_state", "1 for the state that an actor is in");
    let restarts: Counters = add(r, "actor_restarts", "Times that an actor was restarted");

    for (id, health) in node.health().chains() {
        let labels = |more: &[_]| labelled([id.coin.tick(), id.network.name()], more);
        set(&lag, labels(&[]), health.lag());
        set(
            &coin_height,
            labels(&[]),
            health.coin_node.map(|tip| tip.best.height),
        );
        for database in health.databases() {
            let (store, labels) = (
                health.store(*database),
                labels(&[("database", database.name())]),
            );
            committed
                .get_or_create(&labels)
                .inc_by(store.blocks_committed);
            reorgs.get_or_create(&labels).inc_by(store.reorgs);
            unwound.get_or_create(&labels).inc_by(store.blocks_unwound);
            let listening = node
                .chain(id)
                .map(|chain| chain.feed(*database).audience().len() as u64);
            set(&subscribers, labels.clone(), listening);
            set(&height, labels, store.tip.map(|tip| tip.height));
        }
    }
    for tree in node.health().trees() {
        let [chain, network] = tree.name.parts();
        let labels = |more: &[_]| labelled([chain, network], more);
        set(&ready, labels(&[]), Some(tree.not_ready.is_none().into()));
        for (role, actor) in &tree.actors {
            restarts
                .get_or_create(&labels(&[("actor", role.name())]))
                .inc_by(actor.restarts);
            for name in State::NAMES {
                let labels = labels(&[("actor", role.name()), ("state", name)]);
                set(&state, labels, Some((actor.state.name() == name).into()));
            }
        }
    }
    let mut text = String::new();
    encode(&mut text, &registry).expect("writing to a string cannot fail");
    text
}

fn labelled([chain, network]: [&str; 2], more: &[(&'static str, &str)]) -> Labels {
    let all = [&[("chain", chain), ("network", network)], more].concat();
    Vec::from_iter(all.into_iter().map(|(name, value)| (name, value.into())))
}

fn add<M: Metric + Default + Clone>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn set(gauges: &Gauges, labels: Labels, value: Option<u64>) {
    if let Some(value) = value {
        gauges.get_or_create(&labels).set(value as i64);
    }
}
