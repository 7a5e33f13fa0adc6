//! What the clipboards of X11 and Wayland share.

pub mod formats;
pub mod owner;

use deskhand_base::{Error, ErrorType};

pub fn changed_meanwhile() -> Error {
    ErrorType::InputUnavailable
        .because("Something else was copied just now, so nothing was pasted.")
        .with_hint("Try again.")
}

pub fn too_large() -> Error {
    ErrorType::InvalidParameter
        .because("The clipboard's content is past the limit of 64 MB.")
        .with_hint("Copy less.")
}

pub fn owner_is_silent() -> Error {
    ErrorType::AppUnresponsive
        .because("The program that holds the clipboard does not answer.")
        .with_hint("Wait for it, or replace the content with `clipboard --set`.")
}
