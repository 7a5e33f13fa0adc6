//! Internal to deskhand: the live tree and the one pipeline that every command goes through.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod act;
mod application;
mod attend;
mod browsers;
mod command;
mod companions;
mod engine;
pub mod files;
pub mod guard;
mod home;
mod lifetime;
mod live;
mod look;
mod observe;
mod outcome;
mod person;
mod pipeline;
mod refs;
mod session;
pub mod timeline;
pub mod view;

pub use command::*;
pub use companions::FrameWindow;
pub use engine::Engine;
pub use home::Home;
pub use live::Scope;
pub use look::portrait::Portrait;
pub use observe::{Observation, Observe};
pub use outcome::*;
pub use pipeline::{Imminent, blocking_dialog};
pub use session::Session;

use deskhand_model::lock;
