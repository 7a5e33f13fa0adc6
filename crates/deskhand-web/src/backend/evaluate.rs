//! Runs the user's script among the page's own.

use deskhand_backend::Progress;
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Running;
use crate::protocol::{Frame, parse};
use crate::script::EVALUATE;
use crate::state::{Fault, is_timeout};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Evaluated {
    Value(Value),
    Thrown(String),
    Unparsed(String),
}

impl Running {
    /// Gives the script's value as JSON.
    pub fn evaluate(&self, script: &str, progress: &Progress) -> Result<String> {
        // This refuses a page outside the allowed origins.
        self.about(progress)?;
        let frame = Frame::of_tab(&self.front()?);
        self.shared.check_ready(&frame.tab)?;
        // An expression, statements whose last value counts, and a function's body. Only one that parses is run.
        let forms = [
            format!("async () => ({script}\n)"),
            format!(
                "function () {{ return eval({}); }}",
                json!(format!("void (this.hasBegun = true);{script}"))
            ),
            format!("async () => {{{script}\n}}"),
        ];
        let mut cause = String::new();
        for (index, form) in forms.iter().enumerate() {
            self.note_action();
            let expression = format!("({})({form}, {})", *EVALUATE, index != 1);
            let answer =
                self.protocol.evaluate(&frame, &expression, progress).map_err(|fault| match fault {
                    Fault::Failed(error) if is_timeout(&error) => ErrorType::Timeout
                        .because("The script has not finished in time, and may still be running.")
                        .with_hint("Give a longer timeout."),
                    other => other.into(),
                })?;
            match answer.map_or_else(|cause| Ok(Evaluated::Unparsed(cause)), |json| parse(json.as_bytes())) {
                Ok(Evaluated::Value(value)) => return Ok(value.to_string()),
                Ok(Evaluated::Unparsed(said)) => cause = said,
                Ok(Evaluated::Thrown(thrown)) => {
                    let message = format!("The script threw {}.", excerpt(&thrown, 500));
                    return Err(ErrorType::NotApplied
                        .because(message)
                        .with_hint("What it did before that stays done."));
                }
                Err(error) => {
                    let message = format!("The script's value cannot be read: {error}.");
                    return Err(ErrorType::NotApplied
                        .because(message)
                        .with_hint("Give a value that is nested less deeply."));
                }
            }
        }
        Err(ErrorType::InvalidParameter
            .because(format!("The script is not JavaScript: {}.", excerpt(&cause, 300)))
            .with_hint("Check its quotes, also against the shell's. Nothing was run."))
    }
}
