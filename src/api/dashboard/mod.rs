//! The dashboard's files, which are compiled in as they are.

use warp::reply::{Reply, Response};

macro_rules! assets {
    ($($name:literal),+ $(,)?) => {
        [$(($name, include_str!(concat!("assets/", $name)))),+]
    };
}

const ASSETS: &[(&str, &str)] = &assets![
    "activity.js",
    "base.css",
    "chains.js",
    "charts.js",
    "dom.js",
    "index.html",
    "logo.svg",
    "main.js",
    "network.js",
    "node.js",
    "panels.css",
    "parts.js",
    "restart.js",
    "search.js",
    "tree.js"
];

pub fn asset(path: &str) -> Option<Response> {
    let path = if path.is_empty() { "index.html" } else { path };
    let (_, text) = ASSETS.iter().find(|(name, _)| *name == path)?;
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(warp::reply::with_header(*text, "content-type", kind).into_response())
}
