//! The key, the limits on each address, and what followers may report.

use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, TcpStream};

use serde_json::{Value, json};
use xchaind::limits::{CONNECTIONS_PER_ADDRESS, VALIDATORS};

use crate::server::{Server, expand};
use crate::support::eventually;
use crate::support::site::Backend;
use crate::support::subscriber::Subscriber;

pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

#[tokio::test(flavor = "multi_thread")]
async fn with_a_key_every_route_needs_it() {
    let server = Server::empty(Backend::Sqlite, |api| api.key = Some("sesame".into())).await;
    let with = |method, path, header| server.send(method, path, &[("authorization", header)], "");
    for path in [
        "/health",
        "/status",
        "/snapshot/{I}",
        "/subscribe/{I}",
        "/nothing",
    ] {
        for wrong in ["", "sesame", "Bearer sesam", "Bearer sesame2"] {
            let reply = with("GET", path, wrong);
            let refusal = json!({"error": "Unauthorized", "code": "UNAUTHORIZED"});
            assert_eq!((reply.status, reply.json()), (401, refusal), "{path}");
        }
    }
    assert!(
        Subscriber::connect(&server.servers, &expand("{I}"))
            .await
            .is_err()
    );
    assert_eq!(with("GET", "/health", "Bearer sesame").status, 200);
    let refusal =
        json!({"error": "Halt clearing only applies to client mode", "code": "FORBIDDEN"});
    assert_eq!(
        with("POST", "/halt/clear/{I}", "Bearer sesame").json(),
        refusal
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_forwarded_address_has_its_own_allowances() {
    let server = Server::empty(Backend::Sqlite, |api| api.proxies = vec![LOOPBACK]).await;
    let from =
        |client: &str, method, path| server.send(method, path, &[("x-forwarded-for", client)], "");
    for (method, path, limit, window) in [
        ("GET", "/snapshot/{I}", 12, 3_600),
        ("GET", "/snapshot/{D}", 12, 3_600),
        ("GET", "/transparency/{I}/root/latest", 10, 60),
        ("POST", "/validator-heartbeat/{I}", 120, 60),
    ] {
        for used in 1..=limit {
            // Only the last entry is the proxy's own.
            let reply = from(&format!("192.0.2.{used}, 198.51.100.1"), method, path);
            assert_ne!(reply.status, 429);
            assert_eq!(
                reply.header("ratelimit-policy").unwrap(),
                format!("{limit};w={window}")
            );
            assert_eq!(
                reply.header("ratelimit-remaining").unwrap(),
                (limit - used).to_string()
            );
        }
        let refused = from("198.51.100.1", method, path);
        assert_eq!(refused.status, 429, "{path}");
        assert!((1..=window).contains(&refused.header("retry-after").unwrap().parse().unwrap()));
        assert_ne!(from("198.51.100.2", method, path).status, 429);
    }
    let remaining = |client, path| {
        from(client, "GET", path)
            .header("ratelimit-remaining")
            .unwrap()
            .to_owned()
    };
    assert_eq!(remaining("2001:db8::1", "/snapshot/{I}/since/0"), "599");
    assert_eq!(
        remaining("2001:db8:0:ff::2", "/checkpoint/{I}/latest"),
        "598"
    );
    assert_eq!(remaining("2001:db8::3", "/health"), "497");
}

#[tokio::test(flavor = "multi_thread")]
async fn loopback_is_limited_only_once_a_proxy_is_configured() {
    // The proxy is elsewhere, so this client's header is not believed.
    for (proxies, status) in [(vec![], 200), (vec![[127, 0, 0, 9].into()], 429)] {
        let server = Server::empty(Backend::Sqlite, |api| {
            (api.proxies, api.requests_per_minute) = (proxies, 1)
        })
        .await;
        let from = |client| server.send("GET", "/health", &[("x-forwarded-for", client)], "");
        assert_eq!(from("192.0.2.1").status, 200);
        let second = from("192.0.2.2");
        assert_eq!(second.status, status);
        assert_eq!(second.json()["code"] == "RATE_LIMITED", status == 429);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_has_only_so_many_connections_and_sockets() {
    let server = Server::empty(Backend::Sqlite, |api| {
        api.proxies = vec![[127, 0, 0, 9].into()]
    })
    .await;
    let mut sockets = Vec::new();
    for _ in 0..100 {
        sockets.push(server.subscribe("{I}").await);
    }
    let greeting = async || {
        Subscriber::connect(&server.servers, &expand("{D}"))
            .await
            .unwrap()
            .next()
            .await
    };
    assert_eq!(
        greeting().await,
        json!([1008, "Too many connections from this IP"])
    );
    sockets.clear();
    eventually("room", async || {
        (greeting().await["type"] == "status").then_some(())
    })
    .await;

    let connect = || TcpStream::connect(server.servers.api).unwrap();
    let _held = Vec::from_iter((0..CONNECTIONS_PER_ADDRESS).map(|_| connect()));
    let mut refused = connect();
    refused
        .set_read_timeout(Some(xchaind::limits::HTTP_HEADER_TIMEOUT / 2))
        .unwrap();
    assert_eq!(refused.read(&mut [0]).unwrap(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn heartbeats_are_checked_and_their_table_is_bounded() {
    let server = Server::empty(Backend::Sqlite, |api| {
        api.expected_validators = vec!["ours".into()]
    })
    .await;
    let post = |body: &str| {
        server
            .send("POST", "/validator-heartbeat/{I}", &[], body)
            .status
    };
    let beat = |name: Value, height: Value| {
        post(&json!({"validator_id": name, "applied_height": height}).to_string())
    };
    for name in [json!(" "), json!(5), json!("x".repeat(257))] {
        assert_eq!(beat(name, json!(1)), 400);
    }
    for height in [json!(-1), json!(1.5), json!(null)] {
        assert_eq!(beat(json!("v"), height), 400);
    }
    assert_eq!(
        [post("{"), post("[]"), post(&" ".repeat(16 * 1024 + 1))],
        [400, 400, 413]
    );

    let hostile = "\"}\n\u{1b}[2J<script>";
    assert_eq!(beat(json!(format!(" {hostile} ")), json!(3)), 200);
    let report = &server.json("/validator-status")["bitcoin"]["regtest"]["indexer"];
    assert_eq!(report["validators"][hostile]["status"], "unknown");
    assert_eq!(report["validators"]["ours"]["status"], "absent");
    assert_eq!(
        json!([
            report["total"],
            report["expected_total"],
            report["unknown_count"]
        ]),
        json!([1, 1, 1])
    );
    for number in 1..VALIDATORS {
        assert_eq!(beat(json!(number.to_string()), json!(1)), 200);
    }
    assert_eq!(
        ["one more", "1", "ours"].map(|name| beat(json!(name), json!(2))),
        [503, 200, 200]
    );
}
