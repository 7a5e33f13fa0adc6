//! Every response, with the headers that confine the page.

use deskhand_base::{ErrorType, Result};
use http_body_util::Full;
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use serde_json::json;

use crate::api::Reply;

pub type Response = hyper::Response<Full<Bytes>>;

/// With trusted types on and no policy allowed, the browser itself refuses to turn any string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];
const JSON: &str = "application/json";

/// A request that does not reach the API.
#[derive(Clone, Copy, Debug)]
pub struct Refusal(pub StatusCode, pub &'static str);

impl Refusal {
    pub fn into_response(self) -> Response {
        new(self.0, JSON, json!(ErrorType::NotAllowed.because(self.1)).to_string().into())
    }
}

pub fn of(replied: Result<Reply>) -> Response {
    match replied {
        Ok(Reply::Json(value)) => new(StatusCode::OK, JSON, value.to_string().into()),
        Ok(Reply::Bytes(kind, bytes)) => new(StatusCode::OK, kind, bytes.into()),
        Err(error) => new(StatusCode::UNPROCESSABLE_ENTITY, JSON, json!(error).to_string().into()),
    }
}

pub fn new(status: StatusCode, kind: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
