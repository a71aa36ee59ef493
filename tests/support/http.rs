//! A plain HTTP client, for the node's listeners and for litecoind.

use flate2::read::GzDecoder;
use serde_json::Value;
use ureq::http::{HeaderMap, Request};

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Unpacked, if it came compressed.
    pub text: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

pub fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None);
    config.http_status_as_error(false).build().new_agent()
}

/// Each request has a connection of its own.
pub fn send(
    method: &str,
    address: &str,
    authorization: &str,
    body: &str,
) -> Result<Reply, ureq::Error> {
    let headers = [("Authorization", authorization)];
    send_with(
        method,
        address,
        &headers[..usize::from(!authorization.is_empty())],
        body,
    )
}

pub fn send_with(
    method: &str,
    address: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Result<Reply, ureq::Error> {
    let mut request = Request::builder()
        .method(method)
        .uri(format!("http://{address}"));
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let mut response = agent().run(request.body(body)?)?;
    let headers = response.headers().clone();
    let body = response.body_mut().as_reader();
    let text = match headers.contains_key("content-encoding") {
        true => std::io::read_to_string(GzDecoder::new(body))?,
        false => std::io::read_to_string(body)?,
    };
    Ok(Reply {
        status: response.status().as_u16(),
        headers,
        text,
    })
}

pub fn get(address: &str) -> Reply {
    tokio::task::block_in_place(|| send("GET", address, "", "").unwrap())
}

pub fn post(address: &str, authorization: &str) -> Reply {
    tokio::task::block_in_place(|| send("POST", address, authorization, "").unwrap())
}
