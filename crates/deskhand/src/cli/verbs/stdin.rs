//! Text to type that comes through standard input.

use std::io::Read;

use deskhand_base::text::decode;
use deskhand_base::{ErrorType, Result};

/// It is taken exactly.
pub fn read(most_bytes: usize) -> Result<String> {
    let refuse = |problem: String| ErrorType::InvalidParameter.because(format!("Standard input {problem}."));
    let mut bytes = Vec::new();
    let mut input = std::io::stdin().take(most_bytes as u64 + 1);
    input.read_to_end(&mut bytes).map_err(|error| refuse(format!("cannot be read: {error}")))?;
    if bytes.len() > most_bytes {
        return Err(refuse(format!("is longer than the limit of {} MB", most_bytes >> 20)));
    }
    decode(&bytes)
        .map(Into::into)
        .map_err(|_| refuse("is not UTF-8, nor UTF-16 with a byte order mark".into()))
}
