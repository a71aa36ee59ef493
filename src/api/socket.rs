//! The server's end of a WebSocket that mostly sends.
//!
//! warp's own sockets would each hold a large buffer and a copy of every frame.

use std::io;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};
use warp::http::StatusCode;
use warp::reply::Reply;

use super::gate::{Gate, Holding};
use super::public::Request;
use super::reply::{Answer, Refusal, set_header};
use crate::limits::SUBSCRIBER_MESSAGE_BYTES;
use crate::sync::{Closing, Delivery};

/// Short requests and pongs are all that is expected.
const READ_BUFFER_BYTES: usize = 512;

/// What one subscriber is sent.
pub trait Outlet: Send + 'static {
    /// Must be cancel-safe. `None` drops the connection.
    fn next(&mut self) -> impl Future<Output = Option<Delivery>> + Send;

    fn hear(&mut self, _message: Message) {}
}

struct Socket {
    stream: WebSocketStream<TokioIo<Upgraded>>,
    patience: Duration,
}

/// The outlet is made before the handshake ends, so that nothing after it can be missed.
pub fn accept<O: Outlet>(gate: &Gate, request: Request, outlet: impl FnOnce() -> O) -> Answer {
    let client = request.client;
    let (upgrade, key) = handshake(request)
        .ok_or_else(|| Refusal::bad_request("this route needs a WebSocket client"))?;
    let admitted = gate
        .hold(client, Holding::Socket)
        .map(|pass| (outlet(), pass));
    let patience = gate.settings.client_timeout;
    tokio::spawn(async move {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_frame_size(Some(SUBSCRIBER_MESSAGE_BYTES))
            .max_message_size(Some(SUBSCRIBER_MESSAGE_BYTES));
        let upgraded = TokioIo::new(upgrade.await.ok()?);
        let mut socket = Socket {
            stream: WebSocketStream::from_raw_socket(upgraded, Role::Server, Some(config)).await,
            patience,
        };
        let closing = match admitted {
            Some((outlet, _pass)) => socket.relay(outlet).await.ok()?,
            None => Closing(1008, "Too many connections from this IP".into()),
        };
        socket.close(closing).await.ok()
    });
    let mut response = StatusCode::SWITCHING_PROTOCOLS.into_response();
    set_header(&mut response, "connection", "Upgrade");
    set_header(&mut response, "upgrade", "websocket");
    set_header(&mut response, "sec-websocket-accept", key);
    Ok(response)
}

fn handshake(request: Request) -> Option<(OnUpgrade, String)> {
    let header = |name| request.headers.get(name).map(|it| it.as_bytes());
    let is_websocket = header("upgrade")?.eq_ignore_ascii_case(b"websocket")
        && header("sec-websocket-version")? == b"13";
    let key = derive_accept_key(header("sec-websocket-key")?);
    request.upgrade.filter(|_| is_websocket).zip(Some(key))
}

impl Socket {
    /// Ends with the reason to give the subscriber, if it is still there to hear one.
    async fn relay(&mut self, mut outlet: impl Outlet) -> Result<Closing, Error> {
        let mut next_ping = std::pin::pin!(sleep_until(Instant::now() + self.patience));
        let mut owes_pong = false;
        loop {
            tokio::select! {
                // A pong that has arrived must be seen before it is missed.
                biased;
                incoming = self.stream.next() => match incoming.ok_or(Error::ConnectionClosed)?? {
                    Message::Pong(_) => owes_pong = false,
                    message => outlet.hear(message),
                },
                () = &mut next_ping => {
                    if std::mem::replace(&mut owes_pong, true) {
                        return Err(io::Error::from(io::ErrorKind::TimedOut).into());
                    }
                    self.stream.send(Message::Ping(Bytes::new())).await?;
                    next_ping.as_mut().reset(Instant::now() + self.patience);
                }
                delivery = outlet.next() => match delivery.ok_or(Error::ConnectionClosed)? {
                    Delivery::Frame(frame) => self.send_shared(frame).await?,
                    Delivery::Close(closing) => return Ok(closing),
                },
            }
        }
    }

    /// Writes the bytes that all subscribers share, past the library's buffer.
    async fn send_shared(&mut self, frame: Bytes) -> Result<(), Error> {
        let header = FrameHeader {
            opcode: OpCode::Data(Data::Text),
            ..FrameHeader::default()
        };
        let mut head = Vec::new();
        header.format(frame.len() as u64, &mut head)?;
        self.stream.flush().await?;
        let mut whole = Buf::chain(&head[..], frame);
        Ok(self.stream.get_mut().write_all_buf(&mut whole).await?)
    }

    async fn close(&mut self, Closing(code, reason): Closing) -> Result<(), Error> {
        let (code, reason) = (code.into(), reason.into());
        self.stream.close(Some(CloseFrame { code, reason })).await?;
        // Closing a socket that has unread input would reset it, and the client lose the reason.
        let drain = async { while let Some(Ok(_)) = self.stream.next().await {} };
        timeout(self.patience, drain).await.ok();
        Ok(())
    }
}
