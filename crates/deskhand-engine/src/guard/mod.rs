//! What the pipeline's guard stage is built from.

pub mod audit;
pub(crate) mod hotkey;
pub mod input_lock;
pub mod kill_switch;
mod lock_file;
pub mod registry;
pub mod secrets;
