//! Unknown keys that are no misspelling, but another word for a known one.

use deskhand_model::json::fold;

/// The command line's words, and the keys of a flow's other parts, folded, each with what to write there.
pub(super) type Words = &'static [(&'static [&'static str], &'static str)];

const SWITCHES: &[&str] = &["enabled", "disabled", "skip"];

pub(super) const IN_A_FLOW: Words = &[
    (&["app"], r#"Did you mean "targetApp"?"#),
    (&["assertions"], "Assertions belong in a step."),
    (&["name", "title"], r#"Did you mean "testName"?"#),
    (&["browser"], "Choose the browser with --browser."),
    (SWITCHES, "A flow cannot be switched off. Leave its file out of the run."),
];

pub(super) const IN_A_STEP: Words = &[
    (&["amount"], r#"Did you mean "scrollAmount"?"#),
    (&["double"], r#"Write "clickCount": 2."#),
    (&["right", "middle"], r#"Write "button": "right", or "middle"."#),
    (&["into", "from"], r#"Did you mean "selector"?"#),
    (&["option", "query", "range"], r#"Did you mean "text"?"#),
    (&["path"], r#"A menu's path goes in "text", and a program's in "processPath"."#),
    (&["program"], r#"Did you mean "processPath"?"#),
    (&["title"], r#"assert_window waits for a "windowTitle". Words for people go in "description"."#),
    (&["process"], r#"Did you mean "app"? To check for a process, add a process_running assertion."#),
    (&["targetapp"], r#"Did you mean "app"?"#),
    (&["expected"], r#"Did you mean "contains"?"#),
    (SWITCHES, "A step cannot be switched off. Remove it, or put it inside a /* comment */."),
];

pub(super) const IN_AN_ASSERTION: Words = &[
    (&["contains", "text", "title"], r#"Did you mean "expected"?"#),
    (&["gone"], r#"Write "type": "not_exists"."#),
    (SWITCHES, "An assertion cannot be switched off. Remove it, or put it inside a /* comment */."),
];

pub(super) fn explain(name: &str, words: Words) -> Option<String> {
    let folded = fold(name);
    words.iter().find(|(words, _)| words.contains(&folded.as_str())).map(|(_, hint)| (*hint).to_owned())
}
