//! Routes that describe themselves: one definition matches a request and writes `/openapi.json`.

pub mod schema;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use self::schema::{object, open, text};

/// A `GET` route. `{name}` in its path stands for one segment.
pub struct Operation {
    path: String,
    description: Value,
}

impl Operation {
    pub fn new(tag: &str, path: impl Into<String>, summary: &str) -> Self {
        let path = path.into();
        let words = path.split(['/', '{', '}', '-', '.']);
        let id = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
        let refusal = json!({ "$ref": "#/components/responses/Refusal" });
        let description = json!({
            "operationId": id,
            "tags": [tag],
            "summary": summary,
            "parameters": [],
            "responses": { "4XX": refusal, "5XX": refusal },
        });
        Self { path, description }
    }

    /// It is a segment if the path names it, and otherwise an optional part of the query string.
    pub fn parameter(mut self, name: &str, meaning: &str, schema: Value) -> Self {
        let is_segment = self.path.contains(&format!("{{{name}}}"));
        let parameters = self.description["parameters"].as_array_mut();
        parameters.expect("`new` made a list").push(json!({
            "name": name,
            "in": if is_segment { "path" } else { "query" },
            "required": is_segment,
            "description": meaning,
            "schema": schema,
        }));
        self
    }

    pub fn json(self, schema: Value) -> Self {
        self.content("application/json", schema)
    }

    pub fn content(mut self, media_type: &str, schema: Value) -> Self {
        self.description["responses"]["200"] =
            json!({ "description": "OK", "content": { media_type: { "schema": schema } } });
        self
    }
}

/// A group of routes. `H` is whatever tells the group how to answer one.
pub struct Routes<H>(Vec<(Vec<String>, Operation, H)>);

impl<H> FromIterator<(Operation, H)> for Routes<H> {
    fn from_iter<I: IntoIterator<Item = (Operation, H)>>(routes: I) -> Self {
        let with_segments = |(operation, handler): (Operation, H)| {
            let segments = operation.path.split('/').skip(1).map(String::from);
            (segments.collect(), operation, handler)
        };
        Self(routes.into_iter().map(with_segments).collect())
    }
}

impl<H> Routes<H> {
    /// The first route that fits, and its `{segments}` in order, percent-decoded. The fixed words
    /// may be in any case.
    pub fn find(&self, segments: &[&str]) -> Option<(&H, Vec<String>)> {
        let is_open = |word: &str| word.starts_with('{');
        let fits = |(word, given): (&String, &&str)| match is_open(word) {
            true => !given.is_empty(),
            false => word.eq_ignore_ascii_case(given),
        };
        let (words, _, handler) = self.0.iter().find(|(words, ..)| {
            words.len() == segments.len() && words.iter().zip(segments).all(fits)
        })?;
        let given = words.iter().zip(segments).filter(|(word, _)| is_open(word));
        let decoded = given.map(|(_, given)| percent_decode_str(given).decode_utf8_lossy().into());
        Some((handler, decoded.collect()))
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.0.iter().map(|(_, operation, _)| operation)
    }
}

pub fn document<'a>(operations: impl Iterator<Item = &'a Operation>) -> Value {
    let paths = operations.map(|it| (it.path.clone(), json!({ "get": it.description })));
    let refusal = open(object([("error", text()), ("code", text())]));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "xchaind", "version": env!("CARGO_PKG_VERSION") },
        "paths": Value::from_iter(paths),
        "security": [{}, { "key": [] }],
        "components": {
            "securitySchemes": {
                "key": { "type": "http", "scheme": "bearer", "description": "If `api.key` is set" },
            },
            "responses": { "Refusal": {
                "description": "`error` says why, and `code` is its fixed name",
                "content": { "application/json": { "schema": refusal } },
            } },
        },
    })
}
