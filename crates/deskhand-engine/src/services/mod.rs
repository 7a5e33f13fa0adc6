//! What front ends ask of the engine besides a verb. It passes the same guards.

mod desktop;
pub(crate) mod observe;
pub(crate) mod overlays;
mod person;
pub(crate) mod window_capture;
