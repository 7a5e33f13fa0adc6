//! A desktop in memory, for fast tests of the engine. Its applications can lag, lie, freeze and crash on demand.
//!
//! It is a whole backend that depends on the backend traits alone. What real toolkits do is tested against them.

mod accessibility;
mod application;
mod backend;
mod input;
mod widgets;

pub use application::{FakeApp, Fault};
pub use backend::FakeDesktop;
pub use widgets::Widgets;
