//! A client of `/subscribe`.

use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};
use xchaind::api::Servers;

use super::within;

pub struct Subscriber(pub WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Subscriber {
    /// `feed` is what follows `/subscribe/`.
    pub async fn connect(servers: &Servers, feed: &str) -> Result<Self, Error> {
        let url = format!("ws://{}/subscribe/{feed}", servers.api);
        Ok(Self(connect_async(url).await?.0))
    }

    /// A close is given as its code and reason.
    pub async fn next(&mut self) -> Value {
        within("a frame", self.next_at_any_time()).await
    }

    async fn next_at_any_time(&mut self) -> Value {
        loop {
            match self.0.next().await.unwrap().unwrap() {
                Message::Text(text) => return serde_json::from_str(&text).unwrap(),
                Message::Close(Some(close)) => {
                    return json!([u16::from(close.code), close.reason.as_str()]);
                }
                _ => {}
            }
        }
    }
}
