//! Internal to deskhand: the panel, a local web page and its server.
//!
//! `http` decides who may ask, `api` translates what they ask, and the folder `page` is what the browser runs.
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod activity;
mod api;
mod host;
mod http;

pub use host::{Host, Setup, Starter};
pub use http::{Handle, Panel};
