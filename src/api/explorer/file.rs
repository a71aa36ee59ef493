//! A published file, served so that no browser runs it.

use warp::reply::{Reply, Response};

use crate::api::reply::set_header;
use crate::explorer::queries::file::{File, Form};

pub fn response(file: File) -> Response {
    let (length, is_shown) = (file.bytes.len(), is_inert(&file.media_type));
    let mut response = file.bytes.into_response();
    let mut set = |name, value: &str| set_header(&mut response, name, value);
    match file.form {
        Form::Plain => {}
        Form::Encrypted => set("x-xchain-stored-form", "encrypted"),
        Form::Inflated { stored_length } => {
            set("x-xchain-compression", "deflate-raw");
            set("x-xchain-stored-length", &stored_length.to_string());
            set("x-xchain-original-length", &length.to_string());
        }
        Form::Compressed(problem) => {
            set("x-xchain-stored-form", "compressed");
            set("x-xchain-compression-error", problem);
        }
    }
    if is_shown && matches!(file.form, Form::Plain | Form::Inflated { .. }) {
        set("content-type", &file.media_type);
    } else {
        set("content-type", "application/octet-stream");
        set("content-disposition", "attachment");
    }
    set("content-security-policy", "default-src 'none'; sandbox");
    response
}

/// SVG, like every other kind of XML, can hold scripts.
fn is_inert(media_type: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "!#$&^_.+-".contains(c);
    match media_type.split_once('/') {
        Some(("image" | "audio" | "video", kind)) => {
            !kind.is_empty() && kind.chars().all(is_word) && !kind.ends_with("xml")
        }
        other => matches!(other, Some(("application", "pdf" | "json"))),
    }
}
