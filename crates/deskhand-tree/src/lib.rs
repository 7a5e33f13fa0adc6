//! Internal to deskhand: an application's tree of elements (`tree`), the selectors that search it (`selector`), and
//! its snapshots and diffs as text (`output`). It does no I/O, and is tested on trees written as text (`literal`).
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod output;
pub mod selector;
mod tree;

pub use output::{diff, shown};
pub use tree::element::{Element, NodeId, Patterns, Range, States, WindowId};
pub use tree::{Children, Detail, Node, Presence, Surroundings, Tree, TreeBuilder, cell, literal};
