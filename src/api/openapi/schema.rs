//! Short ways to write JSON Schema.

use serde_json::{Map, Value, json};

pub fn text() -> Value {
    json!({ "type": "string" })
}

pub fn integer() -> Value {
    json!({ "type": "integer" })
}

pub fn boolean() -> Value {
    json!({ "type": "boolean" })
}

pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> Value {
    json!({ "type": "string", "enum": Vec::from_iter(words) })
}

pub fn nullable(mut schema: Value) -> Value {
    match schema.as_object().map(Map::len) == Some(1) && schema["type"].is_string() {
        true => schema["type"] = json!([schema["type"], "null"]),
        false => schema = json!({ "anyOf": [schema, { "type": "null" }] }),
    }
    schema
}

pub fn array(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

/// An object with any keys.
pub fn map(values: Value) -> Value {
    json!({ "type": "object", "additionalProperties": values })
}

/// It has exactly these keys. One that ends in `?` may be absent.
pub fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let (mut described, mut required) = (Map::new(), Vec::new());
    for (name, schema) in properties {
        described.insert(name.trim_end_matches('?').into(), schema);
        required.extend((!name.ends_with('?')).then_some(name));
    }
    json!({
        "type": "object",
        "properties": described,
        "required": required,
        "additionalProperties": false,
    })
}

/// Lets an `object` have further keys.
pub fn open(mut object: Value) -> Value {
    object["additionalProperties"] = true.into();
    object
}
