//! Seeing the keys that a person types into one window, before it does.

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

/// Gives the text to type instead of a `Stroke::Char`, or `None` to let the key pass untouched. The keyboard
/// waits for it.
pub type StrokeHandler = Box<dyn FnMut(Stroke) -> Option<String> + Send>;

/// Dropping it gives the keys back.
pub trait KeyHook: Send {
    /// Why keys may no longer come to it, if so. Only a new hook mends that.
    fn failure(&self) -> Option<String>;
}
