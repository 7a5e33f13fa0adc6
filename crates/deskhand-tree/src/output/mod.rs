//! Trees, and the differences between two trees, as lines of text.

pub mod diff;
pub mod shown;
