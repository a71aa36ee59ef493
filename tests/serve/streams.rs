//! Snapshots to clients that are slow, stalled or many.

use std::io::Read;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use xchaind::limits::{DECODER_SNAPSHOTS, SNAPSHOTS_PER_ADDRESS};
use xchaind::storage::Database::Decoder;

use crate::limits::LOOPBACK;
use crate::on_each_engine;
use crate::server::{Server, column, expand};
use crate::support::site::Backend;
use crate::support::{eventually, http};

on_each_engine!(
    a_slow_client_gets_the_whole_of_one_moment,
    a_failure_breaks_the_connection_off,
);

const TRANSACTIONS: u64 = 300;

/// About 6 MB that hardly compress, in several pages.
async fn large(backend: Backend, patience_seconds: u64) -> Server {
    let server = Server::empty(backend, |api| {
        api.client_timeout = Duration::from_secs(patience_seconds);
        api.proxies = vec![LOOPBACK];
        api.snapshots_per_hour = u32::MAX;
        api.requests_per_minute = u32::MAX;
    })
    .await;
    let noise = String::from_iter((0..40_000).map(|_| fastrand::alphanumeric()));
    let row = |index| json!({"tx_index": index, "tx_hash_id": index, "block_index": 1, "data": noise[index as usize..][..39_000]});
    let rows = Vec::from_iter((1..=TRANSACTIONS).map(row));
    server
        .insert(
            Decoder,
            &json!({"blocks": [{"block_index": 1}], "transactions": rows}),
        )
        .await;
    server
}

/// Has read the reply's head. HTTP/1.0 has no chunks to take apart.
async fn request(server: &Server, client: usize) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(64 * 1024).unwrap();
    let mut stream = socket.connect(server.servers.api).await.unwrap();
    let request =
        format!("GET /snapshot/{{D}} HTTP/1.0\r\nx-forwarded-for: 192.0.2.{client}\r\n\r\n");
    stream.write_all(expand(&request).as_bytes()).await.unwrap();
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    assert_eq!(&head[9..12], b"200");
    stream
}

fn unpack(bytes: &[u8]) -> std::io::Result<Value> {
    let mut text = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut text)?;
    Ok(serde_json::from_slice(&text)?)
}

async fn a_slow_client_gets_the_whole_of_one_moment(backend: Backend) {
    let server = large(backend, 2).await;
    let (mut stream, started) = (request(&server, 1).await, Instant::now());
    let later =
        json!({"transactions": [{"tx_index": 999}], "pubkeys": [{"address_id": 1, "id": 1}]});
    server.insert(Decoder, &later).await;
    let mut bytes = Vec::new();
    while started.elapsed() < Duration::from_secs(5) {
        (&mut stream)
            .take(16 * 1024)
            .read_to_end(&mut bytes)
            .await
            .unwrap();
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    stream.read_to_end(&mut bytes).await.unwrap();
    let tables = unpack(&bytes).unwrap()["tables"].take();
    assert_eq!(
        column(&tables["transactions"], "tx_index"),
        Value::from_iter(1..=TRANSACTIONS)
    );
    assert_eq!(tables["pubkeys"], Value::Null);
}

async fn a_failure_breaks_the_connection_off(backend: Backend) {
    let server = large(backend, 30).await;
    server.sql(Decoder, "DROP TABLE pubkeys").await;
    let address = expand(&format!("http://{}/snapshot/{{D}}", server.servers.api));
    let packed = tokio::task::block_in_place(|| {
        let mut reply = http::agent().get(&address).call().unwrap();
        std::io::copy(&mut reply.body_mut().as_reader(), &mut std::io::sink())
    });
    assert!(packed.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn stalled_clients_make_others_wait_only_until_they_are_dropped() {
    let server = large(Backend::Sqlite, 5).await;
    let ask = |client| server.send("GET", "/snapshot/{D}", &[("x-forwarded-for", client)], "");
    let mut stalled = Vec::new();
    for _ in 0..SNAPSHOTS_PER_ADDRESS {
        stalled.push(request(&server, 1).await);
    }
    assert_eq!(ask("192.0.2.1").status, 503);
    for client in SNAPSHOTS_PER_ADDRESS..DECODER_SNAPSHOTS {
        stalled.push(request(&server, client).await);
    }
    let busy = ask("192.0.2.99");
    assert_eq!((busy.status, busy.header("retry-after")), (503, Some("30")));
    assert_eq!(busy.json()["code"], "SNAPSHOT_BUSY");
    assert_eq!(server.json("/status/{D}")["snapshots_rejected"], 2);

    eventually("a free slot", async || {
        (ask("192.0.2.1").status == 200).then_some(())
    })
    .await;
    let mut bytes = Vec::new();
    stalled[0].read_to_end(&mut bytes).await.ok();
    assert!(unpack(&bytes).is_err());
}
