use std::time::Duration;

use deskhand_backend::Direction::*;
use deskhand_backend::Operation::{self, *};
use deskhand_backend::{Cancel, Progress};
use deskhand_base::{ErrorType, Result, Role};
use deskhand_tree::Patterns as P;
use windows::Win32::UI::Accessibility::*;

use super::fake_element::element;
use super::{Bench, Call, Node, call};
use crate::logic::hresult;
use crate::logic::properties::Value::*;
use crate::uia::element::UiElement;
use crate::uia::{grid, patterns};

fn offering(patterns: P) -> Node {
    Node::new(Role::Custom, "it").offering(patterns)
}

fn perform(node: &Node, operation: Operation) -> Result<()> {
    patterns::perform(&UiElement(element(node)), &operation, &call())
}

#[test]
fn each_operation_makes_one_call_on_the_best_pattern() {
    let all = || offering(P::all());
    let legacy = || offering(P::LegacyIAccessible);
    let pressable = || legacy().with(UIA_LegacyIAccessibleDefaultActionPropertyId, Text("Press".into()));
    let in_state = |state: ExpandCollapseState| {
        offering(P::ExpandCollapse).with(UIA_ExpandCollapseExpandCollapseStatePropertyId, Integer(state.0))
    };
    for (node, operation, expected) in [
        (all(), Invoke, "Invoke"),
        (offering(P::Toggle | P::SelectionItem), Invoke, "Toggle"),
        (offering(P::SelectionItem), Invoke, "Select"),
        (in_state(ExpandCollapseState_Collapsed), Invoke, "Expand"),
        (in_state(ExpandCollapseState_Expanded), Invoke, "Collapse"),
        (pressable(), Invoke, "DoDefaultAction"),
        (all(), Toggle, "Toggle"),
        (pressable(), Toggle, "DoDefaultAction"),
        (all(), Select, "Select"),
        (legacy().with(UIA_LegacyIAccessibleStatePropertyId, Integer(0x20_0000)), Select, "legacy Select 2"),
        (all(), Expand, "Expand"),
        (all(), Collapse, "Collapse"),
        (all(), Focus, "SetFocus"),
        (offering(P::ScrollItem), ScrollIntoView, "ScrollIntoView"),
        (all(), SetText("Grüße 🙂".into()), "Value Grüße 🙂"),
        (legacy(), SetText("世界".into()), "legacy Value 世界"),
        (legacy(), SetText(String::new()), "legacy Value "),
        (all(), SetNumber(2.5), "RangeValue 2.5"),
        (offering(P::Value), SetNumber(7.0), "Value 7"),
    ] {
        perform(&node, operation.clone()).unwrap();
        assert_eq!(node.take_calls(), [expected], "{operation:?}");
    }
}

#[test]
fn without_a_pattern_nothing_is_sent() {
    let texts = [SetText("x".into()), SetNumber(1.0)].map(|operation| (P::Text, operation));
    let others = [Invoke, Toggle, Select, Expand, Collapse, ScrollIntoView, Scroll(Down, 1)];
    for (patterns, operation) in
        others.map(|operation| (P::LegacyIAccessible, operation)).into_iter().chain(texts)
    {
        let node = offering(patterns);
        assert_eq!(
            perform(&node, operation.clone()).unwrap_err().kind,
            ErrorType::PatternNotSupported,
            "{operation:?}"
        );
        assert_eq!(node.take_calls(), [""; 0]);
    }
}

#[test]
fn refusals_keep_their_meaning() {
    let failing = |code| offering(P::all()).changed(|state| state.action_failure = Some(code));
    let kind = |node: Node, operation| perform(&node, operation).map_err(|error| error.kind);
    assert_eq!(kind(failing(hresult::ELEMENT_NOT_ENABLED), Invoke), Err(ErrorType::ElementDisabled));
    assert_eq!(kind(failing(0x8007_0057), SetNumber(1e9)), Err(ErrorType::NotApplied));
    let read_only = offering(P::all()).with(UIA_ValueIsReadOnlyPropertyId, Flag(true));
    assert_eq!(kind(read_only, SetText("x".into())), Err(ErrorType::NotApplied));
    // Gone before the request, and gone because of it.
    assert_eq!(kind(offering(P::all()).vanish(), Invoke), Err(ErrorType::ElementStale));
    assert_eq!(kind(failing(hresult::ELEMENT_NOT_AVAILABLE), Invoke), Ok(()));
}

#[test]
fn a_request_that_blocks_in_a_dialog_counts_as_delivered() {
    let node = offering(P::Invoke);
    let dialog = node.state().dialog.clone();
    let _open = dialog.lock().unwrap();
    perform(&node, Invoke).unwrap();
    assert_eq!(node.take_calls(), ["Invoke"]);
}

#[test]
fn nothing_is_sent_after_a_stop() {
    let cancel = Cancel::default();
    cancel.cancel("stopped");
    let call = Call::new(&Progress::new(Duration::MAX, cancel));
    let node = offering(P::all()).with(UIA_ScrollVerticalScrollPercentPropertyId, Number(50.0));
    for operation in [Invoke, Focus, ScrollIntoView, Scroll(Down, 1), SetText("x".into())] {
        let error = patterns::perform(&UiElement(element(&node)), &operation, &call).unwrap_err();
        assert_eq!(error.kind, ErrorType::Stopped);
    }
    assert_eq!(node.take_calls(), [""; 0]);
}

#[test]
fn scrolling_goes_three_lines_a_notch_and_stops_at_the_end() {
    let (vertical, horizontal) =
        (UIA_ScrollVerticalScrollPercentPropertyId, UIA_ScrollHorizontalScrollPercentPropertyId);
    for (axis, from, operation, to, requests) in [
        (vertical, 0.0, Scroll(Down, 1), 60.0, 3),
        (vertical, 60.0, Scroll(Down, u32::MAX), 100.0, 2),
        (vertical, 20.0, Scroll(Up, 1), 0.0, 1),
        (vertical, 20.0, Scroll(Right, 1), 20.0, 0),
        (horizontal, 100.0, Scroll(Left, 1), 40.0, 3),
    ] {
        let node = offering(P::Scroll).with(axis, Number(from));
        perform(&node, operation).unwrap();
        assert_eq!((node.get(axis).unwrap(), node.take_calls().len()), (Number(to), requests));
    }
}

#[test]
fn a_virtual_item_is_found_made_real_and_scrolled_to() {
    let far = Node::new(Role::ListItem, "Row 4321").offering(P::VirtualizedItem | P::ScrollItem).vanish();
    let list = Node::new(Role::List, "rows")
        .offering(P::ItemContainer)
        .changed(|list| list.related = vec![far.clone()]);
    let mut bench = Bench::new(&list);
    assert_eq!(bench.reader.find_item(bench.root, "Row 9999", &call()).unwrap(), None);
    let id = bench.reader.find_item(bench.root, "Row 4321", &call()).unwrap().unwrap();
    assert_eq!(far.take_calls(), ["Realize", "element of Row 4321"]);
    patterns::perform(&bench.reader.registry.element(id).unwrap(), &ScrollIntoView, &call()).unwrap();
    assert_eq!(far.take_calls(), ["Realize", "ScrollIntoView"]);
}

#[test]
fn a_table_gives_its_size_headers_and_cells() {
    let table = Node::new(Role::Table, "table")
        .offering(P::Grid | P::Table)
        .with(UIA_GridRowCountPropertyId, Integer(3))
        .with(UIA_GridColumnCountPropertyId, Integer(2))
        .changed(|table| {
            table.related = ["Item", "Price"].map(|name| Node::new(Role::HeaderItem, name)).into();
            table.cell = Some(|row, column| {
                Node::new(Role::DataItem, &format!("{row},{column}")).offering(P::VirtualizedItem).vanish()
            });
        });
    let mut bench = Bench::new(&table);
    let element = bench.reader.registry.element(bench.root).unwrap();
    let size = grid::Grid::of(&element).unwrap().size().unwrap();
    assert_eq!((size.rows, size.columns), (3, 2));
    assert_eq!(grid::column_headers(&element, &call()).unwrap(), ["Item", "Price"]);
    let cells = bench.reader.grid_cells(bench.root, &[(2, 1), (3, 0), (u32::MAX, 0)], &call()).unwrap();
    assert_eq!(cells[1..], [None, None]);
    assert_eq!(bench.read(cells[0].unwrap(), deskhand_backend::Reach::These)[0].element.name, "2,1");
}
