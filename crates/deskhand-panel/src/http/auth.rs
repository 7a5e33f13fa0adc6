//! Access control. Other users of this machine can reach the port, and so can any page in a local browser.
//!
//! A link holds a one-time code, because links can be read: in a terminal, even by a stopped agent, and in the
//! process list. The page exchanges the code for the token, which is never displayed. The token travels in a
//! header and not in a cookie, since browsers send a host's cookies to all of its ports.

use std::sync::Mutex;

use axum::http::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use subtle::ConstantTimeEq;

use super::response::Rejection;

pub struct Auth {
    port: u16,
    token: String,
    code: Mutex<Option<String>>,
}

impl Auth {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: random()?, code: Mutex::default() })
    }

    pub fn new_link(&self) -> Result<String> {
        Ok(format!("http://127.0.0.1:{}/#code={}", self.port, lock(&self.code).insert(random()?)))
    }

    pub fn redeem(&self, given: &[u8]) -> Result<&str, Rejection> {
        let redeemed = lock(&self.code).take_if(|code| code.as_bytes().ct_eq(given).into());
        let rejection = Rejection(StatusCode::UNAUTHORIZED, "This link has been used, or is not the newest.");
        redeemed.map(|_| self.token.as_str()).ok_or(rejection)
    }

    pub fn check_user(&self, peer_port: u16) -> Result<(), Rejection> {
        let message = "This panel is another user's. Start your own with `deskhand panel`.";
        require(!deskhand_os::is_another_user(self.port, peer_port), message)
    }

    /// Stops DNS rebinding: a site whose name resolves to 127.0.0.1 still sends that name.
    pub fn check_host(&self, headers: &HeaderMap) -> Result<(), Rejection> {
        let host = only(headers, HOST).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_own = matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string();
        require(is_own, "The panel answers only as 127.0.0.1 or localhost, on the port that it printed.")
    }

    /// Call `check_host` first, since this compares the origin with the host.
    pub fn check_origin(&self, headers: &HeaderMap) -> Result<(), Rejection> {
        let origin = only(headers, ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
        require(origin.is_some() && origin == only(headers, HOST), "The panel answers only its own page.")
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Rejection> {
        let given = only(headers, AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let is_right: bool = given.unwrap_or_default().as_bytes().ct_eq(self.token.as_bytes()).into();
        is_right.then_some(()).ok_or(Rejection(StatusCode::UNAUTHORIZED, "This browser has not been let in."))
    }
}

fn require(is_allowed: bool, message: &'static str) -> Result<(), Rejection> {
    is_allowed.then_some(()).ok_or(Rejection(StatusCode::FORBIDDEN, message))
}

/// `None` if the header is missing or repeated.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn random() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| {
        ErrorType::InternalError
            .because(format!("The system gives no random numbers for the token: {error}."))
    })?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
