//! The server's end of a WebSocket.
//!
//! warp's own sockets would each hold a large buffer and a copy of every frame.

use std::io;
use std::pin::Pin;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, Sleep, sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};
use warp::http::StatusCode;
use warp::reply::{Reply, Response};

use super::public::Request;
use super::reply::{Refusal, set_header};
use crate::sync::Closing;

/// Clients say little.
const READ_BUFFER_BYTES: usize = 512;

pub struct Socket {
    stream: WebSocketStream<TokioIo<Upgraded>>,
    patience: Duration,
    next_ping: Pin<Box<Sleep>>,
    owes_pong: bool,
}

/// The reply that completes the handshake, and what gives the connection once that is sent.
pub fn handshake(request: Request) -> Result<(Response, OnUpgrade), Refusal> {
    let header = |name| request.headers.get(name).map(|it| it.as_bytes());
    let is_websocket = header("upgrade").is_some_and(|it| it.eq_ignore_ascii_case(b"websocket"))
        && header("sec-websocket-version") == Some(b"13");
    let key = header("sec-websocket-key").map(derive_accept_key);
    let (upgrade, key) = (request.upgrade.filter(|_| is_websocket).zip(key))
        .ok_or_else(|| Refusal::bad_request("this route needs a WebSocket client"))?;
    let mut response = StatusCode::SWITCHING_PROTOCOLS.into_response();
    set_header(&mut response, "connection", "Upgrade");
    set_header(&mut response, "upgrade", "websocket");
    set_header(&mut response, "sec-websocket-accept", key);
    Ok((response, upgrade))
}

/// Appends what goes before a text of this length.
pub fn push_text_header(length: usize, bytes: &mut Vec<u8>) {
    let header = FrameHeader {
        opcode: OpCode::Data(Data::Text),
        ..FrameHeader::default()
    };
    (header.format(length as u64, bytes)).expect("a vector takes any bytes");
}

impl Socket {
    pub async fn open(
        upgrade: OnUpgrade,
        message_bytes: usize,
        patience: Duration,
    ) -> Option<Self> {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_frame_size(Some(message_bytes))
            .max_message_size(Some(message_bytes));
        let upgraded = TokioIo::new(upgrade.await.ok()?);
        Some(Self {
            stream: WebSocketStream::from_raw_socket(upgraded, Role::Server, Some(config)).await,
            patience,
            next_ping: Box::pin(sleep(patience)),
            owes_pong: false,
        })
    }

    /// The client's next message. Meanwhile it is pinged, and fails if it stops answering. Cancel-safe.
    pub async fn hear(&mut self) -> Result<Message, Error> {
        loop {
            tokio::select! {
                // A pong that has arrived must be seen before it is missed.
                biased;
                incoming = self.stream.next() => match incoming.ok_or(Error::ConnectionClosed)?? {
                    Message::Pong(_) => self.owes_pong = false,
                    message => return Ok(message),
                },
                () = &mut self.next_ping => {
                    if std::mem::replace(&mut self.owes_pong, true) {
                        return Err(io::Error::from(io::ErrorKind::TimedOut).into());
                    }
                    self.next_ping.as_mut().reset(Instant::now() + self.patience);
                    self.stream.send(Message::Ping(Bytes::new())).await?;
                }
            }
        }
    }

    /// Writes whole frames past the library's buffer, so that subscribers can share their bytes.
    pub async fn write(&mut self, mut frames: impl Buf) -> Result<(), Error> {
        self.stream.flush().await?;
        Ok(self.stream.get_mut().write_all_buf(&mut frames).await?)
    }

    pub async fn close(&mut self, Closing(code, reason): Closing) -> Result<(), Error> {
        let (code, reason) = (code.into(), reason.into());
        self.stream.close(Some(CloseFrame { code, reason })).await?;
        // Closing a socket that has unread input would reset it, and the client lose the reason.
        let drain = async { while let Some(Ok(_)) = self.stream.next().await {} };
        timeout(self.patience, drain).await.ok();
        Ok(())
    }
}
