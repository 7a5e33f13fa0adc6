//! XPath 1.0 on the live tree. A library would need a copy of the whole tree for each search, and could not be stopped.

mod evaluate;
mod functions;
mod parse;
#[cfg(test)]
mod tests;

pub use self::evaluate::select;
pub use self::parse::{Expression, parse};
