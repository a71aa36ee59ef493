//! A WebSocket that mostly sends.

use bytes::Buf;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::gate::{Gate, Holding};
use super::public::Request;
use super::reply::Answer;
use super::websocket::{Socket, handshake, push_text_header};
use crate::limits::SUBSCRIBER_MESSAGE_BYTES;
use crate::sync::{Closing, Delivery};

/// What one subscriber is sent.
pub trait Outlet: Send + 'static {
    /// Must be cancel-safe. `None` drops the connection.
    fn next(&mut self) -> impl Future<Output = Option<Delivery>> + Send;

    fn hear(&mut self, _message: Message) {}
}

/// The outlet is made before the handshake ends, so that nothing after it can be missed.
pub fn accept<O: Outlet>(gate: &Gate, request: Request, outlet: impl FnOnce() -> O) -> Answer {
    let client = request.client;
    let (response, upgrade) = handshake(request)?;
    let admitted = gate
        .hold(client, Holding::Socket)
        .map(|pass| (outlet(), pass));
    let patience = gate.settings.client_timeout;
    tokio::spawn(async move {
        let mut socket = Socket::open(upgrade, SUBSCRIBER_MESSAGE_BYTES, patience).await?;
        let closing = match admitted {
            Some((outlet, _pass)) => relay(&mut socket, outlet).await.ok()?,
            None => Closing(1008, "Too many connections from this IP".into()),
        };
        socket.close(closing).await.ok()
    });
    Ok(response)
}

/// Ends with the reason to give the subscriber, if it is still there to hear one.
async fn relay(socket: &mut Socket, mut outlet: impl Outlet) -> Result<Closing, Error> {
    loop {
        tokio::select! {
            biased;
            message = socket.hear() => outlet.hear(message?),
            delivery = outlet.next() => match delivery.ok_or(Error::ConnectionClosed)? {
                Delivery::Frame(frame) => {
                    let mut head = Vec::new();
                    push_text_header(frame.len(), &mut head);
                    socket.write(Buf::chain(&head[..], frame)).await?;
                }
                Delivery::Close(closing) => return Ok(closing),
            },
        }
    }
}
