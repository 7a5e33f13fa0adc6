//! Internal to deskhand: trees, selectors, key chords, errors and the backend traits. No I/O.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

pub mod backend;
mod caller;
pub mod cell;
pub mod diff;
mod element;
mod error;
mod geometry;
pub mod json;
pub mod keys;
mod layers;
pub mod limits;
pub mod literal;
mod nesting;
mod origins;
mod paragraphs;
mod partial;
mod progress;
mod role;
pub mod selector;
pub mod shown;
pub mod syntax;
pub mod text;
mod threads;
mod tree;

pub use caller::Caller;
pub use element::{Element, NodeId, Patterns, Range, States};
pub use error::{Candidate, Error, ErrorDetails, ErrorType, Result};
pub use geometry::{Point, Rect};
pub use nesting::x11_server;
pub use origins::{Origin, Origins};
pub use progress::{Cancel, LogEntry, LogLevel, Progress, millis};
pub use role::Role;
pub use threads::{lock, spawn};
pub use tree::{Children, Detail, Node, Presence, Surroundings, Tree, TreeBuilder};
