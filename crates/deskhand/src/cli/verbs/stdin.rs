//! Text to type that comes through standard input.

use std::io::Read;

use deskhand_base::{ErrorType, Result, limits};

/// It is taken exactly.
pub fn read() -> Result<String> {
    let refuse = |problem: String| ErrorType::InvalidParameter.because(format!("Standard input {problem}."));
    let mut bytes = Vec::new();
    let mut input = std::io::stdin().take(limits::TEXT_BYTES as u64 + 1);
    input.read_to_end(&mut bytes).map_err(|error| refuse(format!("cannot be read: {error}")))?;
    if bytes.len() > limits::TEXT_BYTES {
        return Err(refuse("is longer than the limit of 1 MB".into()));
    }
    let text = String::from_utf8(bytes)
        .map_err(|error| refuse(format!("is not UTF-8 at byte {}", error.utf8_error().valid_up_to() + 1)))?;
    // PowerShell starts what it pipes with a byte order mark.
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}
