//! Tables and arithmetic that call nothing of Windows, and so are tested on every platform.

pub mod clipboard_formats;
pub mod command_line;
pub mod coordinates;
pub mod dotnet;
pub mod hresult;
pub mod key_pacing;
pub mod keymap;
pub mod launchers;
pub mod pixels;
pub mod properties;
pub mod qt;
pub mod viewport;
pub mod window_kind;
