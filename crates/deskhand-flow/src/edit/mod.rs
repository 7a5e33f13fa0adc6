//! Changes to a flow's text that keep its comments and layout: `append` adds a step, and `mend` replaces a selector.

mod append;
mod mend;
#[cfg(test)]
mod tests;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_json::{self as json, Value};

pub use self::append::{NewStep, append};
pub(crate) use self::mend::replaced_selector;
pub use self::mend::{Edited, locate, mend};

/// Passes the flow's root to `work`. Only broken JSON is refused, since a flow that is being written may have faults.
fn with_root<T>(text: &str, work: impl FnOnce(&Value<'_>) -> Result<T>) -> Result<T> {
    let reading = json::read(text.as_bytes(), |root| root.entries().map(|_| work(&root)));
    reading.value.unwrap_or_else(|| {
        let fault = reading.faults.iter().find(|fault| fault.is_error());
        let fault = fault.ok_or_else(|| Error::bug("The flow cannot be read, and has no fault."))?;
        Err(refusal(
            format!("The flow cannot be read at line {}. {}", fault.line, fault.message),
            &fault.hint,
        ))
    })
}

fn refusal(message: impl Into<String>, hint: &str) -> Error {
    ErrorType::InvalidParameter.because(message.into()).with_hint(hint)
}
