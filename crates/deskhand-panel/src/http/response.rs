//! Responses, and the security headers that all of them carry.

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use deskhand_base::{ErrorType, Result};
use serde_json::json;

use crate::api::Reply;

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

/// The status and message for a request that does not reach the API.
pub struct Rejection(pub StatusCode, pub &'static str);

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        new(self.0, JSON, json!(ErrorType::NotAllowed.because(self.1)).to_string())
    }
}

pub fn of(replied: Result<Reply>) -> Response {
    match replied {
        Ok(Reply::Json(value)) => new(StatusCode::OK, JSON, value.to_string()),
        Ok(Reply::Bytes(kind, bytes)) => new(StatusCode::OK, kind, bytes),
        Err(error) => new(StatusCode::UNPROCESSABLE_ENTITY, JSON, json!(error).to_string()),
    }
}

pub fn new(status: StatusCode, kind: &'static str, body: impl Into<Body>) -> Response {
    (status, [(header::CONTENT_TYPE, kind)], body.into()).into_response()
}

pub async fn add_security_headers(response: Response) -> impl IntoResponse {
    (HEADERS, response)
}
