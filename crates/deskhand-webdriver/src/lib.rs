//! Internal to deskhand: a W3C WebDriver server for desktop applications. `docs/webdriver.md` describes it.
//!
//! `http` admits a request, `server` keeps the sessions, and `session` carries out their commands. `document` is the
//! tree as XML, which `xpath` searches.

mod document;
mod error;
mod http;
mod server;
mod session;
mod xpath;

use std::net::IpAddr;
use std::path::PathBuf;

use deskhand_client::Defaults;
use deskhand_os::Caller;

pub use self::http::Listener;

pub struct Settings {
    pub host: IpAddr,
    pub port: u16,
    /// The first part of every path.
    pub secret: Option<String>,
    pub max_sessions: usize,
    pub reports: PathBuf,
    /// With a private desktop in its setup, every session gets one.
    pub defaults: Defaults,
    pub caller: Caller,
}
