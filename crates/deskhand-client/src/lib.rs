//! Internal to deskhand: how front ends reach an engine. A `Connection` holds one in this process, a `Client` renews
//! that when its desktop goes, and `daemon` keeps one between commands. Only this crate knows the platforms' crates.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod client;
mod connection;
pub mod daemon;
mod defaults;
pub mod logging;
mod no_desktop;
pub mod platform;
mod signals;

pub use client::Client;
pub use connection::{Connection, Desktop, Needs, Setup};
pub use defaults::Defaults;
pub use signals::Signals;
