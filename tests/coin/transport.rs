//! What the client does with servers that are not quite a coin node.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use xchaind::chain::{CoinNode, Credentials, NodeError};

use crate::{assert_waits, params};

/// Answers one connection with `reply`. Returns the call's outcome and what the client sent first.
async fn exchange(scheme: &str, reply: &str) -> (Result<(), NodeError>, Vec<u8>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    let credentials = Credentials::Password {
        user: "user".into(),
        password: "password".into(),
    };
    let node = CoinNode::new(params(), &url.parse().unwrap(), credentials);
    let serve = async {
        let (mut stream, _) = listener.accept().await.unwrap();
        let mut sent = Vec::new();
        stream.read_buf(&mut sent).await.unwrap();
        stream.write_all(reply.as_bytes()).await.unwrap();
        // The client may reset the connection rather than close it.
        let _ = stream.read_to_end(&mut sent).await;
        sent
    };
    tokio::join!(node.check(), serve)
}

#[tokio::test]
async fn an_https_address_is_never_spoken_to_in_the_clear() {
    const TLS_HANDSHAKE: u8 = 0x16;
    let (outcome, sent) = exchange("https", "HTTP/1.1 200 OK\r\n\r\n").await;
    assert_waits(outcome, "no answer");
    // On a machine without root certificates, the client gives up before it says anything.
    assert!(sent.first().is_none_or(|&byte| byte == TLS_HANDSHAKE));
}

#[tokio::test]
async fn odd_replies_are_explained() {
    for (reply, words) in [
        (
            "302 Found\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n",
            "HTTP 302",
        ),
        ("403 Forbidden\r\nContent-Length: 0\r\n\r\n", "rpcallowip"),
        ("200 OK\r\nContent-Length: 6\r\n\r\n<html>", "garbled"),
        (
            "200 OK\r\nContent-Length: 99999999999\r\n\r\n",
            "larger than any block",
        ),
    ] {
        assert_waits(
            exchange("http", &format!("HTTP/1.1 {reply}")).await.0,
            words,
        );
    }
}
