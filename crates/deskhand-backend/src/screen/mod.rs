//! Windows, monitors, their pixels, and the overlay drawn over them.

mod capture;
mod overlay;
mod windows;

pub use capture::*;
pub use overlay::*;
pub use windows::*;
