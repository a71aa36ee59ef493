//! `/{COIN}/api/websocket`: one task for each client, which waits only for that client.

mod delivery;
mod request;
mod session;
mod wire;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::tungstenite::{Error, Message};
use warp::http::StatusCode;

use self::delivery::Subscription;
use self::wire::Wire;
use crate::api::gate::{Gate, Holding};
use crate::api::public::Request;
use crate::api::reply::{Answer, Refusal, log_failure};
use crate::api::websocket::{Socket, handshake};
use crate::explorer::events::Presence;
use crate::explorer::{Explorer, Failure};
use crate::limits::explorer::{IDLE_TIMEOUT, MESSAGE_BYTES, MESSAGES_PER_SECOND};
use crate::sync::Closing;

struct Session {
    explorer: Arc<Explorer>,
    wire: Wire,
    client: IpAddr,
    subscriptions: Vec<Subscription>,
    /// When the client will have its whole allowance of messages again; `None` if it has no limit.
    rested_at: Option<Instant>,
}

/// Why a session ends.
enum End {
    Gone,
    Close(Closing),
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        match error {
            Error::Capacity(_) => Self::close(1009, "The message is too large"),
            _ => Self::Gone,
        }
    }
}

/// Going on would leave a gap, so the client is told to resume.
impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        if let Failure::Store(error) = &failure {
            log_failure(error);
        }
        match failure {
            Failure::UnknownBranch => Self::close(1012, "The chain was replaced; start afresh"),
            _ => Self::close(1011, "The database does not answer; resume later"),
        }
    }
}

impl End {
    fn close(code: u16, reason: &str) -> Self {
        Self::Close(Closing(code, reason.into()))
    }
}

pub fn accept(explorer: &Arc<Explorer>, request: Request, gate: &Gate) -> Answer {
    let (client, patience) = (request.client, gate.settings.client_timeout);
    let (response, upgrade) = handshake(request)?;
    let refuse = |message, code| Refusal::coded(StatusCode::TOO_MANY_REQUESTS, message, code);
    let pass = gate.hold(client, Holding::ExplorerSocket);
    let pass = pass.ok_or_else(|| refuse("Too many connections from this IP", "RATE_LIMITED"))?;
    let presence = Presence::new(explorer);
    let presence = presence.ok_or_else(|| refuse("Too many subscribers", "SERVER_BUSY"))?;
    let explorer = explorer.clone();
    tokio::spawn(async move {
        let mut session = Session {
            wire: Wire::new(Socket::open(upgrade, MESSAGE_BYTES, patience).await?),
            explorer,
            client: client.address,
            subscriptions: Vec::new(),
            rested_at: client.is_limited.then(Instant::now),
        };
        let Err(end) = session.run().await;
        session.note_departure();
        drop((pass, presence));
        let End::Close(closing) = end else {
            return None;
        };
        session.wire.flush().await.ok()?;
        session.wire.socket.close(closing).await.ok()
    });
    Ok(response)
}

impl Session {
    /// The larger steps are boxed, so that ten thousand idle sessions stay small.
    async fn run(&mut self) -> Result<std::convert::Infallible, End> {
        let explorer = self.explorer.clone();
        let mut batches = explorer.audience.batches.subscribe();
        let mut mempool = explorer.audience.mempool.subscribe();
        let mut stopping = std::pin::pin!(explorer.stopping());
        let mut last_heard = Instant::now();
        Box::pin(self.welcome()).await?;
        loop {
            if batches.is_empty() {
                self.wire.flush().await?;
            }
            tokio::select! {
                message = self.wire.socket.hear() => {
                    let message = message?;
                    if matches!(message, Message::Text(_) | Message::Binary(_)) {
                        last_heard = Instant::now();
                        Box::pin(self.hear(&message.into_data())).await?;
                        self.wire.flush().await?;
                    }
                }
                batch = batches.recv() => {
                    match &batch {
                        Ok(batch) => self.take(batch).await?,
                        Err(_) => batches = batches.resubscribe(),
                    }
                    let expected = batch.ok().map(|batch| batch.to);
                    if self.subscriptions.iter().any(|it| Some(it.position) != expected) {
                        Box::pin(self.catch_up()).await?;
                    }
                }
                batch = mempool.recv() => match batch {
                    Ok(Ok(batch)) => self.take_unconfirmed(&batch).await?,
                    Ok(Err(())) | Err(RecvError::Lagged(_) | RecvError::Closed) => self.admit_mempool_gap(),
                },
                () = sleep_until(last_heard + IDLE_TIMEOUT), if self.subscriptions.is_empty() => {
                    return Err(End::close(4000, "No subscriptions"));
                }
                () = &mut stopping => return Err(End::close(1001, "Server shutting down")),
            }
        }
    }

    fn is_over_its_rate(&mut self) -> bool {
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        self.rested_at.as_mut().is_some_and(|rested_at| {
            let later = now.max(*rested_at) + second / MESSAGES_PER_SECOND;
            let is_over = later > now + second;
            if !is_over {
                *rested_at = later;
            }
            is_over
        })
    }
}
