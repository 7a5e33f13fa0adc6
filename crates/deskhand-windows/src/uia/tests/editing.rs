use deskhand_backend::Operation::{self, *};
use deskhand_backend::TextPosition;
use deskhand_base::{ErrorType, Result, Role};
use deskhand_tree::{NodeId, Patterns as P};
use windows::Win32::UI::Accessibility::*;

use super::fake_element::element;
use super::{Node, call};
use crate::logic::properties::Value::*;
use crate::uia::element::UiElement;
use crate::uia::{editing, patterns, text_range};

fn field(role: Role, patterns: P) -> Node {
    let node = Node::new(role, "it").offering(patterns).with(UIA_ValueValuePropertyId, Text("a🙂bc".into()));
    node.state().document.0 = "a🙂bc".into();
    node
}

fn perform(node: &Node, operation: Operation) -> Result<()> {
    patterns::perform(&UiElement(element(node)), &operation, &call())
}

fn parts(node: &Node) -> Option<String> {
    let selection = editing::selection(&UiElement(element(node)), &call()).unwrap()?;
    Some([selection.before, selection.selected, selection.after].join("|"))
}

#[test]
fn the_selection_is_read_and_set() {
    let node = field(Role::Edit, P::Text);
    assert_eq!(parts(&node), None);
    node.state().selection = Some((3, 4));
    assert_eq!(parts(&node).unwrap(), "a🙂|b|c");
    perform(&node, SelectText).unwrap();
    assert_eq!(parts(&node).unwrap(), "|a🙂bc|");
    perform(&node, MoveCaretToEnd).unwrap();
    assert_eq!(parts(&node).unwrap(), "a🙂bc||");
    assert_eq!(parts(&node.with(UIA_IsPasswordPropertyId, Flag(true))), None);
    assert_eq!(parts(&field(Role::Edit, P::Value)), None);
}

#[test]
fn a_range_is_found_where_a_provider_counts_utf16_units() {
    let node = field(Role::Edit, P::Text);
    node.state().document.0 = "🙂🙂\r\nab🙂\r\nc".into();
    for (start, end, wanted) in
        [(3, 5, "🙂🙂\r\n|ab|🙂\r\nc"), (1, 6, "🙂|🙂\r\nab🙂|\r\nc"), (8, 8, "🙂🙂\r\nab🙂\r\nc||")]
    {
        perform(&node, SelectRange(start, TextPosition { element: NodeId(1), position: end })).unwrap();
        assert_eq!(parts(&node).unwrap(), wanted);
    }
}

#[test]
fn runs_end_with_the_format_and_with_the_range() {
    let node = field(Role::Edit, P::Text);
    node.state().document.0 = "plain BOLD plain".into();
    let runs = text_range::runs(&UiElement(element(&node)), 2..13, &call()).unwrap();
    let runs: Vec<_> = runs.iter().map(|run| (run.text.as_str(), run.weight)).collect();
    assert_eq!(runs, [("ain ", Some(400)), ("BOLD", Some(700)), (" pl", Some(400))]);
}

#[test]
fn only_a_value_that_is_whole_and_plain_is_added_to() {
    let editor = || field(Role::Edit, P::Value | P::Text);
    for plain in [
        field(Role::Edit, P::Value),
        editor().with(UIA_ClassNamePropertyId, Text("TextBox".into())),
        editor().with(UIA_AriaPropertiesPropertyId, Text("readonly=false;multiline=false".into())),
    ] {
        perform(&plain, AppendText("!".into())).unwrap();
        assert_eq!(plain.take_calls(), ["Value a🙂bc!"]);
    }
    for rich_or_partial in [
        editor().with(UIA_ClassNamePropertyId, Text("QTextEdit".into())),
        field(Role::Document, P::Value),
        field(Role::Edit, P::Value).with(UIA_IsPasswordPropertyId, Flag(true)),
        field(Role::Edit, P::Value).with(UIA_ValueValuePropertyId, Text("x".repeat(4_096))),
    ] {
        let error = perform(&rich_or_partial, AppendText("!".into())).unwrap_err();
        assert_eq!((error.kind, rich_or_partial.take_calls().len()), (ErrorType::PatternNotSupported, 0));
    }
}
