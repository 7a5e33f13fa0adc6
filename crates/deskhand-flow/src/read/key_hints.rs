//! Hints for unknown keys that are synonyms of known ones.

use deskhand_base::text::fold_key;

/// The command line's words, and the keys of a flow's other parts, folded, each with what to write there.
pub(super) type Words = &'static [(&'static [&'static str], &'static str)];

const SWITCHES: &[&str] = &["enabled", "disabled", "skip"];

pub(super) const IN_A_FLOW: Words = &[
    (&["app"], r#"Did you mean "targetApp"?"#),
    (&["assertions"], "Assertions belong in a step."),
    (&["name", "title"], r#"Did you mean "testName"?"#),
    (&["browser"], "Choose the browser with --browser."),
    (SWITCHES, "To switch a flow off, give \"skip\" a reason."),
];

pub(super) const IN_A_STEP: Words = &[
    (&["double"], r#"Write "clickCount": 2."#),
    (&["right", "middle"], r#"Write "button": "right", or "middle"."#),
    (&["environment"], r#"Did you mean "env"?"#),
    (&["workingdirectory", "workingfolder", "directory"], r#"Did you mean "cwd"?"#),
    (&["stdin"], r#"Did you mean "input"?"#),
    (&["exitcode", "status"], r#"Did you mean "exitStatus"?"#),
    (&["into"], r#"Did you mean "selector"?"#),
    (&["targetapp"], r#"Did you mean "app"?"#),
    (&["expected"], r#"To check a text, add a text_contains assertion. assert_text takes "contains"."#),
    (SWITCHES, "To switch a step off, give \"skip\" a reason."),
];

pub(super) const IN_AN_ASSERTION: Words = &[
    (&["contains", "text", "title"], r#"Did you mean "expected"?"#),
    (&["gone"], r#"Write "type": "not_exists"."#),
    (SWITCHES, "An assertion cannot be switched off. Remove it, or put it inside a /* comment */."),
];

pub(super) fn explain(name: &str, words: Words) -> Option<String> {
    let folded = fold_key(name);
    words.iter().find(|(words, _)| words.contains(&folded.as_str())).map(|(_, hint)| (*hint).to_owned())
}
