//! `/subscribe`: a WebSocket of committed blocks and reorgs.

use std::net::IpAddr;
use std::sync::Arc;

use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use super::public::{Place, Request};
use super::reply::{Answer, Refusal};
use super::socket::{self, Outlet};
use super::validators::whole_number;
use crate::storage::Database;
use crate::sync::{Delivery, Service, Subscription, Variant};

struct Subscriber {
    subscription: Subscription,
    service: Arc<Service>,
    address: IpAddr,
}

pub fn accept(place: Place, request: Request) -> Answer {
    let hint = "there is no such feed; its path is like /subscribe/indexer/bitcoin/regtest";
    let service = place
        .find()
        .ok_or_else(|| Refusal::not_found(hint))?
        .clone();
    let variant = match ["sync_mode", "tables"].map(|name| request.parameter(name)) {
        [Some("infra-only"), _] if service.topic.database == Database::Indexer => {
            Variant::InfraOnly
        }
        [_, Some("all")] => Variant::AllTables,
        _ => Variant::Stock,
    };
    let address = request.client.address;
    socket::accept(&place.api.gate, request, || Subscriber {
        subscription: service.feed.subscribe(address, variant),
        service,
        address,
    })
}

impl Outlet for Subscriber {
    async fn next(&mut self) -> Option<Delivery> {
        self.subscription.next().await
    }

    fn hear(&mut self, message: Message) {
        match message {
            Message::Close(Some(close)) if close.code == CloseCode::Size => {
                self.service.feed.audience().note_overwhelmed(self.address);
            }
            Message::Text(text) => {
                let said: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
                if said["type"] == "heartbeat"
                    && let Some(height) = whole_number(&said["appliedBlock"])
                {
                    self.subscription.heartbeat(height);
                }
            }
            _ => {}
        }
    }
}
