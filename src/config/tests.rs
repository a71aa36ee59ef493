use super::*;
use crate::chain::ChainId;
use crate::chain::{Coin, Network};

const CHAIN: &str = r#"[[chain]]
coin = "LTC"
network = "regtest"
rpc_url = "http://127.0.0.1:19443"
rpc_user = "user"
rpc_password = "hunter2"
"#;

fn parse(text: &str) -> Result<Config, String> {
    let environment =
        |name: &str| (name == "DB").then(|| "mysql://u:hunter2@127.0.0.1:3307".into());
    Config::parse(text, Path::new("/etc/x"), &environment).map_err(|mistake| mistake.explain(text))
}

#[test]
fn a_chain_is_all_that_is_needed() {
    let config = parse(CHAIN).unwrap();
    assert_eq!(config.data_dir, Path::new("/etc/x/data"));
    assert_eq!(config.api_listen.to_string(), "127.0.0.1:3006");
    assert_eq!(config.admin_listen.to_string(), "127.0.0.1:3007");
    assert!(matches!(config.engine, Engine::Sqlite { .. }));
    assert!(config.chains[0].ledger);
}

#[test]
fn the_shipped_example_is_valid() {
    assert_eq!(
        parse(include_str!("../../config/xchaind.toml"))
            .unwrap()
            .chains
            .len(),
        1
    );
}

#[test]
fn a_file_saved_on_windows_and_typed_in_any_case_reads_the_same() {
    let typed = CHAIN
        .replace("LTC", "ltc")
        .replace("regtest", "RegTest")
        .replace('\n', "\r\n\r\n");
    let config = parse(&format!("\u{feff}{typed}")).unwrap();
    assert_eq!(
        config.chains[0].id,
        ChainId::new(Coin::Ltc, Network::Regtest)
    );
}

#[test]
fn a_secret_can_come_from_the_environment() {
    let config = parse(&format!("[storage]\nurl_env = \"DB\"\n{CHAIN}")).unwrap();
    let store = config
        .engine
        .store(config.chains[0].id, crate::storage::Database::Indexer);
    assert_eq!(
        store.to_string(),
        "XChain_LTC_Regtest_Indexer on 127.0.0.1:3307"
    );
}

#[test]
fn the_api_takes_a_key_and_limits() {
    let section =
        "[api]\nkey_env = \"DB\"\nproxies = [\"::ffff:10.0.0.1\"]\nsnapshots_per_hour = 2";
    let api = parse(&format!("{section}\n{CHAIN}")).unwrap().api;
    assert!(api.key.unwrap().contains("hunter2"));
    assert_eq!(api.proxies[0].to_string(), "10.0.0.1");
    assert_eq!((api.snapshots_per_hour, api.catch_ups_per_hour), (2, 600));
    for line in [
        "key = \"hunter2 \"",
        "key = \"\"",
        "proxies = [\"localhost\"]",
        "requests_per_minute = 0",
    ] {
        let error = parse(&format!("[api]\n{line}\n{CHAIN}")).err().unwrap();
        assert!(
            error.starts_with("line 2") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn a_ledger_that_starts_from_a_file_of_names_needs_that_very_file() {
    let mainnet = CHAIN.replace("LTC", "BTC").replace("regtest", "mainnet");
    let other_file = concat!("genesis_file = '", env!("CARGO_MANIFEST_DIR"), "/LICENSE'");
    for (text, expected) in [
        (
            mainnet.clone(),
            "line 1, [[chain]]: the ledger of BTC/mainnet starts from a file",
        ),
        (
            format!("{mainnet}genesis_file = 'none.csv'"),
            "line 7, genesis_file: cannot read /etc/x/none.csv",
        ),
        (
            format!("{mainnet}{other_file}"),
            "line 7, genesis_file: its SHA-256 is",
        ),
        (
            format!("{CHAIN}{other_file}"),
            "line 7, genesis_file: LTC/regtest has no genesis names",
        ),
    ] {
        let message = parse(&text).err().unwrap();
        assert!(message.starts_with(expected), "{message}");
    }
    assert!(parse(&format!("{mainnet}ledger = false")).is_ok());
}

#[test]
fn a_mistake_names_its_line_and_key_but_no_secret() {
    let with = |from: &str, to: &str| CHAIN.replace(from, to);
    let cases = [
        (with("LTC", "ETH"), "line 2, coin: unknown coin \"ETH\""),
        (
            with("regtest", "signet"),
            "line 3, network: unknown network",
        ),
        (
            with("rpc_user", "rpc_usr"),
            "line 5, rpc_usr: unknown field",
        ),
        (with("http://", ""), "line 4, rpc_url: expected an address"),
        (
            with("http://", "http://u:hunter2@"),
            "line 4, rpc_url: put the credentials in",
        ),
        (with("\"hunter2\"", "\"hunter2"), "line 6, rpc_password: "),
        (with("\"hunter2\"", "hunter2"), "line 6, rpc_password: "),
        (
            with("\"hunter2\"", "2222222"),
            "line 6, rpc_password: expected text in quotes",
        ),
        (
            with("rpc_user = \"user\"\n", ""),
            "line 1, [[chain]]: set rpc_user",
        ),
        (
            with("coin = \"LTC\"\n", ""),
            "line 1, [[chain]]: missing field `coin`",
        ),
        (
            with("[[chain]]", "[chain]"),
            "line 1, [chain]: invalid type: map, expected [[chain]]",
        ),
        (format!("{CHAIN}hunter2\n"), "line 7: "),
        (
            format!("{CHAIN}rpc_cookie_file = \"c\""),
            "line 7, rpc_cookie_file: use it or",
        ),
        (
            format!("{CHAIN}{CHAIN}"),
            "line 8, coin: LTC/regtest is configured twice",
        ),
        (
            format!("[api]\nlisten = \"3006\"\n{CHAIN}"),
            "line 2, listen: expected an IP address",
        ),
        (
            format!("[storage]\nurl = \"pg://u:hunter2@h\"\n{CHAIN}"),
            "line 2, url: expected mysql://",
        ),
        (
            format!("[storage]\nurl = \"mysql://u:hunter2@h/db\"\n{CHAIN}"),
            "line 2, url: name the server only",
        ),
        (
            format!("[storage]\nurl_env = \"NONE\"\n{CHAIN}"),
            "line 2, url_env: that environment variable",
        ),
        (
            format!("[storage]\nurl_env = \"DB\"\nprefix = \"a`b\"\n{CHAIN}"),
            "line 3, prefix: expected 1 to 32",
        ),
        (String::new(), "there is no [[chain]] section"),
    ];
    for (text, expected) in cases {
        let message = parse(&text)
            .err()
            .unwrap_or_else(|| panic!("accepted:\n{text}"));
        assert!(
            message.starts_with(expected),
            "{message:?} should start with {expected:?}"
        );
        assert!(
            !message.contains("hunter2") && !message.contains("2222222"),
            "{message}"
        );
    }
}

#[test]
fn sources_are_plain_addresses_that_count_once() {
    let followed = "[[chain]]\ncoin = 'BTC'\nnetwork = 'mainnet'\n";
    let listed = "follow = ['HTTP://A.example:3006/', { url = 'https://b/sync', key_env = 'DB' }]";
    let config = parse(&format!("{followed}{listed}")).unwrap();
    let sources = config.chains[0].sources.iter().map(ToString::to_string);
    assert!(sources.eq(["http://a.example:3006", "https://b/sync"]));
    for (section, keys, expected) in [
        (followed, "", "line 1, [[chain]]: set rpc_url"),
        (followed, "follow = []", "line 1, [[chain]]: set rpc_url"),
        (followed, "follow = 'http://a'", "line 4, follow: "),
        (
            followed,
            "follow = ['a:3006']",
            "line 4, follow: expected addresses",
        ),
        (
            followed,
            "follow = ['http://u:hunter2@a']",
            "line 4, follow: expected addresses",
        ),
        (
            followed,
            "follow = [{ url = 'http://a', kye = 'hunter2' }]",
            "line 4, follow: expected a list",
        ),
        (
            followed,
            "follow = ['http://a', 'http://A:80/']",
            "line 4, follow: http://a is listed twice",
        ),
        (
            followed,
            "follow = ['http://a']\nwitnesses = ['http://b']",
            "line 5, witnesses: a follower has none",
        ),
        (
            CHAIN,
            "follow = ['http://a']",
            "line 7, follow: use it instead of",
        ),
    ] {
        let message = parse(&format!("{section}{keys}")).err().unwrap();
        assert!(message.starts_with(expected), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }
}
