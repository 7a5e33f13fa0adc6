//! Internal to deskhand: a browser as a backend. Its tabs are windows, and the front tab's page is a tree.
//!
//! The scripts in `page/` read and query a document, the same in every browser. `protocol` carries them and real
//! input to Chromium (DevTools), Firefox (WebDriver BiDi) and WebKit (WebDriver).
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod backend;
mod capture;
mod dialog;
mod downloads;
mod hub;
mod input;
mod launch;
mod loading;
mod mirror;
mod protocol;
mod row;
mod running;
mod script;
mod tabs;
mod tree;

use std::sync::Arc;

use deskhand_backend::{Backend, Browser};
use deskhand_base::Result;
use deskhand_os::{Caller, lock};
pub use launch::locate;

/// Starts an invisible display, for a browser that has no headless mode. It gives the environment of programs on
/// that display, and what keeps it up.
pub type StartDisplay = fn(&Caller) -> Result<(Caller, Box<dyn Send>)>;

/// The browser starts with the first navigation, and ends when this is dropped.
pub fn open(browser: Browser, start_display: StartDisplay) -> Arc<dyn Backend> {
    Arc::new(backend::Web::new(browser, start_display))
}
