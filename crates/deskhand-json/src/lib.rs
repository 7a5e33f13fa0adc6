//! Internal to deskhand: JSON as people and agents save it, for flows and configs.
//!
//! Whatever has one plain meaning is read: byte-order marks, UTF-16, comments, trailing commas, a Markdown
//! fence, keys in any letter case, numbers in quotes. Whatever has two is a fault with a place and a fix.

mod backslash;
mod decode;
mod fault;
mod object;
pub mod schema;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use deskhand_base::limits;
use fault::Faults;
pub use fault::{Fault, Severity};
pub use object::{Keys, Object};
pub use value::Value;

pub struct Reading<T> {
    /// `None` if any fault is an error.
    pub value: Option<T>,
    /// In the order of their places.
    pub faults: Vec<Fault>,
}

/// Hands the top value of `bytes` to `interpret`, which reports what is wrong with it through the `Value`.
/// Whoever reads a file need read no more than one byte past `limits::FILE_BYTES`.
pub fn read<T>(bytes: &[u8], interpret: impl FnOnce(Value<'_>) -> Option<T>) -> Reading<T> {
    let faults = Faults::default();
    if bytes.len() > limits::FILE_BYTES {
        let message = format!("The file is over the limit of {} MB.", limits::FILE_BYTES >> 20);
        faults.add(Severity::Error, 0, "", message, "Split it into smaller files.".into());
        return Reading { value: None, faults: faults.locate("") };
    }
    let text = decode::text(bytes, &faults);
    let body = (!faults.has_errors()).then(|| decode::body(&text, &faults)).flatten();
    let value = body.and_then(|body| {
        let source = value::Source { text: &text[body.clone()], start: body.start, faults: &faults };
        let root = syntax::parse(&source)?;
        interpret(Value::root(&root, &source))
    });
    Reading { value: value.filter(|_| !faults.has_errors()), faults: faults.locate(&text) }
}

/// The text of a file, in whichever encoding `read` finds. `None` where that would be a fault.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let faults = Faults::default();
    let text = decode::text(bytes, &faults);
    (!faults.has_errors()).then(|| text.into_owned())
}

/// A name without what people vary in it: `Assert-Text` and `assert_text` both give `asserttext`.
/// A note stays as it is, so that `_text` is never taken for `text`.
pub fn fold(name: &str) -> String {
    if is_note(name) { name.to_owned() } else { deskhand_base::text::fold(name).replace(['_', '-', ' '], "") }
}

/// Whether a key is the author's own, which any object may hold and no reader looks at.
fn is_note(key: &str) -> bool {
    ["_", "x-", "X-"].iter().any(|start| key.starts_with(start))
}

/// The one of `names` that `given` is most likely a slip for.
pub fn nearest<'n>(given: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    const LONGEST_NAME: usize = 64;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let letters = |name: &str| {
        let mut letters: Vec<char> = name.chars().collect();
        letters.sort_unstable();
        letters
    };
    let given = fold(given);
    let score = |name: &'n str| {
        let folded = fold(name);
        let distance = strsim::osa_distance(&given, &folded);
        let shared_start = given.bytes().zip(folded.bytes()).take_while(|(a, b)| a == b).count();
        // Typing slips, a changed ending (`allowedApps`), or swapped words (`lockTarget`).
        let near =
            distance <= (folded.len() + 1) / 3 || shared_start >= 6 || letters(&given) == letters(&folded);
        near.then_some((distance, name))
    };
    names.into_iter().filter_map(score).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}
