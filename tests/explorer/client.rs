//! A wallet's side of the read API.

use std::net::SocketAddr;

use futures_util::SinkExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tokio_tungstenite::connect_async;
use xchaind::chain::dev::{DevChain, DevTransaction};

use crate::server::Server;
use crate::support::reaches;
use crate::support::site::Backend;
use crate::support::subscriber::Subscriber;

pub struct Client(pub Subscriber);

impl Client {
    pub async fn open(api: SocketAddr) -> Self {
        let url = format!("ws://{api}/RBTC/api/websocket");
        Self(Subscriber(connect_async(url).await.unwrap().0))
    }

    /// Past the greeting and the confirmations.
    pub async fn subscribed(server: &Server, channels: &[&str], params: Value) -> Self {
        let mut client = Self::open(server.servers.api).await;
        assert_eq!(client.next().await["type"], "WELCOME");
        let request = json!({ "action": "subscribe", "channels": channels, "params": params });
        client.say(&request).await;
        for _ in channels {
            assert_eq!(client.next().await["type"], "SUBSCRIBED");
        }
        client
    }

    pub async fn say(&mut self, message: &Value) {
        self.0.0.send(message.to_string().into()).await.unwrap();
    }

    pub async fn next(&mut self) -> Value {
        self.0.next().await
    }

    /// The frames up to and with the first that fits.
    pub async fn until(&mut self, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut frames = vec![self.next().await];
        while !is_last(&frames[frames.len() - 1]) {
            frames.push(self.next().await);
        }
        frames
    }

    pub async fn until_kind(&mut self, kind: &str) -> Vec<Value> {
        self.until(|frame| frame["type"] == kind).await
    }

    /// For a client of `network`, whose event is the last of a block's history.
    pub async fn through_block(&mut self, height: u64) -> Vec<Value> {
        let height = height.to_string();
        (self.until(|frame| frame["data"]["block_height"] == height)).await
    }

    /// What was sent before the answer to a ping.
    pub async fn pending(&mut self) -> Vec<Value> {
        self.say(&json!({ "action": "ping" })).await;
        let mut frames = self.until_kind("pong").await;
        frames.pop();
        frames
    }
}

pub fn kinds(frames: &[Value]) -> Vec<&str> {
    (frames.iter().map(|it| it["type"].as_str().unwrap())).collect()
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

impl Server {
    /// A reply of `/RBTC/api/`, without its `runtime`.
    #[track_caller]
    pub fn api(&self, path: &str) -> Value {
        let mut reply = self.json(&format!("/RBTC/api/{path}"));
        assert!(reply.as_object_mut().unwrap().remove("runtime").is_some());
        reply
    }

    /// Every row of a list, by cursors.
    pub fn all(&self, path: &str) -> Vec<Value> {
        let (mut rows, mut cursor) = (Vec::new(), json!(""));
        let path = format!("{path}{}", if path.contains('?') { '&' } else { '?' });
        while let Some(after) = cursor.as_str() {
            let page = self.api(&format!("{path}cursor={after}"));
            rows.extend(page["data"].as_array().unwrap().clone());
            cursor = page["next_cursor"].clone();
        }
        rows
    }
}

/// A node on a chain where account 0 has XCHAIN for fees, and all of GOLD and SILVER.
pub struct Stage {
    pub chain: DevChain,
    pub server: Server,
}

impl Stage {
    pub async fn new(backend: Backend) -> Self {
        let chain = DevChain::start().await.unwrap();
        let server = Server::of(backend, &chain).await;
        let stage = Self { chain, server };
        stage
            .mine(&[
                (0, "ISSUE|0|XCHAIN|21000000||8"),
                (0, "MINT|0|XCHAIN|1000"),
                (0, "ISSUE|0|GOLD|1000000||2|Shiny|1000"),
                (0, "ISSUE|0|SILVER|1000000||2|Dull|1000"),
            ])
            .await;
        stage
    }

    /// `@N` in an action stands for account N's address. Returns the height.
    pub async fn mine(&self, actions: &[(u32, &str)]) -> u64 {
        self.reorg(0, &[actions]).await
    }

    pub async fn reorg(&self, depth: u64, blocks: &[&[(u32, &str)]]) -> u64 {
        let block = |actions: &&[(u32, &str)]| actions.iter().map(transaction).collect();
        let tip = (self.chain).reorg(depth, &Vec::from_iter(blocks.iter().map(block)));
        reaches(&self.server.node, tip).await;
        tip.height
    }
}

pub fn transaction((account, action): &(u32, &str)) -> DevTransaction {
    let spell = |text: String, it| text.replace(&format!("@{it}"), &DevChain::address(it));
    DevTransaction::action(*account, (0..10).fold((*action).to_owned(), spell))
}
