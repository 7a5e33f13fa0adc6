//! Internal to deskhand: each verb's arguments, result, help and examples, and the request and outcome that carry them.
//! Every front end is derived from the definitions in `verbs.rs`.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod argument;
mod condition;
mod definition;
mod macros;
mod offset;
mod outcome;
pub mod parse;
mod request;
pub mod results;
#[cfg(test)]
mod tests;
pub mod verbs;

pub use argument::{Argument, Kind, Shorthand};
pub use condition::{Condition, TextExtent, TextTest};
pub use definition::{Access, Definition, Perform, Verb, schema};
pub use offset::{Offset, Waypoint};
pub use outcome::*;
pub use request::*;
pub use results::Output;
pub use verbs::Command;
