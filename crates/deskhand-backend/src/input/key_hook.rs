//! Intercepts the keys that the user types into one window.

/// One press of a key other than a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    /// A printable character, typed without Ctrl, Alt or the Windows key.
    Char(char),
    /// An accent that waits for the next key.
    Dead,
    /// The Compose key, which waits for the next two.
    Compose,
    Other,
}

/// Returns the text to type instead of a `Stroke::Char`, or `None` to pass the key on. The keyboard is blocked until it
/// returns.
pub type StrokeHandler = Box<dyn FnMut(Stroke) -> Option<String> + Send>;

/// Dropping this removes the hook.
pub trait KeyHook: Send {
    /// Why the hook may have stopped receiving keys. Only a new hook recovers from that.
    fn failure(&self) -> Option<String>;
}
