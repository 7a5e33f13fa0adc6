//! The side that runs in the application.

pub mod events;
mod exports;
pub mod leases;
pub mod node;
mod oleacc;
mod properties;
mod server;
pub mod window;
