//! Internal to deskhand: an application's tree of elements, the selectors that search it, and the diff of two trees.
//! It does no I/O, and is tested on trees written as text (`literal`).
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

pub mod cell;
pub mod diff;
mod element;
mod layers;
pub mod literal;
mod paragraphs;
mod partial;
pub mod selector;
pub mod shown;
mod tree;

pub use element::{Element, NodeId, Patterns, Range, States, WindowId};
pub use tree::{Children, Detail, Node, Presence, Surroundings, Tree, TreeBuilder};
