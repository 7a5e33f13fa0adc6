use std::cell::{Cell, RefCell};
use std::fmt;

use serde::Serialize;

/// The most faults of each severity to list, so that a huge file cannot produce a larger answer.
const LISTED: usize = 100;
const EXCERPT_CHARS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// An error or a warning in a file. Lines and columns count from 1, in characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    pub severity: Severity,
    pub line: usize,
    pub column: usize,
    /// The part of the file, such as `step 3`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub part: String,
    pub message: String,
    /// The likely fix.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hint: String,
}

impl Fault {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// After a file's name and a colon, this is the form that editors jump to.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(f, "{}:{}: {severity}: ", self.line, self.column)?;
        if !self.part.is_empty() {
            write!(f, "{}: ", self.part)?;
        }
        f.write_str(&self.message)?;
        if self.hint.is_empty() { Ok(()) } else { write!(f, " {}", self.hint) }
    }
}

/// The start of `text` in quotes, on one line, for a message.
pub(super) fn excerpt(text: &str) -> String {
    deskhand_base::text::excerpt(text, EXCERPT_CHARS)
}

/// Faults with byte offsets. `locate` converts those to lines and columns in one pass.
#[derive(Default)]
pub(super) struct Faults {
    found: RefCell<Vec<(usize, Fault)>>,
    errors: Cell<usize>,
    warnings: Cell<usize>,
}

impl Faults {
    pub fn add(&self, severity: Severity, offset: usize, part: &str, message: String, hint: String) {
        let count = self.count(severity);
        let (part, message, hint) = match count.replace(count.get() + 1) {
            ..LISTED => (part, message, hint),
            LISTED => {
                ("", format!("There are more like these; only the first {LISTED} are listed."), String::new())
            }
            _ => return,
        };
        // A fault is one line. A hint's later lines only repeat the position.
        let hint = hint.lines().next().unwrap_or_default().to_owned();
        let fault = Fault { severity, line: 1, column: 1, part: part.to_owned(), message, hint };
        self.found.borrow_mut().push((offset, fault));
    }

    pub fn has_errors(&self) -> bool {
        self.errors.get() > 0
    }

    pub fn lists_more(&self, severity: Severity) -> bool {
        self.count(severity).get() <= LISTED
    }

    fn count(&self, severity: Severity) -> &Cell<usize> {
        if severity == Severity::Error { &self.errors } else { &self.warnings }
    }

    pub fn locate(&self, text: &str) -> Vec<Fault> {
        let mut found = self.found.take();
        found.sort_by_key(|&(offset, _)| offset);
        let mut characters = text.char_indices().peekable();
        let (mut line, mut column) = (1, 1);
        let place = |(offset, fault): (usize, Fault)| {
            while let Some((at, c)) = characters.next_if(|&(at, _)| at < offset) {
                let ends_line = c == '\n' || (c == '\r' && !text[at + 1..].starts_with('\n'));
                (line, column) = if ends_line { (line + 1, 1) } else { (line, column + 1) };
            }
            Fault { line, column, ..fault }
        };
        found.into_iter().map(place).collect()
    }
}
