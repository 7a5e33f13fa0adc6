//! Internal to deskhand: JSON as people and agents save it, for flows and configs.
//!
//! Unambiguous variations are accepted: byte order marks, UTF-16, comments, trailing commas, a Markdown fence,
//! keys in any letter case, numbers in quotes. Anything ambiguous is a fault with a position and a fix.
//! `markdown` and `syntax` parse, `value` and `object` read typed values, `schema` describes them, and `edit` adds to a list.

mod edit;
mod fault;
mod markdown;
mod object;
pub mod schema;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use deskhand_base::limits;
use deskhand_base::text::decode;
pub use edit::append;
use fault::Faults;
pub use fault::{Fault, Severity};
pub use object::{Keys, Object};
pub use value::Value;

pub struct Reading<T> {
    /// `None` if any fault is an error.
    pub value: Option<T>,
    /// In the order of their positions.
    pub faults: Vec<Fault>,
}

/// Passes the root value of `bytes` to `interpret`, which reports faults through the `Value`.
/// Callers need to read at most one byte more than `limits::FILE_BYTES` of a file.
pub fn read<T>(bytes: &[u8], interpret: impl FnOnce(Value<'_>) -> Option<T>) -> Reading<T> {
    let faults = Faults::default();
    if bytes.len() > limits::FILE_BYTES {
        let message = format!("The file is over the limit of {} MB.", limits::FILE_BYTES >> 20);
        faults.add(Severity::Error, 0, "", message, "Split it into smaller files.".into());
        return Reading { value: None, faults: faults.locate("") };
    }
    let (text, unreadable) = match decode(bytes) {
        // UTF-32, and UTF-16 with no byte order mark, give a zero among the first characters.
        Ok(text) => (text.clone(), text.trim_end_matches('\0').find('\0').filter(|&at| at < 4)),
        Err(text) => (text.clone(), text.find(['\u{FFFD}', '\0'])),
    };
    if let Some(at) = unreadable {
        let message = "This is neither UTF-8 nor UTF-16 with a byte order mark.";
        faults.add(Severity::Error, at, "", message.into(), "Save the file as UTF-8.".into());
    }
    let body = (!faults.has_errors()).then(|| markdown::body(&text, &faults)).flatten();
    let value = body.and_then(|body| {
        let ends_line = |&(at, end): &(usize, &str)| end == "\n" || !text[at + 1..].starts_with('\n');
        let line_ends: Vec<_> =
            text.match_indices(['\n', '\r']).filter(ends_line).map(|(at, _)| at).collect();
        let source = value::Source {
            text: &text[body.clone()],
            start: body.start,
            faults: &faults,
            line_ends: &line_ends,
        };
        let root = syntax::parse(&source)?;
        interpret(Value::root(&root, &source))
    });
    Reading { value: value.filter(|_| !faults.has_errors()), faults: faults.locate(&text) }
}
