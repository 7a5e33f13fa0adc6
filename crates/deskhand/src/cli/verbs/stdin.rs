//! Text to type that comes through standard input.

use std::io::Read;

use deskhand_base::text::decode;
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
    decode(&bytes)
        .map(Into::into)
        .map_err(|_| refuse("is not UTF-8, nor UTF-16 with a byte order mark".into()))
}
