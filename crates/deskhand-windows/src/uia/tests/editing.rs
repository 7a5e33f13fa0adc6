use deskhand_backend::Operation::{self, *};
use deskhand_base::{ErrorType, Result, Role};
use deskhand_tree::Patterns as P;
use windows::Win32::UI::Accessibility::*;

use super::fake_element::element;
use super::{Node, call};
use crate::logic::properties::Value::*;
use crate::uia::element::UiElement;
use crate::uia::{editing, patterns};

fn field(role: Role, patterns: P) -> Node {
    let node = Node::new(role, "it").offering(patterns).with(UIA_ValueValuePropertyId, Text("a🙂bc".into()));
    node.state().document.0 = "a🙂bc".into();
    node
}

fn perform(node: &Node, operation: Operation) -> Result<()> {
    patterns::perform(&UiElement(element(node)), &operation, &call())
}

fn parts(node: &Node) -> Option<String> {
    let selection = editing::selection(&UiElement(element(node))).unwrap()?;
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
