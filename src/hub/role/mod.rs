//! The hub role: the JSON-RPC methods, and the frames that they cause.

mod configs;
mod params;
mod prices;
pub mod reads;
mod retractions;

use bytes::Bytes;
use serde_json::{Value as Json, json};

pub use self::prices::LOCK_SECONDS;
pub use self::retractions::STALE;
use crate::chain::Network;
use crate::hub::HubPlan;
use crate::protocol::signing::ValidatorSet;
use crate::storage::StoreError;
use crate::storage::hub::{HubWriter, Mirrored};

/// The methods that change the Hub DB. Each needs a key.
pub const WRITE_METHODS: [&str; 7] = [
    "updateconfig",
    "pushchaintip",
    "pushpriceround",
    "pushoracleprice",
    "pushpricereorg",
    "pushdexreorg",
    "pushxcallreorg",
];

pub struct Call {
    pub method: String,
    pub params: Json,
}

pub struct Role {
    network: Network,
    price_validators: Option<ValidatorSet>,
    /// To be sent once the open transaction is committed.
    frames: Vec<Bytes>,
}

/// A method's own failure, which the protocol sends as a result.
enum Failure {
    /// `{"error": ...}`
    Error(String),
    /// `{"accepted": false, "reason": ...}`
    Refused(String),
    Store(StoreError),
}

type Outcome<T = Json> = Result<T, Failure>;

impl Role {
    pub fn new(plan: &HubPlan) -> Self {
        Self {
            network: plan.network.unwrap_or(Network::Regtest),
            price_validators: plan.price_validators.clone(),
            frames: Vec::new(),
        }
    }

    /// A method that fails has written nothing.
    pub async fn call(&mut self, writer: &mut HubWriter, call: &Call) -> Result<Json, StoreError> {
        let params = &call.params;
        let outcome = match call.method.as_str() {
            "updateconfig" => configs::update(writer, &params["config"]).await,
            "pushchaintip" => configs::note_tip(writer, params).await,
            "pushpriceround" => self.push_round(writer, params).await,
            "pushoracleprice" => self.push_oracle_price(writer, params).await,
            "pushpricereorg" => self.retract_prices(writer, params).await,
            "pushdexreorg" => self.retract_signed(writer, Mirrored::Matches, params).await,
            "pushxcallreorg" => self.retract_signed(writer, Mirrored::Calls, params).await,
            _ => Err(error("there is no such method")),
        };
        match outcome {
            Ok(result) => Ok(result),
            Err(Failure::Error(text)) => Ok(json!({ "error": text })),
            Err(Failure::Refused(reason)) => Ok(json!({ "accepted": false, "reason": reason })),
            Err(Failure::Store(error)) => Err(error),
        }
    }

    pub fn take_frames(&mut self) -> Vec<Bytes> {
        std::mem::take(&mut self.frames)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

fn error(text: impl Into<String>) -> Failure {
    Failure::Error(text.into())
}

fn refused(reason: impl Into<String>) -> Failure {
    Failure::Refused(reason.into())
}
