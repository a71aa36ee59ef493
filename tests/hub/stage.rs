//! A hub, chains with old block times, and a line between them that can be cut.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_tungstenite::connect_async;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use xchaind::actors::Node;
use xchaind::actors::health::{Role, State};
use xchaind::api::Servers;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::chain::{BlockRef, ChainId, ChainParams, Coin, Network};
use xchaind::protocol::signing::{PairPrice, Round, Signature, Signer, SigningRules};
use xchaind::storage::registry::{Row, Value};
use xchaind::storage::{Database, Place};

pub use crate::support::dump::{assert_same, snapshot};
use crate::support::http::{Reply, send_with};
pub use crate::support::site::{Backend, Site};
use crate::support::site::{RPC_PASSWORD, RPC_USER, chain_section};
use crate::support::subscriber::Subscriber;
pub use crate::support::{eventually, within};

pub const KEY: &str = "the-hubs-key";
/// Long ago, so that any hub's watermark is past it.
pub const T0: u64 = 1_700_000_000;
pub const DAY: u64 = 86_400;

pub fn signer(number: u8) -> Signer {
    Signer::from_seed([number; 32])
}

/// Signers 1 to 3, with equal stakes.
pub fn price_validators() -> String {
    let entry = |it| {
        format!(
            "{{ pubkey = {:?}, source = \"s{it}\", weight = \"1000\" }}",
            signer(it).pubkey()
        )
    };
    format!("price_validators = [{}]\n", [1, 2, 3].map(entry).join(", "))
}

/// At 50 dollars a coin, a name costs 0.01 of it.
pub fn round(number: u64, time: u64, coin_price: &str) -> (Round, Vec<Signature>) {
    let prices = [
        ("LTC/USD", coin_price),
        ("DOGE/USD", coin_price),
        ("BTC/USD", coin_price),
        ("XCHAIN/USD", "0.5"),
    ];
    let round = Round {
        round: number,
        timestamp: time,
        btc_block_height: 1,
        pairs: (prices.map(|(pair, price)| PairPrice {
            pair: pair.into(),
            price: price.into(),
        }))
        .into(),
    };
    let text = round.text(SigningRules::at(Network::Regtest, 1));
    (round, [1, 2, 3].map(|it| signer(it).sign(&text)).into())
}

/// As DOGE would push it, with the round's number as its action.
pub fn round_push(number: u64, time: u64, coin_price: &str, generation: u64) -> Json {
    let (round, sigs) = round(number, time, coin_price);
    let mut push = json!(round);
    let rest = json!({ "source_chain": "DOGE", "sigs": sigs, "block_index": 1, "action_index": number, "push_generation": generation });
    push.as_object_mut()
        .unwrap()
        .extend(rest.as_object().unwrap().clone());
    push
}

pub struct Hub {
    pub node: Arc<Node>,
    pub servers: Servers,
    pub site: Site,
}

impl Hub {
    pub async fn start(backend: Backend) -> Self {
        Self::with(backend, &price_validators()).await
    }

    /// `more` continues the `[hub]` section.
    pub async fn with(backend: Backend, more: &str) -> Self {
        let site = Site::new(
            backend,
            &format!("[hub]\nlisten = \"127.0.0.1:0\"\napi_key = {KEY:?}\n{more}"),
        );
        let node = site.start().await;
        let servers = Servers::start(&site.config, node.clone()).await.unwrap();
        within("the hub", node.health().at_tip()).await.unwrap();
        Self {
            node,
            servers,
            site,
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.servers.hub.unwrap()
    }

    pub fn request(&self, method: &str, path: &str, key: &str, body: &str) -> Reply {
        let address = format!("{}{path}", self.address());
        tokio::task::block_in_place(|| {
            send_with(method, &address, &[("x-api-key", key)], body).unwrap()
        })
    }

    pub fn call(&self, method: &str, params: &Json) -> Json {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.request("POST", "/", KEY, &body.to_string()).json()["result"].take()
    }

    pub fn publish(&self, number: u64, time: u64, coin_price: &str, generation: u64) {
        let result = self.call(
            "pushpriceround",
            &round_push(number, time, coin_price, generation),
        );
        assert_eq!(result, json!({ "accepted": true }));
    }

    pub fn retract(&self, from: u64, generation: u64) {
        let params = json!({ "source_chain": "DOGE", "from_action_index": from, "retraction_generation": generation });
        assert!(self.call("pushpricereorg", &params)["retracted"].is_object());
    }

    /// With the `ready` frame.
    pub async fn subscribe(&self) -> (Subscriber, Json) {
        let mut request = format!("ws://{}/hub-db/subscribe", self.address())
            .into_client_request()
            .unwrap();
        request
            .headers_mut()
            .insert("authorization", format!("Bearer {KEY}").parse().unwrap());
        let mut subscriber = Subscriber(connect_async(request).await.unwrap().0);
        let ready = subscriber.next().await;
        (subscriber, ready)
    }
}

pub fn mirror_section(address: SocketAddr) -> String {
    format!(
        "[hub]\nurl = \"http://{address}\"\napi_key = {KEY:?}\nnetwork = \"regtest\"\ndiscover = false\n"
    )
}

pub async fn next_row_frame(subscriber: &mut Subscriber) -> Json {
    loop {
        let frame = subscriber.next().await;
        if frame["type"] != "watermark" {
            return frame;
        }
    }
}

#[derive(Clone)]
pub struct Coins {
    pub id: ChainId,
    pub chain: DevChain,
}

impl Coins {
    pub async fn start(coin: Coin) -> Self {
        let chain = DevChain::start_as(coin).await.unwrap();
        chain.require(RPC_USER, RPC_PASSWORD);
        Self {
            id: ChainId::new(coin, Network::Regtest),
            chain,
        }
    }

    pub fn section(&self) -> String {
        chain_section(self.id, self.chain.url().as_str())
    }

    pub fn mine(&self, time: u64, actions: &[&str]) -> BlockRef {
        let transactions = actions.iter().map(|it| DevTransaction::action(1, *it));
        self.chain.mine_at(time, &Vec::from_iter(transactions))
    }

    /// An ISSUE with 0.01 of the coin for its fee.
    pub fn buy_name(&self, time: u64, name: &str) -> BlockRef {
        let issue = DevTransaction::action(1, format!("ISSUE|0|{name}|1000||0||1000"));
        let fees = ChainParams::of(self.id).fee_address.clone();
        self.chain.mine_at(time, &[issue.paying(fees, 1_000_000)])
    }

    pub fn ledger(&self, site: &Site) -> Place {
        site.config.engine.store(self.id, Database::Indexer).place
    }

    /// Those of the chain's ISSUEs, but for the gas token's.
    pub async fn verdicts(&self, site: &Site) -> Vec<String> {
        let sql = "SELECT s.status FROM issues i JOIN index_statuses s ON s.id = i.status_id \
                   JOIN index_tickers t ON t.id = i.tick_id WHERE t.tick <> 'XCHAIN' ORDER BY action_index";
        texts(&self.ledger(site), sql).await
    }

    /// Waits until the ledger has the coin node's tip, and the whole node is at rest.
    pub async fn settled(&self, node: &Node) {
        let tip = Some(self.chain.tip());
        let is_there = |chains: &[(ChainId, xchaind::actors::health::ChainHealth)]| {
            (chains
                .iter()
                .any(|(id, it)| *id == self.id && (it.ledger.tip == tip || it.halt().is_some())))
            .then_some(())
        };
        let settling = async {
            node.health().until(is_there).await;
            node.health().at_tip().await.unwrap();
        };
        let outcome = tokio::time::timeout(crate::support::PATIENCE, settling).await;
        outcome.unwrap_or_else(|_| {
            panic!("{} did not settle: {:#?}", self.id, node.health().chains())
        });
    }

    /// Waits until an actor waits for a reason that has these words, and returns the ledger's height.
    pub async fn waits(&self, node: &Node, role: Role, words: &str) -> Option<u64> {
        let waiting = node.health().until(|chains| {
            let (_, chain) = chains.iter().find(|(id, _)| *id == self.id)?;
            let is_waiting =
                matches!(&chain.actors.get(&role)?.state, State::Waiting(it) if it.contains(words));
            is_waiting.then(|| chain.ledger.tip.map(|it| it.height))
        });
        within(words, waiting).await
    }
}

pub async fn rows(place: &Place, sql: &str) -> Vec<Row> {
    place.connect().await.unwrap().fetch(sql, []).await.unwrap()
}

/// Each row with its cells joined by spaces.
pub async fn texts(place: &Place, sql: &str) -> Vec<String> {
    let show = |cell: Value| match cell {
        Value::Text(text) => text,
        Value::Int(number) => number.to_string(),
        _ => "-".into(),
    };
    let join = |row: Row| Vec::from_iter(row.into_iter().map(show)).join(" ");
    rows(place, sql).await.into_iter().map(join).collect()
}

pub const ROUNDS: &str = "SELECT round_number, price FROM price_snapshots WHERE coin_pair = 'LTC/USD' ORDER BY round_number";
pub const FEEDS: &str = "SELECT tick, value FROM oracle_prices ORDER BY source_chain, action_index";

/// Waits until a query on the site's Hub DB gives these rows.
pub async fn holds(site: &Site, sql: &str, expected: &[&str]) {
    let place = site.config.engine.hub();
    eventually(&format!("{expected:?}"), async || {
        (texts(&place, sql).await == expected).then_some(())
    })
    .await;
}

/// A TCP proxy that delays what passes. With no delay set, it is down.
pub struct Line {
    pub address: SocketAddr,
    delay: watch::Sender<Option<Duration>>,
    _task: JoinSet<()>,
}

impl Line {
    pub async fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, mut task) = (listener.local_addr().unwrap(), JoinSet::new());
        let (delay, setting) = watch::channel(Some(Duration::ZERO));
        task.spawn(async move {
            let mut relays = JoinSet::new();
            while let Ok((near, _)) = listener.accept().await {
                let mut setting = setting.clone();
                let Some(delay) = *setting.borrow_and_update() else {
                    continue;
                };
                let Ok(far) = TcpStream::connect(target).await else {
                    continue;
                };
                let ((near_in, near_out), (far_in, far_out)) =
                    (near.into_split(), far.into_split());
                relays.spawn(async move {
                    tokio::select! {
                        _ = relay(near_in, far_out, Duration::ZERO) => {}
                        _ = relay(far_in, near_out, delay) => {}
                        _ = setting.changed() => {}
                    }
                });
            }
        });
        Self {
            address,
            delay,
            _task: task,
        }
    }

    /// Cuts every connection too.
    pub fn set(&self, delay_ms: Option<u64>) {
        self.delay.send_replace(delay_ms.map(Duration::from_millis));
    }
}

async fn relay(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) -> Option<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = from.read(&mut buffer).await.ok().filter(|it| *it > 0)?;
        tokio::time::sleep(delay).await;
        to.write_all(&buffer[..count]).await.ok()?;
    }
}
