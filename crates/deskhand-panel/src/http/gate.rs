//! Who may ask. Other users of this machine reach the port too, and so does any page that a browser here shows.
//!
//! A link holds a code that works once, because links are seen: in a terminal, which a stopped agent can still
//! read, and in the list of processes. The page trades it for the token, which is never shown. That travels in a
//! header and not in a cookie, since browsers send a host's cookies to all of its ports.

use std::sync::Mutex;

use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use hyper::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use hyper::{HeaderMap, StatusCode};
use subtle::ConstantTimeEq;

use super::response::Refusal;

pub struct Gate {
    port: u16,
    token: String,
    code: Mutex<Option<String>>,
}

impl Gate {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: random()?, code: Mutex::default() })
    }

    pub fn new_link(&self) -> Result<String> {
        Ok(format!("http://127.0.0.1:{}/#code={}", self.port, lock(&self.code).insert(random()?)))
    }

    pub fn redeem(&self, given: &[u8]) -> Result<&str, Refusal> {
        let redeemed = lock(&self.code).take_if(|code| code.as_bytes().ct_eq(given).into());
        let refusal = Refusal(StatusCode::UNAUTHORIZED, "This link has been used, or is not the newest.");
        redeemed.map(|_| self.token.as_str()).ok_or(refusal)
    }

    pub fn check_user(&self, peer_port: u16) -> Result<(), Refusal> {
        let refusal = Refusal(
            StatusCode::FORBIDDEN,
            "This panel is another user's. Start your own with `deskhand panel`.",
        );
        if deskhand_os::is_another_user(self.port, peer_port) { Err(refusal) } else { Ok(()) }
    }

    /// A site whose name has been pointed at 127.0.0.1 still sends that name.
    pub fn check_host(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let host = only(headers, HOST).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_own = matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string();
        is_own.then_some(()).ok_or(Refusal(
            StatusCode::FORBIDDEN,
            "The panel answers only as 127.0.0.1 or localhost, on the port that it printed.",
        ))
    }

    /// For a request whose host has passed.
    pub fn check_origin(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let origin = only(headers, ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
        let is_own = origin.is_some() && origin == only(headers, HOST);
        is_own.then_some(()).ok_or(Refusal(StatusCode::FORBIDDEN, "The panel answers only its own page."))
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let given = only(headers, AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let is_right: bool = given.unwrap_or_default().as_bytes().ct_eq(self.token.as_bytes()).into();
        is_right.then_some(()).ok_or(Refusal(StatusCode::UNAUTHORIZED, "This browser has not been let in."))
    }
}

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
