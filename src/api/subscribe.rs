//! `/subscribe/{database}/{coin}/{network}`: a WebSocket of committed blocks and reorgs.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::time::{Instant, interval_at, timeout};
use warp::Filter;
use warp::filters::BoxedFilter;
use warp::http::StatusCode;
use warp::reply::{Reply, Response};
use warp::ws::{Message, WebSocket, Ws};

use super::reply;
use crate::actors::Node;
use crate::limits::{SUBSCRIBER_MESSAGE_BYTES, SUBSCRIBER_SEND_TIMEOUT};
use crate::sync::{Closing, Delivery, Feed, Subscription};

const PING_INTERVAL: Duration = Duration::from_secs(30);
const STATUS_INTERVAL: Duration = Duration::from_secs(60);

pub fn routes(node: Arc<Node>) -> BoxedFilter<(Response,)> {
    let subscribe = move |database: String, coin: String, network: String, upgrade: Ws| {
        let topics = node.chains().iter().flat_map(|chain| {
            chain
                .plan
                .databases()
                .iter()
                .map(move |database| (chain, *database))
        });
        let mut matching = topics.filter(|(chain, candidate)| {
            (
                candidate.name(),
                chain.plan.id.coin.name(),
                chain.plan.id.network.name(),
            ) == (&database, &coin, &network)
        });
        let Some((chain, database)) = matching.next() else {
            let message =
                "there is no such feed; its path is like /subscribe/indexer/bitcoin/regtest";
            return reply::error(StatusCode::NOT_FOUND, message);
        };
        // Subscribing before the handshake ends means that no block after it can be missed.
        let (chain, subscription) = (chain.clone(), chain.feed(database).subscribe());
        upgrade
            .max_frame_size(SUBSCRIBER_MESSAGE_BYTES)
            .max_message_size(SUBSCRIBER_MESSAGE_BYTES)
            .on_upgrade(move |socket| async move {
                relay(socket, chain.feed(database), subscription).await
            })
            .into_response()
    };
    warp::path!("subscribe" / String / String / String)
        .and(warp::ws())
        .map(subscribe)
        .boxed()
}

async fn relay(mut socket: WebSocket, feed: &Feed, mut subscription: Subscription) {
    let every = |period| interval_at(Instant::now() + period, period);
    let (mut ping, mut status) = (every(PING_INTERVAL), every(STATUS_INTERVAL));
    loop {
        let message = tokio::select! {
            delivery = subscription.next() => match delivery {
                Some(Delivery::Frame(frame)) => Message::text(&*frame),
                Some(Delivery::Close(Closing(code, reason))) => Message::close_with(code, reason),
                None => return,
            },
            // Reading answers pings and notices a close; nothing that a client says matters.
            incoming = socket.next() => match incoming {
                Some(Ok(_)) => continue,
                _ => return,
            },
            _ = ping.tick() => Message::ping(Vec::new()),
            _ = status.tick() => {
                feed.repeat_status(&subscription);
                continue;
            }
        };
        let is_last = message.is_close();
        if !matches!(
            timeout(SUBSCRIBER_SEND_TIMEOUT, socket.send(message)).await,
            Ok(Ok(()))
        ) {
            return;
        }
        if is_last {
            // Closing a socket that has unread input would reset it, and the client lose the reason.
            timeout(SUBSCRIBER_SEND_TIMEOUT, async {
                while let Some(Ok(_)) = socket.next().await {}
            })
            .await
            .ok();
            return;
        }
    }
}
