//! Renders a tree as a snapshot, a picture, SQL rows or findings. Nothing here talks to an application.

pub(crate) mod a11y;
pub mod hit;
pub(crate) mod html;
pub mod picture;
pub mod snapshot;
pub mod sql;
