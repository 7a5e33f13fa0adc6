//! The protocol's errors, and those of deskhand in its terms.

use deskhand_base::{Error, ErrorType};
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub status: u16,
    code: &'static str,
    pub message: String,
    /// deskhand's own error, with its candidates.
    cause: Option<Error>,
}

/// An error's name, and its HTTP status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code(&'static str, u16);

pub const CLICK_INTERCEPTED: Code = Code("element click intercepted", 400);
pub const INVALID_ARGUMENT: Code = Code("invalid argument", 400);
pub const INVALID_SELECTOR: Code = Code("invalid selector", 400);
pub const INVALID_SESSION: Code = Code("invalid session id", 404);
pub const INVALID_STATE: Code = Code("invalid element state", 400);
pub const NOT_INTERACTABLE: Code = Code("element not interactable", 400);
pub const NO_SUCH_ALERT: Code = Code("no such alert", 404);
pub const NO_SUCH_ELEMENT: Code = Code("no such element", 404);
pub const NO_SUCH_WINDOW: Code = Code("no such window", 404);
pub const OUT_OF_BOUNDS: Code = Code("move target out of bounds", 500);
/// The protocol has no error for a request that is not let in.
pub const REFUSED: Code = Code("unknown error", 403);
pub const SESSION_NOT_CREATED: Code = Code("session not created", 500);
pub const STALE_ELEMENT: Code = Code("stale element reference", 404);
pub const TIMEOUT: Code = Code("timeout", 500);
pub const UNKNOWN_COMMAND: Code = Code("unknown command", 404);
pub const UNKNOWN_ERROR: Code = Code("unknown error", 500);
pub const UNKNOWN_METHOD: Code = Code("unknown method", 405);
pub const UNSUPPORTED: Code = Code("unsupported operation", 500);

impl Code {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { status: self.1, code: self.0, message: message.into(), cause: None }
    }
}

impl Failure {
    #[must_use]
    pub fn into_code(self, code: Code) -> Self {
        Self { status: code.1, code: code.0, ..self }
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.0
    }

    pub fn to_json(&self) -> Value {
        let mut error = json!({"error": self.code, "message": self.message, "stacktrace": ""});
        if let Some(cause) = &self.cause {
            error["data"] = json!(cause);
        }
        error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ErrorType::*;
        let code = match error.kind {
            ElementNotFound | NoTextFound | ScrollExhausted => NO_SUCH_ELEMENT,
            MultipleMatches => INVALID_SELECTOR,
            ElementStale => STALE_ELEMENT,
            ElementDisabled | PatternNotSupported => NOT_INTERACTABLE,
            ElementCovered => CLICK_INTERCEPTED,
            NotApplied => INVALID_STATE,
            Timeout | AppUnresponsive => TIMEOUT,
            WindowNotFound | AppCrashed => NO_SUCH_WINDOW,
            InvalidParameter => INVALID_ARGUMENT,
            _ => UNKNOWN_ERROR,
        };
        let message = error.describe().trim_start_matches("error: ").to_owned();
        Self { cause: Some(error), ..code.because(message) }
    }
}

/// Reads a command's body, or one of a script's arguments.
pub fn read<T: serde::de::DeserializeOwned>(body: &Value) -> Result<T> {
    T::deserialize(body)
        .map_err(|error| INVALID_ARGUMENT.because(format!("The arguments cannot be read: {error}.")))
}
