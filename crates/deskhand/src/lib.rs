//! See and operate desktop applications and web pages through their accessibility tree.
//!
//! ```no_run
//! # fn main() -> deskhand::Result<()> {
//! let editor = deskhand::Desktop::current()?.launch("mousepad", &[])?;
//! let action = editor.locate("Edit#*").fill("Hello")?;
//! assert!(action.confirmed);
//! println!("{}", editor.snapshot()?);
//! # Ok(()) }
//! ```
//!
//! Every call blocks, and waits for its element instead of failing early. Success means that a person could have
//! done it and that the input was delivered. Start at [`Desktop`].

#[warn(missing_docs, missing_debug_implementations)]
mod api;
#[doc(hidden)]
pub mod cli;

pub use api::*;
pub use deskhand_attach::KeyFilter;
pub use deskhand_backend::{Button, Direction, Slant, TextRun};
pub use deskhand_base::ErrorType;
pub use deskhand_protocol::{Verb, results, verbs};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
