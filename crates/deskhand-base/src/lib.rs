//! Internal to deskhand: the types that every crate needs. These are the error, the limits, geometry, roles, and
//! functions that compare and quote untrusted text. It does no I/O.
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
