//! The protocol's frames, gathered into few writes.

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Error;

use super::request::{Filter, Problem};
use crate::api::websocket::{Socket, push_text_header};
use crate::explorer::Object;
use crate::explorer::events::Event;
use crate::limits::explorer::WRITE_BYTES;

const END: &str = r#","schema_version":2}"#;

pub struct Wire {
    pub socket: Socket,
    unsent: Vec<u8>,
}

impl Wire {
    pub fn new(socket: Socket) -> Self {
        let unsent = Vec::new();
        Self { socket, unsent }
    }

    /// A frame that belongs to no chain.
    pub fn answer(&mut self, kind: &str, data: Value, id: Option<&Value>) {
        let now = jiff::Timestamp::now().as_millisecond();
        let head = format!(r#"{{"type":"{kind}","timestamp":{now},"data":{data}"#);
        self.push(&[&head, &echo(id), END]);
    }

    pub fn error(&mut self, (code, message): Problem, id: Option<&Value>) {
        self.answer("error", json!({ "code": code, "message": message }), id);
    }

    pub fn notice(&mut self, event: &Event, id: Option<&Value>) {
        let (head, data) = event.parts();
        self.push(&[head, data, &echo(id), END]);
    }

    pub fn event(&mut self, event: &Event, filter: &Filter, is_replayed: bool) {
        let (head, data) = event.parts();
        let fields = filter.fields.as_ref().filter(|_| event.kind != "REORG");
        let chosen = fields.map(|fields| {
            let mut all: Object = serde_json::from_str(data).unwrap_or_default();
            all.retain(|name, _| fields.contains(name));
            Value::from(all).to_string()
        });
        let cursor = filter.shows_cursors.then(|| event.cursor()).flatten();
        let cursor = cursor.map_or_else(String::new, |it| format!(r#","cursor":"{it}""#));
        let mark = if is_replayed {
            r#","catch_up":true"#
        } else {
            ""
        };
        self.push(&[head, chosen.as_deref().unwrap_or(data), mark, &cursor, END]);
    }

    pub async fn flush_if_full(&mut self) -> Result<(), Error> {
        match self.unsent.len() < WRITE_BYTES {
            true => Ok(()),
            false => self.flush().await,
        }
    }

    /// An idle socket keeps no buffer.
    pub async fn flush(&mut self) -> Result<(), Error> {
        match std::mem::take(&mut self.unsent) {
            frames if frames.is_empty() => Ok(()),
            frames => self.socket.write(frames.as_slice()).await,
        }
    }

    fn push(&mut self, pieces: &[&str]) {
        push_text_header(pieces.iter().map(|it| it.len()).sum(), &mut self.unsent);
        (pieces.iter()).for_each(|piece| self.unsent.extend_from_slice(piece.as_bytes()));
    }
}

fn echo(id: Option<&Value>) -> String {
    id.map_or_else(String::new, |id| format!(r#","id":{id}"#))
}
