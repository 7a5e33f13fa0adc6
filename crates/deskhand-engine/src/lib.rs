//! Internal to deskhand: the live tree and the one pipeline that every command goes through.
//!
//! `execute` is the entry. Each folder imports only those after it in this list: `services`, `act`, `look`, `pipeline`,
//! `view`, `live`, `guard`, `timeline`, `config`.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod act;
pub mod config;
mod diagnostics;
mod execute;
pub mod guard;
mod live;
mod look;
mod pipeline;
mod services;
pub mod timeline;
pub mod view;

pub use config::Home;
pub use diagnostics::log_outcome;
pub use live::Scope;
pub use pipeline::{Engine, PendingEffect, Session, blocking_dialog};
pub use services::observe::{Observation, Observe};
pub use services::overlays::FrameWindow;
pub use services::raw_input::{Held, RawInput};
pub use services::tree_view::TreeView;
pub use services::window_capture::WindowCapture;
