//! A blocking D-Bus client that keeps many calls in flight. zbus encodes and decodes the messages.
//!
//! An application's main loop is the bottleneck of every read, so calls go out in large writes and never wait
//! for each other.

mod connection;
mod discovery;
mod socket;
pub(crate) mod toast;

pub(crate) use connection::{Call, Connection, Reply, lost, unresponsive};
pub(crate) use discovery::{
    accessibility_address, enable_accessibility, export_variables, session, starting,
};
pub(crate) use socket::Socket;
