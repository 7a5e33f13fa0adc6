//! Ways to look at a tree. None of them talks to an application.

pub(crate) mod a11y;
pub mod picture;
pub mod snapshot;
pub mod sql;
