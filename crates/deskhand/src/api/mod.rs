//! The library: one more front end, which turns method calls into the engine's commands.

mod application;
mod attachment;
mod desktop;
mod flow;
mod locator;
mod results;

pub use application::Application;
pub use attachment::Attachment;
pub use desktop::{Browser, Desktop};
pub use flow::{Flow, Report};
pub use locator::Locator;
pub use results::{Action, Bounds, Element, Error, Reply, Result, Window};
