//! `init`

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;
use xchaind::config::Config;

/// Runs the binary in `home`, as its user.
fn xchaind(home: &Path, command: &str) -> Output {
    let mut binary = Command::new(env!("CARGO_BIN_EXE_xchaind"));
    let binary = binary.args(command.split(' ')).env("HOME", home);
    tokio::task::block_in_place(|| binary.current_dir(home).output().unwrap())
}

fn init(home: &Path, options: &str) -> Value {
    let output = xchaind(home, format!("init --force --json {options}").trim());
    assert!(output.status.success(), "{output:?}");
    assert!(!format!("{output:?}").contains("secret"));
    Config::load(&home.join("xchaind.toml")).unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn put(home: &Path, file: &str, text: &str) {
    let path = home.join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_file_that_it_writes_syncs_from_the_cookie_that_it_found() {
    let (home, chain) = (
        tempfile::tempdir().unwrap(),
        DevChain::start().await.unwrap(),
    );
    let home = home.path();
    chain.require("__cookie__", "secret");
    chain.mine(&[]);
    put(
        home,
        ".bitcoin/bitcoin.conf",
        &format!(
            "\u{feff}# mine\r\nrpcport=1\r\ndatadir = {}/a \"disk\"\r\n\r\n[regtest]\r\nrpcport={} # here\r\n",
            home.display(),
            chain.url().port().unwrap()
        ),
    );
    put(home, "a \"disk\"/regtest/.cookie", "__cookie__:secret");
    init(home, "--network regtest --coin btc");

    let file = home.join("xchaind.toml");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o77, 0);
    let text = std::fs::read_to_string(&file).unwrap();
    assert!(!text.contains("__cookie__:secret") && text.matches('#').count() > 10);
    let edited = text.replace(":3006\"", ":0\"").replace(":3007\"", ":0\"");
    std::fs::write(&file, &edited).unwrap();
    assert!(xchaind(home, "doctor").status.success());
    assert!(xchaind(home, "run --exit-at-tip").status.success());

    let refusal = xchaind(home, "init");
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("--force"));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), edited);
}

/// The folders and ports are those of each coin's `chainparamsbase.cpp`.
#[tokio::test(flavor = "multi_thread")]
async fn each_coin_and_network_is_found_in_its_usual_place() {
    for (folder, coin, network, port) in [
        (".bitcoin", "BTC", "mainnet", 8332),
        (".bitcoin/testnet4", "BTC", "testnet", 48332),
        (".bitcoin/regtest", "BTC", "regtest", 18443),
        (".litecoin", "LTC", "mainnet", 9332),
        (".litecoin/testnet4", "LTC", "testnet", 19332),
        (".litecoin/regtest", "LTC", "regtest", 19443),
        (".dogecoin", "DOGE", "mainnet", 22555),
        (".dogecoin/testnet3", "DOGE", "testnet", 44555),
        (".dogecoin/regtest", "DOGE", "regtest", 18332),
    ] {
        let home = tempfile::tempdir().unwrap();
        let options = format!("--coin {coin} --network {network}");
        let guessed = init(home.path(), &format!("{options} --coin-dir ."));
        assert_eq!(guessed["chains"][0]["found"], false);
        put(home.path(), &format!("{folder}/.cookie"), "a:secret");
        let expected = json!({
            "chain": coin,
            "network": network,
            "found": true,
            "rpc_url": format!("http://127.0.0.1:{port}"),
            "rpc_cookie_file": home.path().join(folder).join(".cookie"),
        });
        assert_eq!(init(home.path(), &options)["chains"][0], expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_login_is_taken_from_the_coin_nodes_own_file() {
    let home = tempfile::tempdir().unwrap();
    put(home.path(), "node/litecoin.conf", "testnet=1");
    let stopped = &init(home.path(), "--coin-dir node")["chains"][0];
    assert_eq!(stopped["rpc_url"], "http://127.0.0.1:19332");

    let settings = "regtest=1\nrpcuser=me\nrpcpassword=secret\nregtest.rpcport=1234\n";
    put(home.path(), "node/litecoin.conf", settings);
    let chain = &init(home.path(), "--coin-dir node")["chains"][0];
    let found = ["chain", "network", "rpc_url"].map(|key| &chain[key]);
    assert_eq!(found, ["LTC", "regtest", "http://127.0.0.1:1234"]);
    let text = std::fs::read_to_string(home.path().join("xchaind.toml")).unwrap();
    assert!(text.contains("\nrpc_password = \"secret\""));
}
