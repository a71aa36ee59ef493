//! `/validator-heartbeat` and `/validator-status`.

use serde_json::{Value, json};
use warp::http::StatusCode;

use super::public::{Api, Place};
use super::reply::{self, Answer, Refusal};
use super::status::{dated, nested};
use crate::lock::Lock;
use crate::protocol::js;
use crate::sync::Service;

const LONGEST_NAME: usize = 256;

pub fn heartbeat(place: Place, body: &[u8]) -> Answer {
    let service = place.service()?;
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let name = body["validator_id"].as_str();
    let name = name.filter(|name| js::utf16_len(name) <= LONGEST_NAME);
    let name = name
        .map(js::trim)
        .filter(|name| !name.is_empty())
        .ok_or_else(|| {
            Refusal::bad_request("validator_id must be a non-empty string (max 256 chars)")
        })?;
    let height = whole_number(&body["applied_height"])
        .ok_or_else(|| Refusal::bad_request("applied_height must be a non-negative integer"))?;
    let time = match &body["applied_block_time"] {
        Value::Null => None,
        Value::Number(time) => Some(time.clone()).filter(|time| time.as_f64() != Some(0.0)),
        _ => return Err(Refusal::bad_request("applied_block_time must be a number")),
    };
    let expected = &place.api.gate.settings.expected_validators;
    match service
        .validators
        .locked()
        .record(name, height, time, expected)
    {
        true => reply::ok(&json!({ "ok": true })),
        false => Err(Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "Too many validators",
        )),
    }
}

/// JSON does not tell 5 from 5.0.
pub fn whole_number(value: &Value) -> Option<u64> {
    let float = value.as_f64().filter(|it| *it >= 0.0 && it.fract() == 0.0);
    value.as_u64().or(float.map(|it| it as u64))
}

pub fn of_one(place: Place) -> Answer {
    reply::ok(&dated(place.label(report(place.api, place.service()?))))
}

pub fn of_all(api: &Api) -> Answer {
    reply::ok(&nested(
        api.services().map(|it| (it.topic, report(api, it))),
    ))
}

fn report(api: &Api, service: &Service) -> Value {
    let tip = service.feed.audience().height();
    let expected = &api.gate.settings.expected_validators;
    service.validators.locked().report(tip, expected)
}
