//! `/hub-db/subscribe`

use std::collections::VecDeque;

use bytes::Bytes;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::{Server, unauthorised};
use crate::actors::Broadcast;
use crate::api::public::Request;
use crate::api::reply::Answer;
use crate::api::socket::{self, Outlet};
use crate::api::token::is_bearer_of;
use crate::hub::role::reads::ready_frame;
use crate::limits::hub::SUBSCRIBERS;
use crate::sync::{Closing, Delivery};

struct Subscription {
    /// `None` if there was no room.
    broadcasts: Option<Receiver<Broadcast>>,
    unsent: VecDeque<Bytes>,
}

impl Server {
    pub(super) async fn subscribe(&self, request: Request) -> Answer {
        let header = request
            .headers
            .get("authorization")
            .and_then(|it| it.to_str().ok());
        if !self
            .keys
            .api
            .as_ref()
            .is_some_and(|key| is_bearer_of(header, key))
        {
            return Err(unauthorised());
        }
        // Before the highest ids are read, so that every later row has a frame.
        let broadcasts = (self.hub.subscribers() < SUBSCRIBERS).then(|| self.hub.subscribe());
        let mut view = self.hub.pool.view().await?;
        let unsent = [ready_frame(view.connection()).await?.to_string().into()].into();
        view.release();
        socket::accept(&self.gate, request, || Subscription { broadcasts, unsent })
    }
}

impl Outlet for Subscription {
    async fn next(&mut self) -> Option<Delivery> {
        let (code, reason) = loop {
            let Some(broadcasts) = &mut self.broadcasts else {
                break (1013, "Too many subscribers");
            };
            if let Some(frame) = self.unsent.pop_front() {
                return Some(Delivery::Frame(frame));
            }
            match broadcasts.recv().await {
                Ok(Broadcast::Frames(frames)) => self.unsent.extend(frames.iter().cloned()),
                Ok(Broadcast::Close(code, reason)) => break (code, reason),
                Err(RecvError::Lagged(_)) => break (1008, "Backpressure"),
                Err(RecvError::Closed) => return None,
            }
        };
        Some(Delivery::Close(Closing(code, reason.into())))
    }
}
