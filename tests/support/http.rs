//! A plain HTTP client, for the node's listeners and for litecoind.

use serde_json::Value;
use ureq::http::Request;

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub text: String,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

/// Each request has a connection of its own.
pub fn send(
    method: &str,
    address: &str,
    authorization: &str,
    body: &str,
) -> Result<Reply, ureq::Error> {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .build()
        .new_agent();
    let mut request = Request::builder()
        .method(method)
        .uri(format!("http://{address}"));
    if !authorization.is_empty() {
        request = request.header("Authorization", authorization);
    }
    let mut response = agent.run(request.body(body)?)?;
    let text = std::io::read_to_string(response.body_mut().as_reader())?;
    Ok(Reply {
        status: response.status().as_u16(),
        text,
    })
}

pub fn get(address: &str) -> Reply {
    tokio::task::block_in_place(|| send("GET", address, "", "").unwrap())
}

pub fn post(address: &str, authorization: &str) -> Reply {
    tokio::task::block_in_place(|| send("POST", address, authorization, "").unwrap())
}
