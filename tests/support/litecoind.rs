//! A real Litecoin regtest node with no peers, in a temporary directory.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;
use xchaind::chain::{BlockRef, ChainId, Coin, Network};

use super::{eventually, http};

/// Killed when dropped.
pub struct Litecoind {
    child: Child,
    port: u16,
    directory: TempDir,
}

impl Litecoind {
    pub const CHAIN: ChainId = ChainId::new(Coin::Ltc, Network::Regtest);

    pub async fn start() -> Self {
        Self::start_with("-txindex=1").await
    }

    pub async fn start_with(option: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let directory = tempfile::tempdir().unwrap();
        let node = Self {
            child: spawn(&directory, port, option),
            port,
            directory,
        };
        node.await_answer().await;
        node
    }

    pub async fn stop(&mut self) {
        self.call("stop", json!([]));
        eventually("litecoind to stop", async || self.child.try_wait().unwrap()).await;
    }

    /// It comes back with a new cookie.
    pub async fn start_again(&mut self) {
        self.child = spawn(&self.directory, self.port, "-txindex=1");
        self.await_answer().await;
    }

    pub fn section(&self) -> String {
        let (port, cookie) = (self.port, self.cookie());
        format!(
            "[[chain]]\ncoin = \"LTC\"\nnetwork = \"regtest\"\n\
             rpc_url = \"http://127.0.0.1:{port}\"\nrpc_cookie_file = {cookie:?}\n"
        )
    }

    /// Submits one block in hex from each line, and gives the new tip.
    pub fn load(&self, blocks: &str) -> BlockRef {
        for block in blocks.lines() {
            let verdict = self.call("submitblock", json!([block]));
            assert!(verdict.is_null() || verdict == "inconclusive", "{verdict}");
        }
        self.call("syncwithvalidationinterfacequeue", json!([]));
        let info = self.call("getblockchaininfo", json!([]));
        BlockRef {
            height: info["blocks"].as_u64().unwrap(),
            hash: info["bestblockhash"].as_str().unwrap().parse().unwrap(),
        }
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        self.try_call(method, params)
            .unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    fn try_call(&self, method: &str, params: Value) -> anyhow::Result<Value> {
        let login = format!(
            "Basic {}",
            BASE64_STANDARD.encode(std::fs::read(self.cookie())?)
        );
        let request = json!({ "id": 1, "method": method, "params": params }).to_string();
        let reply = http::send(
            "POST",
            &format!("127.0.0.1:{}", self.port),
            &login,
            &request,
        )?;
        anyhow::ensure!(reply.status == 200, "{reply:?}");
        Ok(reply.json()["result"].take())
    }

    async fn await_answer(&self) {
        eventually("litecoind to answer", async || {
            self.try_call("getblockcount", json!([])).ok()
        })
        .await;
    }

    fn cookie(&self) -> PathBuf {
        self.directory.path().join("regtest/.cookie")
    }
}

fn spawn(directory: &TempDir, port: u16, option: &str) -> Child {
    Command::new("litecoind")
        .args([
            "-regtest",
            "-connect=0",
            "-dnsseed=0",
            "-listen=0",
            "-disablewallet",
            option,
        ])
        .arg(format!("-datadir={}", directory.path().display()))
        .arg(format!("-rpcport={port}"))
        .stdout(Stdio::null())
        .spawn()
        .expect("litecoind must be installed; .ci/run does that")
}

impl Drop for Litecoind {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
