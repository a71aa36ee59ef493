//! A JSON reply that may hold long listings, which are bounded until the client has read them.

use bytes::Bytes;
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;
use warp::reply::Response;

use super::Tracker;
use crate::api::reply::set_header;
use crate::limits::utxo::SHORT_LISTING_OUTPUTS;
use crate::task::blocking;
use crate::utxo::Holdings;

#[derive(Default)]
pub struct Body {
    pub text: Vec<u8>,
    shares: Vec<OwnedSemaphorePermit>,
}

/// Other clients have yet to read too much.
pub struct Busy;

impl Body {
    pub fn push(&mut self, text: &str) {
        self.text.extend(text.as_bytes());
    }

    pub fn push_json(&mut self, value: &impl Serialize) {
        serde_json::to_writer(&mut self.text, value).expect("replies have text keys only");
    }

    pub fn into_response(self) -> Response {
        let mut response = Response::new(Bytes::from_owner(self).into());
        let kind = "application/json; charset=utf-8";
        set_header(&mut response, "content-type", kind);
        response
    }
}

impl AsRef<[u8]> for Body {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

impl Tracker {
    pub(super) async fn list(&self, holdings: Holdings, body: &mut Body) -> Result<(), Busy> {
        let outputs = holdings.outputs.len();
        if outputs <= SHORT_LISTING_OUTPUTS {
            body.push_json(&holdings.listing());
            return Ok(());
        }
        let share = (self.unsent_outputs.clone()).try_acquire_many_owned(outputs as u32);
        body.shares.push(share.map_err(|_| Busy)?);
        let mut taken = std::mem::take(body);
        *body = blocking(move || {
            taken.push_json(&holdings.listing());
            taken
        })
        .await;
        Ok(())
    }
}
