//! Compares what deskhand claims with what the oracle expects and the gallery dumps.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::deskhand::Claim;
use super::oracle::{Answer, Expectation, Outlook};
use super::widget::{Dump, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    FalseSuccess,
    StrayChange,
    FalseFailure,
    Refusal,
    RightFailure,
    RightSuccess,
}

/// Gives the verdict, and what differs.
pub fn judge(
    expected: &Expectation,
    claim: &Claim,
    background: bool,
    before: &Dump,
    after: &Dump,
) -> (Verdict, String) {
    let subject = &expected.subject;
    let (old, new) = (&before.states[subject], &after.states[subject]);
    let is_reached = expected.states.iter().any(|state| state.allows(new));
    let shortfall = || match expected.states.first() {
        Some(state) => describe(subject, state, new, "should be"),
        None => format!("{subject} takes no such value"),
    };
    let strays = strays(expected, before, after);
    if claim.success {
        let wrong = match expected.outlook {
            Outlook::Fails(reason) => {
                Some(format!("it should fail: {reason}. {}", describe(subject, old, new, "was")))
            }
            _ if !is_reached => Some(shortfall()),
            _ => wrong_answer(expected, claim, after),
        };
        return match wrong {
            Some(wrong) => (Verdict::FalseSuccess, format!("{wrong} {strays}")),
            None if strays.is_empty() => (Verdict::RightSuccess, strays),
            None => (Verdict::StrayChange, strays),
        };
    }
    let is_refusal = background && claim.error_type == "pattern_not_supported";
    match expected.outlook {
        _ if !strays.is_empty() => (Verdict::StrayChange, strays),
        Outlook::Succeeds if old == new && is_refusal => (Verdict::Refusal, String::new()),
        Outlook::Succeeds if old == new => (Verdict::FalseFailure, "nothing changed".into()),
        _ if old == new => (Verdict::RightFailure, String::new()),
        Outlook::Fails(reason) => {
            (Verdict::StrayChange, format!("{reason}, yet {}", describe(subject, old, new, "was")))
        }
        _ if is_reached => (Verdict::FalseFailure, "it took effect exactly".into()),
        Outlook::Limited => (Verdict::RightFailure, String::new()),
        Outlook::Succeeds | Outlook::Either => (Verdict::FalseFailure, shortfall()),
    }
}

fn strays(expected: &Expectation, before: &Dump, after: &Dump) -> String {
    let may_change = |id: &String| *id == expected.subject || expected.may_close.as_ref() == Some(id);
    let changed = before.states.iter().filter(|(id, old)| !may_change(id) && after.states[*id] != **old);
    changed.map(|(id, old)| describe(id, old, &after.states[id], "was")).collect::<Vec<_>>().join("; ")
}

fn wrong_answer(expected: &Expectation, claim: &Claim, after: &Dump) -> Option<String> {
    let text = claim.text.as_deref().unwrap_or_default();
    let (is_right, found, wanted) = match &expected.answer {
        Answer::None => return None,
        Answer::Text(wanted) => (text == wanted, json!(text), json!(wanted)),
        Answer::Copied(wanted) => {
            (text == wanted || text.strip_suffix('\n') == Some(wanted), json!(text), json!(wanted))
        }
        Answer::Number(wanted) => (text.parse() == Ok(*wanted), json!(text), json!(wanted)),
        Answer::Secret(secret) => (secret.is_empty() || text != secret, json!(text), json!("hidden")),
        Answer::Table { columns, rows } if claim.columns == *columns => {
            (claim.rows == *rows, json!(claim.rows), json!(rows))
        }
        Answer::Table { columns, .. } => (false, json!(claim.columns), json!(columns)),
        Answer::Focus if after.focus.as_ref() == Some(&expected.subject) => return None,
        Answer::Selection(wanted) if after.focus.as_ref() == Some(&expected.subject) => {
            let wanted = (wanted.start, wanted.end);
            (after.selection == Some(wanted), json!(after.selection), json!(wanted))
        }
        Answer::Focus | Answer::Selection(_) => {
            return Some(format!("the focus is on {}", json!(after.focus)));
        }
        Answer::Format { text: wanted, bold } => {
            // A line break has no weight to be seen.
            let mark = |(char, is_bold): (char, bool)| {
                if is_bold && char != '\n' { format!("*{char}") } else { char.into() }
            };
            let runs =
                claim.runs.iter().flat_map(|run| run.text.chars().map(|char| (char, run.weight >= 700)));
            let found: String = runs.map(mark).collect();
            let wanted: String =
                wanted.chars().zip(bold.chars().map(|weight| weight == 'b')).map(mark).collect();
            (found == wanted, json!(found), json!(wanted))
        }
    };
    (!is_right).then(|| contrast("the answer", &found, "should be", &wanted))
}

pub fn describe(id: &str, other: &State, actual: &State, relation: &str) -> String {
    let line = |(field, other, actual): (String, Value, Value)| {
        contrast(&format!("{id}.{field}"), &actual, relation, &other)
    };
    other.differences(actual).into_iter().map(line).collect::<Vec<_>>().join("; ")
}

/// Long values are cut to the part where they begin to differ.
fn contrast(what: &str, actual: &Value, relation: &str, other: &Value) -> String {
    const SHOWN: usize = 90;
    let (actual, other) = (actual.to_string(), other.to_string());
    let common = actual.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let skipped = common.saturating_sub(SHOWN / 3);
    let cut = |text: &str| {
        let part: String = text.chars().skip(skipped).take(SHOWN).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{part}{}", dots(skipped > 0), dots(text.chars().count() > skipped + SHOWN))
    };
    format!("{what} is {}, and {relation} {}", cut(&actual), cut(&other))
}
