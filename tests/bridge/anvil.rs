//! Two anvil chains with Across's own contracts, at their real addresses.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use alloy_primitives::{Address, B256, Bytes, U256, address};
use alloy_sol_types::{SolCall, SolValue, sol};
use serde_json::{Value, json};
use xchaind::bridge::transaction::hex;
use xchaind::cli::bridge_traffic::{ether_price, shipped};

use crate::desk::{BOB, brief};
use crate::stage::{Stage, change, evm_section};
use crate::support::site::Backend;
use crate::support::{data, eventually, http};
use crate::wormhole::Message;

/// Anvil's first account, which it signs for.
const USER: Address = address!("f39fd6e51aad88f6f4ce6ab8827279cfffb92266");
const SENT: u64 = 1_000_000_000_000_000;
const PAID: u64 = 990_000_000_000_000;

sol! {
    function initialize(uint32 firstDepositId, address withdrawalRecipient);
    function approve(address spender, uint256 amount);
    function deposit(
        bytes32 depositor, bytes32 recipient, bytes32 inputToken, bytes32 outputToken,
        uint256 inputAmount, uint256 outputAmount, uint256 destinationChainId,
        bytes32 exclusiveRelayer, uint32 quoteTimestamp, uint32 fillDeadline,
        uint32 exclusivityParameter, bytes message
    );
    struct RelayData {
        bytes32 depositor; bytes32 recipient; bytes32 exclusiveRelayer; bytes32 inputToken;
        bytes32 outputToken; uint256 inputAmount; uint256 outputAmount; uint256 originChainId;
        uint256 depositId; uint32 fillDeadline; uint32 exclusivityDeadline; bytes message;
    }
    function fillRelay(RelayData relay, uint256 repaymentChainId, bytes32 repaymentAddress);
}

/// Where `.ci/run` puts the npm packages.
fn packages() -> PathBuf {
    let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/evm");
    std::env::var_os("XCHAIND_TEST_EVM").map_or_else(usual, PathBuf::from)
}

fn bytecode(contract: &str) -> Vec<u8> {
    let file = format!("across/dist/evm/artifacts/{contract}.sol/{contract}.json");
    let artifact: Value = serde_json::from_str(&data::read(&packages().join(file))).unwrap();
    artifact["bytecode"]
        .as_str()
        .unwrap()
        .parse::<Bytes>()
        .unwrap()
        .into()
}

/// Killed when dropped.
struct Anvil {
    child: Child,
    address: String,
    pool: Address,
    weth: Address,
    /// When it started.
    time: u32,
}

impl Anvil {
    async fn start(chain: &str, id: u64, time: u32) -> Self {
        let scope = std::fs::read_dir(packages().join("node_modules/@foundry-rs"));
        let mut binaries = scope
            .expect("anvil must be installed; .ci/run does that")
            .map(|it| it.unwrap().path().join("bin/anvil"));
        let mut child = Command::new(binaries.find(|it| it.exists()).unwrap())
            .args([
                "--port",
                "0",
                "--accounts",
                "1",
                "--chain-id",
                &id.to_string(),
                "--timestamp",
                &time.to_string(),
            ])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (lines, (found, address)) = (
            BufReader::new(child.stdout.take().unwrap()).lines(),
            std::sync::mpsc::channel(),
        );
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                line.strip_prefix("Listening on ")
                    .map(|it| found.send(it.to_owned()));
            }
        });
        let pool = shipped(chain).across.as_ref().unwrap().spoke_pool;
        let mut anvil = Self {
            child,
            address: String::new(),
            pool,
            weth: Address::ZERO,
            time,
        };
        anvil.address = eventually("anvil to listen", async || address.try_recv().ok()).await;
        anvil.weth = anvil.deploy(bytecode("WETH9")).await;
        let settings = (anvil.weth, 3_600_u32, 21_600_u32, Address::ZERO).abi_encode();
        let original = anvil
            .deploy([bytecode("Ethereum_SpokePool"), settings].concat())
            .await;
        anvil.call(
            "anvil_setCode",
            json!([pool, anvil.call("eth_getCode", json!([original, "latest"]))]),
        );
        anvil
            .send(
                pool,
                0,
                initializeCall {
                    firstDepositId: 0,
                    withdrawalRecipient: USER,
                }
                .abi_encode(),
            )
            .await;
        anvil.send(anvil.weth, 100 * SENT, Vec::new()).await;
        anvil
            .send(
                anvil.weth,
                0,
                approveCall {
                    spender: pool,
                    amount: U256::MAX,
                }
                .abi_encode(),
            )
            .await;
        anvil
    }

    fn call(&self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let send = || {
            http::send_with(
                "POST",
                &self.address,
                &[("Content-Type", "application/json")],
                &request.to_string(),
            )
        };
        let mut reply = tokio::task::block_in_place(send).unwrap().json();
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    async fn transact(&self, to: Option<Address>, wei: u64, input: Vec<u8>) -> Value {
        let terms = json!({ "from": USER, "to": to, "value": U256::from(wei), "data": hex(input), "gas": "0x989680" });
        let hash = self.call("eth_sendTransaction", json!([terms]));
        let mined = async || {
            Some(self.call("eth_getTransactionReceipt", json!([hash]))).filter(|it| !it.is_null())
        };
        let receipt = eventually("a receipt", mined).await;
        assert_eq!(receipt["status"], "0x1", "{receipt}");
        receipt
    }

    async fn deploy(&self, code: Vec<u8>) -> Address {
        serde_json::from_value(self.transact(None, 0, code).await["contractAddress"].take())
            .unwrap()
    }

    async fn send(&self, to: Address, wei: u64, input: Vec<u8>) -> String {
        self.transact(Some(to), wei, input).await["transactionHash"]
            .as_str()
            .unwrap()
            .into()
    }

    fn section(&self, chain: &str) -> String {
        evm_section(chain, format!("http://{}", self.address), "")
    }
}

impl Drop for Anvil {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

struct Route {
    ethereum: Anvil,
    base: Anvil,
}

impl Route {
    async fn start() -> Self {
        let time = crate::desk::NOW as u32;
        let (ethereum, base) = tokio::join!(
            Anvil::start("ethereum", 1, time),
            Anvil::start("base", 8453, time)
        );
        Self { ethereum, base }
    }

    async fn follow(&self, backend: Backend) -> Stage {
        Stage::start(
            backend,
            &(self.ethereum.section("ethereum") + &self.base.section("base")),
        )
        .await
    }

    /// The contract numbers them from 0.
    async fn deposit(&self) -> String {
        let it = self.relay(0);
        let call = depositCall {
            depositor: it.depositor,
            recipient: it.recipient,
            inputToken: it.inputToken,
            outputToken: it.outputToken,
            inputAmount: it.inputAmount,
            outputAmount: it.outputAmount,
            destinationChainId: U256::from(8453),
            exclusiveRelayer: it.exclusiveRelayer,
            quoteTimestamp: self.ethereum.time,
            fillDeadline: it.fillDeadline,
            exclusivityParameter: 0,
            message: it.message,
        };
        self.ethereum
            .send(self.ethereum.pool, SENT, call.abi_encode())
            .await
    }

    async fn fill(&self, id: u64) -> String {
        let call = fillRelayCall {
            relay: self.relay(id),
            repaymentChainId: U256::from(1),
            repaymentAddress: USER.into_word(),
        };
        self.base.send(self.base.pool, 0, call.abi_encode()).await
    }

    fn relay(&self, id: u64) -> RelayData {
        RelayData {
            depositor: USER.into_word(),
            recipient: BOB.into_word(),
            exclusiveRelayer: B256::ZERO,
            inputToken: self.ethereum.weth.into_word(),
            outputToken: self.base.weth.into_word(),
            inputAmount: U256::from(SENT),
            outputAmount: U256::from(PAID),
            originChainId: U256::from(1),
            depositId: U256::from(id),
            fillDeadline: self.ethereum.time + 7_200,
            exclusivityDeadline: 0,
            message: b"for a contract".into(),
        }
    }
}

const PAIR: &str = "key status source_tx destination_tx source_amount destination_amount";

fn pair(id: u64, deposit: &str, fill: &str) -> String {
    format!("1:{id} completed {deposit} {fill} {SENT} {PAID}")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deposit_and_its_fill_complete_in_either_order_and_a_reorg_withdraws_them() {
    let route = Route::start().await;
    let stage = route.follow(Backend::Sqlite).await;
    let mut subscriber = stage.subscribe("").await;
    let deposit = route.deposit().await;
    assert_eq!(change(&mut subscriber).await, "detected pending");
    let first = pair(0, &deposit, &route.fill(0).await);
    assert_eq!(change(&mut subscriber).await, "completed completed");

    let fill = route.fill(1).await;
    assert_eq!(change(&mut subscriber).await, "detected pending");
    let deposit = route.deposit().await;
    assert_eq!(change(&mut subscriber).await, "completed completed");
    stage
        .shows(PAIR, &[&first, &pair(1, &deposit, &fill)])
        .await;

    route.ethereum.call("anvil_reorg", json!([1, []]));
    assert_eq!(change(&mut subscriber).await, "withdrawn completed");
    // The fill still stands, alone.
    assert_eq!(change(&mut subscriber).await, "detected pending");
    assert!(stage.transfers(&format!("tx={deposit}")).is_empty());
    route.base.call("anvil_reorg", json!([1, []]));
    assert_eq!(change(&mut subscriber).await, "withdrawn pending");
    stage.shows(PAIR, &[&first]).await;
    route.base.call("anvil_reorg", json!([2, []]));
    assert_eq!(change(&mut subscriber).await, "reopened pending");
}

#[tokio::test(flavor = "multi_thread")]
async fn killing_the_correlators_loses_and_repeats_nothing() {
    let route = Route::start().await;
    // From before the node's start, so that it must be searched for.
    let early = route.deposit().await;
    route.ethereum.call("anvil_mine", json!([70]));
    let stage = route.follow(Backend::MariaDb).await;
    let (mut subscriber, mut random) = (stage.subscribe("").await, fastrand::Rng::with_seed(1));
    let mut expected = vec![pair(0, &early, &route.fill(0).await)];
    for id in 1..12 {
        expected.push(pair(id, &route.deposit().await, &route.fill(id).await));
        let victims = [
            ("ethereum/mainnet", "bridge-correlator"),
            ("base/mainnet", "bridge-correlator"),
            ("base/mainnet", "block-poller"),
            ("node/all", "transfer-matcher"),
        ];
        for (tree, actor) in victims {
            tokio::time::sleep(std::time::Duration::from_millis(random.u64(..25))).await;
            stage.kill(tree, actor).await;
        }
    }
    stage.shows(PAIR, &expected).await;
    let mut completed = Vec::new();
    for seq in 1..=stage.get("status").json()["seq"].as_u64().unwrap() {
        let frame = subscriber.next().await;
        assert!(
            frame["seq"] == seq
                && ["detected", "completed"]
                    .iter()
                    .any(|it| frame["change"] == *it),
            "{frame}"
        );
        completed.extend((frame["change"] == "completed").then(|| frame["transfer"].clone()));
    }
    expected.sort();
    assert_eq!(brief(&completed, PAIR), expected);
}

/// Wormhole's event has no amount, so one that is shown has come through the trace.
#[tokio::test(flavor = "multi_thread")]
async fn a_trace_reaches_an_engine() {
    let base = Anvil::start("base", 8453, crate::desk::NOW as u32).await;
    let (event, relayer) = (Message::redeemed(), Address::repeat_byte(0x12));
    // PUSH32 each topic, then LOG4 with no data.
    let topics = event
        .topics
        .iter()
        .rev()
        .map(|topic| format!("7f{topic:x}"));
    let bridge = format!("0x{}5f5fa400", String::from_iter(topics));
    // Passes its input on to the bridge.
    let forwarder = format!("0x365f5f375f5f365f5f73{:x}5af100", event.address);
    base.call("anvil_setCode", json!([event.address, bridge]));
    base.call("anvil_setCode", json!([relayer, forwarder]));
    let traced = Stage::start(Backend::Sqlite, &base.section("base")).await;
    let untraced = Stage::start(Backend::Sqlite, &(base.section("base") + "traces = false")).await;
    base.send(relayer, 0, Message::call(relayer).input.into())
        .await;
    let fields = "protocol recipient destination_scaled";
    traced
        .shows(fields, &[format!("wormhole {} 4.5", hex(BOB))])
        .await;
    untraced.shows(fields, &["wormhole null null"]).await;
}

/// The deposits leave no log, so they also show that whole blocks are read.
#[tokio::test(flavor = "multi_thread")]
async fn a_feed_is_asked_for_its_last_answer_and_then_followed_at_its_aggregator() {
    let (now, contracts) = (crate::desk::NOW, shipped("ethereum"));
    let ethereum = Anvil::start("ethereum", 1, now as u32).await;
    // Both `aggregator()` and `latestRoundData()` can read this answer, which the code copies out.
    let aggregator = Address::with_last_byte(0x99);
    let round = (
        aggregator,
        200_000_000_000_u64,
        now - 60,
        now - 60,
        aggregator,
    )
        .abi_encode();
    let proxy = format!("0x60a0600a5f3960a05ff3{}", data::to_hex(round));
    let update = ether_price(300_000, now).logs.remove(0);
    let topics = String::from_iter(
        update
            .topics
            .iter()
            .rev()
            .map(|topic| format!("7f{topic:x}")),
    );
    let emitter = format!("0x7f{}5f52{topics}60205fa300", data::to_hex(update.data));
    ethereum.call(
        "anvil_setCode",
        json!([contracts.chainlink["ETH"].proxy, proxy]),
    );
    ethereum.call("anvil_setCode", json!([aggregator, emitter]));
    let stage = Stage::start(Backend::Sqlite, &ethereum.section("ethereum")).await;
    ethereum
        .send(contracts.gaszip.unwrap().account, SENT, vec![1, 0, 54])
        .await;
    stage.shows("protocol usd_value", &["gaszip 2"]).await;
    ethereum.send(aggregator, 0, Vec::new()).await;
    stage.shows("protocol usd_value", &["gaszip 3"]).await;
}
