//! The verbs that change something. Each finds its element, checks it, acts, and reads the effect back.

mod caret;
mod cell;
mod document;
mod field;
mod fill;
mod focus;
pub(crate) mod keyboard;
mod launch;
mod menu;
mod number;
mod pointer;
mod reveal;
mod scroll;
mod select;
mod toggle;
pub(crate) mod vision_fallback;
mod window;
