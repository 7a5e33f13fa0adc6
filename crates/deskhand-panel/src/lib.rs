//! Internal to deskhand: the panel, a local web page and its server.
//!
//! `http` decides who may ask, `api` translates what they ask, and the folder `page` is what the browser runs.
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod activity;
mod api;
mod http;
mod setup;

pub use http::{Handle, Panel};
pub use setup::{Setup, Starter};
