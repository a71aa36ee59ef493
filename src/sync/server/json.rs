//! Writes the protocol's JSON in a given order, and in pieces.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;

use crate::storage::registry::{Column, Value};

/// An object that is being written. Keys are our own names, which need no escaping.
pub struct Object {
    text: Vec<u8>,
    needs_comma: bool,
}

impl Default for Object {
    fn default() -> Self {
        Self {
            text: vec![b'{'],
            needs_comma: false,
        }
    }
}

impl Object {
    pub fn field(&mut self, key: &str, value: impl Serialize) {
        write_key(self.element(), key);
        write_json(&mut self.text, value);
    }

    /// Starts a nested object or array.
    pub fn open(&mut self, key: &str, bracket: u8) {
        write_key(self.element(), key);
        self.text.push(bracket);
        self.needs_comma = false;
    }

    pub fn close(&mut self, bracket: u8) {
        self.text.push(bracket);
        self.needs_comma = true;
    }

    /// Where to write the next member of whatever is open.
    pub fn element(&mut self) -> &mut Vec<u8> {
        if std::mem::replace(&mut self.needs_comma, true) {
            self.text.push(b',');
        }
        &mut self.text
    }

    /// Takes what has been written so far, if that is at least `bytes`.
    pub fn take_piece(&mut self, bytes: usize) -> Option<Vec<u8>> {
        (self.text.len() >= bytes).then(|| std::mem::take(&mut self.text))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.close(b'}');
        self.text
    }
}

pub fn write_row<'a>(text: &mut Vec<u8>, cells: impl Iterator<Item = (&'a Column, &'a Value)>) {
    text.push(b'{');
    for (position, (column, value)) in cells.enumerate() {
        if position > 0 {
            text.push(b',');
        }
        write_key(text, column.name);
        match value {
            Value::Null => write_json(text, ()),
            Value::Int(number) => write_json(text, number),
            Value::Text(string) => write_json(text, string),
            Value::Blob(bytes) => {
                text.extend_from_slice(br#"{"__xbin__":"#);
                write_json(text, BASE64.encode(bytes));
                text.push(b'}');
            }
        }
    }
    text.push(b'}');
}

fn write_key(text: &mut Vec<u8>, key: &str) {
    text.push(b'"');
    text.extend_from_slice(key.as_bytes());
    text.extend_from_slice(b"\":");
}

fn write_json(text: &mut Vec<u8>, value: impl Serialize) {
    serde_json::to_writer(text, &value).expect("plain values always serialise");
}
