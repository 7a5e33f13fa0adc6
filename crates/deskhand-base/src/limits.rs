//! Sizes past which deskhand refuses input or cuts a tree.

use std::time::Duration;

pub const FILE_BYTES: usize = 16 * 1024 * 1024;
pub const FLOW_STEPS: usize = 10_000;
pub const JSON_DEPTH: usize = 128;
pub const SELECTOR_BYTES: usize = 4 * 1024;
pub const TEXT_BYTES: usize = 1024 * 1024;
pub const CLIPBOARD_BYTES: usize = 64 * 1024 * 1024;
pub const HOLD_MS: u32 = 60_000;
pub const SCROLL_NOTCHES: u32 = 10_000;
pub const SQL_TIME: Duration = Duration::from_secs(2);
pub const TREE_ELEMENTS: usize = 500_000;
pub const TREE_DEPTH: usize = 2_000;
/// An element's `value` holds at most this many characters; `Accessibility::text` gives the rest.
pub const VALUE_CHARS: usize = 4_096;
/// The limit for the text that the key filter types for one key, during which the keyboard is blocked.
pub const KEY_REPLACEMENT_CHARS: usize = 256;
