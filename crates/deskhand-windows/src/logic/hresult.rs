//! What UI Automation's result codes mean to a user.

use deskhand_base::{Error, ErrorType};

pub const ELEMENT_NOT_ENABLED: u32 = 0x8004_0200;
pub const ELEMENT_NOT_AVAILABLE: u32 = 0x8004_0201;
pub const NOT_SUPPORTED: u32 = 0x8004_0204;
pub const TIMEOUT: u32 = 0x8013_1505;
pub const INVALID_OPERATION: u32 = 0x8013_1509;

const GONE: &str = "the element is gone";
const EXITED: &str = "the application has closed the connection";
const LACKING: &str = "it is not supported here";
const SILENT: &str = "the application does not answer";

const MEANINGS: &[(u32, ErrorType, &str)] = &[
    (ELEMENT_NOT_ENABLED, ErrorType::ElementDisabled, "the element is disabled"),
    (ELEMENT_NOT_AVAILABLE, ErrorType::ElementStale, GONE),
    (0x8004_0202, ErrorType::ElementCovered, "the element has no point to click"),
    (NOT_SUPPORTED, ErrorType::PatternNotSupported, LACKING),
    (TIMEOUT, ErrorType::AppUnresponsive, SILENT),
    (INVALID_OPERATION, ErrorType::NotApplied, "the element refused in its present state"),
    (0x8000_4001, ErrorType::PatternNotSupported, LACKING), // E_NOTIMPL
    (0x8000_4002, ErrorType::PatternNotSupported, LACKING), // E_NOINTERFACE
    (0x8002_0003, ErrorType::PatternNotSupported, LACKING), // DISP_E_MEMBERNOTFOUND, from MSAA
    (0x8007_0057, ErrorType::NotApplied, "the element refused the value"), // E_INVALIDARG
    (0x8013_1502, ErrorType::NotApplied, "the element refused the value"), // .NET's out of range
    (0x8007_0005, ErrorType::ElevatedTarget, "Windows denied access"), // E_ACCESSDENIED
    (0x8007_0578, ErrorType::ElementStale, "its window is gone"), // ERROR_INVALID_WINDOW_HANDLE
    (0x8004_01FD, ErrorType::ElementStale, GONE),           // CO_E_OBJNOTCONNECTED
    (0x8001_0108, ErrorType::ElementStale, GONE),           // RPC_E_DISCONNECTED
    (0x8001_0007, ErrorType::ElementStale, EXITED),         // RPC_E_SERVER_DIED
    (0x8001_0012, ErrorType::ElementStale, EXITED),         // RPC_E_SERVER_DIED_DNE
    (0x8007_06B5, ErrorType::ElementStale, EXITED),         // RPC_S_UNKNOWN_IF
    (0x8007_06BA, ErrorType::ElementStale, EXITED),         // RPC_S_SERVER_UNAVAILABLE
    (0x8007_06BE, ErrorType::ElementStale, EXITED),         // RPC_S_CALL_FAILED
    (0x8007_06BF, ErrorType::ElementStale, EXITED),         // RPC_S_CALL_FAILED_DNE
    (0x8001_0001, ErrorType::AppUnresponsive, SILENT),      // RPC_E_CALL_REJECTED
    (0x8001_010A, ErrorType::AppUnresponsive, SILENT),      // RPC_E_SERVERCALL_RETRYLATER
    (0x8007_05B4, ErrorType::AppUnresponsive, SILENT),      // ERROR_TIMEOUT
];

pub const ELEVATION_HINT: &str =
    "Start the application without administrator rights, or run deskhand from an elevated terminal.";

/// `doing` completes "Could not ...".
pub fn to_error(code: u32, doing: &str) -> Error {
    match MEANINGS.iter().find(|(known, ..)| *known == code) {
        Some(&(_, kind, meaning)) => {
            let error = kind.because(format!("Could not {doing}: {meaning}."));
            if kind == ErrorType::ElevatedTarget { error.with_hint(ELEVATION_HINT) } else { error }
        }
        None => {
            ErrorType::InternalError.because(format!("Could not {doing}: UI Automation error {code:#010X}."))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_map_to_error_types() {
        for (code, name) in [
            (0x8004_0200, "element_disabled"),
            (0x8004_0201, "element_stale"),
            (0x8004_0202, "element_covered"),
            (0x8004_0204, "pattern_not_supported"),
            (0x8013_1505, "app_unresponsive"),
            (0x8013_1509, "not_applied"),
            (0x8000_4001, "pattern_not_supported"),
            (0x8001_0108, "element_stale"),
            (0x8007_06BA, "element_stale"),
            (0x8007_0005, "elevated_target"),
        ] {
            assert_eq!(to_error(code, "read").kind.name(), name, "{code:#x}");
        }
    }

    #[test]
    fn an_unknown_code_is_named() {
        let error = to_error(0x8000_FFFF, "toggle it");
        assert_eq!(error.kind, ErrorType::InternalError);
        assert_eq!(error.message, "Could not toggle it: UI Automation error 0x8000FFFF.");
    }
}
