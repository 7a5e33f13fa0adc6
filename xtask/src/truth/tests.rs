//! The oracle and the verdicts, on made-up claims and dumps.

use super::command::{Command, Verb};
use super::deskhand::Claim;
use super::scene::Scene;
use super::verdict::Verdict::{self, *};
use super::widget::{Dump, Kind, State, Widget, flatten};
use super::{oracle, verdict};

fn text(text: &str) -> State {
    State { text: text.into(), ..State::default() }
}

fn entry(name: &str) -> Widget {
    Widget { id: name.into(), name: name.into(), kind: Kind::Entry, state: text("10"), ..Widget::default() }
}

/// One command to `target`, which stands beside an entry "Other".
struct Case {
    target: Widget,
    verb: Verb,
    background: bool,
    selection: Option<(usize, usize)>,
}

impl Case {
    fn new(target: Widget, verb: Verb) -> Self {
        Self { target, verb, background: false, selection: None }
    }

    /// An empty `error` is a success.
    fn judge(&self, error: &str, target: State, other: State) -> Verdict {
        let widgets = [self.target.clone(), entry("Other")];
        let placed = flatten(&widgets);
        let id = &placed[0].widget.id;
        let dump = |target, other| Dump {
            states: [(id.clone(), target), ("Other".into(), other)].into(),
            focus: self.selection.map(|_| id.clone()),
            selection: self.selection,
            ..Dump::default()
        };
        let command = Command {
            target: placed[0].clone(),
            item: None,
            verb: self.verb.clone(),
            background: self.background,
        };
        let scene = Scene { dump: dump(placed[0].widget.state.clone(), text("10")), widgets: placed.clone() };
        let claim = Claim { success: error.is_empty(), error_type: error.into(), ..Claim::default() };
        let expected = oracle::expect(&command, &scene);
        verdict::judge(&expected, &claim, self.background, &scene.dump, &dump(target, other)).0
    }

    fn gives(&self, error: &str, target: &str) -> Verdict {
        self.judge(error, text(target), text("10"))
    }
}

#[test]
fn only_the_exact_text_is_a_success() {
    let case = Case::new(entry("Name"), Verb::Type("00".into()));
    assert_eq!(case.gives("", "1000"), RightSuccess);
    assert_eq!(case.gives("", "100"), FalseSuccess);
    assert_eq!(case.gives("not_applied", "1000"), FalseFailure);
    assert_eq!(case.gives("pattern_not_supported", "10"), FalseFailure);
    assert_eq!(case.judge("", text("1000"), text("")), StrayChange);
    assert_eq!(case.judge("not_applied", text("10"), text("")), StrayChange);
}

#[test]
fn typing_replaces_the_selection_except_in_the_background() {
    let case = Case { selection: Some((0, 1)), ..Case::new(entry("Name"), Verb::Type("я".into())) };
    assert_eq!(case.gives("", "я0"), RightSuccess);
    assert_eq!(case.gives("", "10я"), FalseSuccess);
    let case = Case { background: true, ..case };
    assert_eq!(case.gives("", "10я"), RightSuccess);
    assert_eq!(case.gives("pattern_not_supported", "10"), Refusal);
}

#[test]
fn a_text_that_the_field_cuts_must_be_an_error() {
    let case = Case::new(Widget { max_length: Some(3), ..entry("Name") }, Verb::Fill("abcd".into()));
    assert_eq!(case.gives("not_applied", "abc"), RightFailure);
    assert_eq!(case.gives("", "abc"), FalseSuccess);
}

#[test]
fn nothing_may_change_under_a_disabled_parent() {
    let parent = Widget { disabled: true, children: vec![entry("Name")], ..Widget::default() };
    let case = Case::new(parent, Verb::Fill("a".into()));
    assert_eq!(case.gives("element_disabled", "10"), RightFailure);
    assert_eq!(case.gives("element_disabled", "a"), StrayChange);
    assert_eq!(case.gives("", "a"), FalseSuccess);
}

#[test]
fn typing_keeps_the_formatting_that_was_there() {
    let rich = |content, bold: &str| State { bold: bold.into(), ..text(content) };
    let letter = Widget { kind: Kind::Rich, state: rich("ab", "b."), ..entry("Letter") };
    let case = Case::new(letter, Verb::Type("c".into()));
    assert_eq!(case.judge("", rich("abc", "b.."), text("10")), RightSuccess);
    assert_eq!(case.judge("", rich("abc", "b.b"), text("10")), RightSuccess);
    assert_eq!(case.judge("", rich("abc", "..."), text("10")), FalseSuccess);
}

#[test]
fn a_number_must_be_committed() {
    let number = |number, unfinished| State { number, unfinished, ..State::default() };
    let spinner = Widget { kind: Kind::Spinner, state: number(1.0, false), maximum: 9.0, ..entry("Count") };
    let case = Case::new(spinner, Verb::Fill("2".into()));
    assert_eq!(case.judge("", number(2.0, false), text("10")), RightSuccess);
    assert_eq!(case.judge("", number(1.0, true), text("10")), FalseSuccess);
}
