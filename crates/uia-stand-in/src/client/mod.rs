//! The side that runs in the client.

mod automation;
mod element;
mod events;
mod patterns;
mod server;
mod text;
