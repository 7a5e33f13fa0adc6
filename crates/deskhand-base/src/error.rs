use std::fmt::{self, Write as _};
use std::ops::{Deref, DerefMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Rect, Role};

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! error_types {
    ($($variant:ident $name:literal $status:literal,)*) => {
        /// The `errorType` of a result.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum ErrorType {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl ErrorType {
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// 1: the UI did not do or show it. 2: bad input. 3: a guard. 4: the environment.
            pub const fn exit_status(self) -> u8 {
                match self {
                    $(Self::$variant => $status,)*
                }
            }
        }
    };
}

error_types! {
    ElementNotFound "element_not_found" 1,
    MultipleMatches "multiple_matches" 1,
    ElementStale "element_stale" 1,
    ElementDisabled "element_disabled" 1,
    ElementCovered "element_covered" 1,
    Timeout "timeout" 1,
    PatternNotSupported "pattern_not_supported" 1,
    NotApplied "not_applied" 1,
    ScrollExhausted "scroll_exhausted" 1,
    WindowNotFound "window_not_found" 1,
    AppUnresponsive "app_unresponsive" 1,
    AppCrashed "app_crashed" 1,
    NoTextFound "no_text_found" 1,
    NavigationFailed "navigation_failed" 1,
    PageCrashed "page_crashed" 1,
    InvalidParameter "invalid_parameter" 2,
    NotAllowed "not_allowed" 3,
    TargetLockViolation "target_lock_violation" 3,
    Stopped "stopped" 3,
    FocusLost "focus_lost" 3,
    NoDesktop "no_desktop" 4,
    BrowserUnavailable "browser_unavailable" 4,
    InputUnavailable "input_unavailable" 4,
    AccessibilityOff "accessibility_off" 4,
    ElevatedTarget "elevated_target" 4,
    LanguageNotSupported "language_not_supported" 4,
    InternalError "internal_error" 4,
}

impl ErrorType {
    /// Whether a guard refused, after which nothing more may be tried.
    #[doc(hidden)]
    pub const fn is_guard(self) -> bool {
        self.exit_status() == 3
    }

    /// An error of this type. `message` is one sentence that names the cause.
    #[doc(hidden)]
    pub fn because(self, message: impl Into<String>) -> Error {
        let mut message = message.into();
        // Descriptions such as "an unnamed Edit" are written for the middle of a sentence.
        if ["a ", "an ", "the "].iter().any(|article| message.starts_with(article)) {
            message[..1].make_ascii_uppercase();
        }
        Error(Box::new(ErrorDetails {
            kind: self,
            message,
            hint: None,
            candidates: Vec::new(),
            suggestion: None,
            expected: None,
            found: None,
        }))
    }
}

impl fmt::Display for ErrorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An element that may be the one that was meant, with a selector that picks it alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Candidate {
    pub selector: String,
    pub control_type: Role,
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub automation_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounding_rect: Option<Rect>,
    /// How it differs from what was asked for, such as "hidden in a closed menu".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// The likely selector of an element that has changed since a selector was written for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    /// It picks one element.
    pub selector: String,
    pub kind: RepairKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RepairKind {
    Renamed,
    Moved,
    RoleChanged,
}

impl RepairKind {
    pub const fn words(self) -> &'static str {
        match self {
            Self::Renamed => "renamed",
            Self::Moved => "moved",
            Self::RoleChanged => "given another role",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ErrorDetails {
    #[serde(rename = "errorType")]
    pub kind: ErrorType,
    #[serde(rename = "errorMessage")]
    pub message: String,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Repair>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
}

/// Any failure in deskhand. It is boxed to keep results small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(transparent)]
#[error("{}", .0.message)]
pub struct Error(Box<ErrorDetails>);

impl Error {
    pub fn element_gone() -> Self {
        ErrorType::ElementStale.because("The element is gone.").with_hint("Take a new snapshot.")
    }

    /// An internal error, which no user can fix.
    pub fn bug(message: impl Into<String>) -> Self {
        ErrorType::InternalError.because(message).with_hint("This is a bug in deskhand. Please report it.")
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn with_candidates(mut self, candidates: Vec<Candidate>) -> Self {
        self.candidates = candidates;
        self
    }

    #[must_use]
    pub fn with_mismatch(mut self, expected: impl Into<String>, found: impl Into<String>) -> Self {
        self.expected = Some(expected.into());
        self.found = Some(found.into());
        self
    }

    pub fn is(&self, kind: ErrorType) -> bool {
        self.kind == kind
    }

    /// An error as lines of text: its cause, what was expected and found, the candidates and the hint.
    pub fn describe(&self) -> String {
        let mut text = format!("error: {} [{}]", self.message, self.kind);
        for (label, detail) in [("expected", &self.expected), ("found", &self.found)] {
            // For a missing element, `expected` and `found` only repeat the message.
            if let Some(detail) = detail.as_ref().filter(|_| !self.is(ErrorType::ElementNotFound)) {
                let _ = write!(text, "\n  {label}: {detail:?}");
            }
        }
        if !self.candidates.is_empty() {
            text.push_str("\n  candidates:");
        }
        for candidate in &self.candidates {
            let _ = write!(text, "\n    {}", candidate.selector);
            if let Some(bounds) = candidate.bounding_rect {
                let _ = write!(text, "  at {bounds}");
            }
            if let Some(note) = &candidate.note {
                let _ = write!(text, "  ({note})");
            }
        }
        if let Some(Repair { selector, kind }) = &self.suggestion {
            let _ = write!(text, "\n  probably {}: {selector}", kind.words());
        }
        if let Some(hint) = &self.hint {
            let _ = write!(text, "\n  hint: {}", hint.replace('\n', "\n    "));
        }
        text
    }
}

impl Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetails {
        &mut self.0
    }
}
