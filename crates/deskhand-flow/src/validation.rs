//! The crate's stable interface. It exposes no type of an internal crate.

use std::fmt;

use deskhand_json as json;

use crate::read::{Inputs, Purpose, read};

/// Lists every fault of a flow, in the order of their positions. The flow is valid if none of them
/// [is an error](Fault::is_error).
///
/// `flow` is the content of its file, in any encoding that `deskhand run` reads. Nothing else is consulted, not even
/// the environment, so each `{{variable}}` and `{{secret:NAME}}` gives a warning that it has no value, and each included
/// file or file of data a warning that it is not checked.
#[must_use]
pub fn validate(flow: &[u8]) -> Vec<Fault> {
    let (variables, caller) = Default::default();
    let inputs = Inputs::new("flow", &variables, &caller, Purpose::Validate);
    read(flow, &inputs).faults.into_iter().map(Fault).collect()
}

/// An error or a warning in a flow. Its texts are for people, and their wording may change.
///
/// `{}` prints it as `7:17: error: step 2: MESSAGE HINT`, which editors can jump to after a file's name and a colon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(json::Fault);

impl Fault {
    /// Whether the fault keeps the flow from running. Otherwise it is a warning.
    pub fn is_error(&self) -> bool {
        self.0.is_error()
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// The part of the flow, such as `step 3`. `None` for the flow as a whole.
    pub fn part(&self) -> Option<&str> {
        unless_empty(&self.0.part)
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The likely fix.
    pub fn hint(&self) -> Option<&str> {
        unless_empty(&self.0.hint)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn unless_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
