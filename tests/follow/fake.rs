//! Sync servers that say what a test makes them say.

use std::sync::{Arc, Mutex};

use futures_util::stream::BoxStream;
use futures_util::{SinkExt, StreamExt, stream};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::broadcast;
use tokio_util::task::AbortOnDropHandle;
use warp::Filter;
use warp::http::Response;
use warp::path::FullPath;
use warp::ws::{Message, WebSocket, Ws};

pub struct Fake {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
    _server: AbortOnDropHandle<()>,
}

pub type Reply = Response<Vec<u8>>;

pub fn ok(body: impl ToString) -> Reply {
    Response::new(body.to_string().into_bytes())
}

pub fn status(code: u16) -> Reply {
    Response::builder().status(code).body(Vec::new()).unwrap()
}

impl Fake {
    /// Both are given a path with its query. `frames` gives `None` to refuse a subscription.
    pub async fn start(
        answer: impl Fn(&str) -> Reply + Clone + Send + Sync + 'static,
        frames: impl Fn(&str) -> Option<BoxStream<'static, String>> + Clone + Send + Sync + 'static,
    ) -> Self {
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let query = warp::query::raw().or(warp::any().map(String::new)).unify();
        let join = |path: FullPath, query: String| format!("{}?{query}", path.as_str());
        let path = warp::path::full().and(query).map(join);
        let sockets = warp::ws()
            .and(path)
            .and_then(move |upgrade: Ws, path: String| {
                let relay = |frames| upgrade.on_upgrade(|socket| relay(frames, socket));
                std::future::ready(frames(&path).map(relay).ok_or_else(warp::reject))
            });
        let log = requests.clone();
        let replies = path.map(move |path: String| {
            let path = path.trim_end_matches('?');
            log.lock().unwrap().push(path.into());
            tokio::task::block_in_place(|| answer(path))
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = warp::serve(sockets.or(replies)).incoming(listener).run();
        Self {
            url,
            requests,
            _server: AbortOnDropHandle::new(tokio::spawn(server)),
        }
    }

    pub fn requests(&self, prefix: &str) -> usize {
        let requests = self.requests.lock().unwrap();
        requests.iter().filter(|it| it.starts_with(prefix)).count()
    }

    /// Serves the Indexer DB alone, and sends subscribers a status and then what the test sends.
    pub async fn scripted(
        answer: impl Fn(&str) -> Reply + Clone + Send + Sync + 'static,
        first: String,
    ) -> (Self, broadcast::Sender<String>) {
        let sender = broadcast::Sender::new(1_024);
        let script = sender.clone();
        let frames = move |path: &str| {
            let next =
                async |mut it: broadcast::Receiver<String>| Some((it.recv().await.ok()?, it));
            let later = || stream::unfold(script.subscribe(), next);
            (path.contains("/indexer/"))
                .then(|| stream::iter([first.clone()]).chain(later()).boxed())
        };
        (Self::start(answer, frames).await, sender)
    }

    /// Passes on what a real node says, after `edit`, which is given the path and may drop a frame
    /// by making it null. Like a stock server, it knows none of the protocol's extensions.
    pub async fn proxy(
        node: String,
        edit: impl Fn(&str, &mut Value) + Clone + Send + Sync + 'static,
    ) -> Self {
        let (address, edit_frame) = (node.replace("http:", "ws:"), edit.clone());
        let answer = move |path: &str| {
            let path = path.trim_end_matches("?lookups=referenced");
            match fetch(&format!("{node}{path}")) {
                Ok(mut body) => {
                    edit(path, &mut body);
                    ok(in_order(&body))
                }
                Err(code) => status(code),
            }
        };
        let frames = move |path: &str| {
            let (path, edit) = (path.replace("?tables=all", ""), edit_frame.clone());
            let socket = stream::once(tokio_tungstenite::connect_async(format!("{address}{path}")));
            let messages =
                socket.flat_map(|it| stream::iter(it.ok()).flat_map(|(socket, _)| socket));
            let edited = messages.filter_map(move |message| {
                let text = message.ok().and_then(|it| it.into_text().ok());
                let mut frame = text.and_then(|it| serde_json::from_str::<Value>(&it).ok());
                frame.iter_mut().for_each(|frame| edit(&path, frame));
                std::future::ready(frame.filter(|it| !it.is_null()).map(|it| it.to_string()))
            });
            Some(edited.boxed())
        };
        Self::start(answer, frames).await
    }
}

async fn relay(mut frames: BoxStream<'static, String>, mut socket: WebSocket) {
    while let Some(frame) = frames.next().await {
        if socket.send(Message::text(frame)).await.is_err() {
            return;
        }
    }
}

fn fetch(url: &str) -> Result<Value, u16> {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    let response = agent.get(url).call().map_err(|error| match error {
        ureq::Error::StatusCode(code) => code,
        _ => 502,
    })?;
    let is_packed = response.headers().contains_key("content-encoding");
    let body = response.into_body().into_reader();
    match is_packed {
        true => serde_json::from_reader(flate2::read::GzDecoder::new(body)),
        false => serde_json::from_reader(body),
    }
    .map_err(|_| 502)
}

/// A `Value` sorts its keys, and a snapshot's `blocks` must come before its large tables.
fn in_order(body: &Value) -> String {
    let Some(blocks) = body["tables"].get("blocks") else {
        return body.to_string();
    };
    let mut rest = body.clone();
    rest["tables"].as_object_mut().unwrap().remove("blocks");
    let has_more = rest["tables"].as_object().is_some_and(|it| !it.is_empty());
    let first = format!(
        "\"tables\":{{\"blocks\":{blocks}{}",
        if has_more { "," } else { "" }
    );
    rest.to_string().replacen("\"tables\":{", &first, 1)
}
