//! Internal to deskhand: the types that errors are made of, and so that every crate needs. These are the error itself,
//! the limits, geometry, roles, and the comparing and quoting of untrusted text. No I/O.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod error;
mod geometry;
pub mod limits;
mod role;
pub mod syntax;
pub mod text;

pub use error::{Candidate, Error, ErrorDetails, ErrorType, Repair, RepairKind, Result};
pub use geometry::{Point, Rect};
pub use role::Role;
