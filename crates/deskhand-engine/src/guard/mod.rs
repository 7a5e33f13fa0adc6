//! The guards' building blocks: the audit log, the kill switch, the input lock and secrets.

pub mod audit;
pub(crate) mod hotkey;
pub mod input_lock;
pub mod kill_switch;
mod lock_file;
pub mod registry;
pub mod secrets;
pub mod watchdog;
