//! Validates deskhand's JSON flows (TestFlow v1), with no desktop.
//!
//! ```
//! let faults = deskhand_flow::validate(br#"{"steps": [{"action": "clik", "selector": "Save"}]}"#);
//! assert!(faults[0].is_error());
//! assert_eq!((faults[0].line(), faults[0].hint()), (1, Some("Did you mean \"click\"?")));
//! ```
//!
//! [`validate`] and [`Fault`] are the whole stable interface. What the documentation hides (running, recording,
//! suites and reports) is internal to deskhand and may change in any release. To run a flow, use the `deskhand` crate.
//!
//! In the source, `flow` is the parsed flow, `read` parses it, `run` runs it, `report` writes and stores the
//! results, `suite` runs many flows, `record` makes a flow from a person's input, `edit` changes its text, and
//! `python` writes one as a test.

#[doc(hidden)]
pub mod edit;
mod flow;
#[doc(hidden)]
pub mod python;
mod read;
#[doc(hidden)]
pub mod record;
mod report;
mod run;
#[doc(hidden)]
pub mod suite;
#[warn(missing_docs)]
mod validation;

pub use validation::{Fault, validate};
#[doc(hidden)]
pub use {
    flow::{Edits, Flow, command_line},
    read::{
        Inputs, Purpose, action_names, assertion_names, read,
        schema::{StepKey, flow_schema},
        variables,
    },
    report::{Pictures, Report, ReportFolder, StepReport, html, junit, lines, prune, report_schema, store},
    run::{Journal, RunOptions, not_started, run, run_each, run_step},
};
