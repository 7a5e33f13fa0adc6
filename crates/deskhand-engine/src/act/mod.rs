//! The verbs that change something. Each finds its element, checks it, acts, and reads the effect back.

mod caret;
mod cell;
mod document;
mod field;
mod fill;
mod focus;
mod keyboard;
mod launch;
mod menu;
mod number;
mod pointer;
mod reveal;
mod scroll;
mod secret_entry;
mod seek;
mod select;
mod toggle;
mod typed;
mod window;

pub(crate) use self::menu::menu_path;
pub(crate) use self::secret_entry::SecretEntry;
pub(crate) use self::toggle::{Openness, Tick};
