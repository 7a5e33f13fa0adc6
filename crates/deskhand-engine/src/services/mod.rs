//! Services for front ends, besides verbs. They pass the same guards.

mod desktop;
mod host;
pub(crate) mod observe;
pub(crate) mod overlays;
pub(crate) mod raw_input;
pub(crate) mod tree_view;
mod user_input;
pub(crate) mod window_capture;
