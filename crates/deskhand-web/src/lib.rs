//! Internal to deskhand: a browser as a backend. Its tabs are windows, and the front tab's page is a tree.
//!
//! - `backend` implements the backend's traits, and `launch` starts a browser or connects to one.
//! - `script` bundles the scripts in `page/`, which read and query a document in the same way in every browser.
//! - `protocol` carries the scripts and input to Chromium (DevTools), Firefox (WebDriver BiDi) and WebKit (WebDriver).
//! - `state` holds the tabs, dialogs and downloads that a protocol reports.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod backend;
mod launch;
mod protocol;
mod script;
mod state;

pub use backend::open;
pub use launch::{StartDisplay, locate};
