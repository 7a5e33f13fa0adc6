use deskhand_backend::{Reach, Reading};
use deskhand_base::{ErrorType, Point, Rect, Role, limits};
use deskhand_tree::{Children, Element, Patterns as P, Range, States};
use windows::Win32::UI::Accessibility::*;

use super::node::PATTERN_IDS;
use super::{Bench, Node, call};
use crate::logic::properties::Value::*;

fn pane(name: &str, children: &[Node]) -> Node {
    Node::new(Role::Pane, name).holding(children)
}

fn button(name: &str) -> Node {
    Node::new(Role::Button, name)
}

fn names(readings: &[Reading]) -> Vec<&str> {
    readings.iter().map(|reading| reading.element.name.as_str()).collect()
}

fn alone(node: Node) -> Element {
    Bench::new(&pane("top", &[node])).read_all().remove(1).element
}

fn grid(rows: i32, columns: i32) -> Node {
    Node::new(Role::DataGrid, "grid")
        .offering(P::Grid)
        .with(UIA_GridRowCountPropertyId, Integer(rows))
        .with(UIA_GridColumnCountPropertyId, Integer(columns))
        .at(Rect::new(0, 0, 150, 30))
}

#[test]
fn a_subtree_takes_one_request() {
    let top = pane("top", &[pane("left", &[button("a"), button("b")]), button("c")]);
    let mut bench = Bench::new(&top);
    let readings = bench.read_all();
    assert_eq!(names(&readings), ["top", "left", "a", "b", "c"]);
    assert_eq!(readings[0].children, [readings[1].id, readings[4].id]);
    assert_eq!(top.take_calls(), ["subtree of top"]);
    assert_eq!(bench.read(readings[1].id, Reach::These), readings[1..2]);
    assert_eq!(top.take_calls(), ["children of left"]);
}

#[test]
fn a_look_at_a_long_page_asks_only_for_what_is_on_screen_until_that_changes() {
    let away = |_| button("away").with(UIA_IsOffscreenPropertyId, Flag(true));
    let (near, page) = (button("near"), (0..300).map(away).collect::<Vec<_>>());
    let top = pane("top", &[near.clone(), pane("page", &page)]);
    let mut bench = Bench::new(&top);
    let whole = bench.read_all();
    top.take_calls();
    near.with(UIA_NamePropertyId, Text("renamed".into()));
    let shown = bench.read(bench.root, Reach::These);
    assert_eq!((names(&shown), &shown[2]), (vec!["top", "renamed", "page"], &whole[2]));
    assert_eq!(top.take_calls(), ["shown part of top"]);

    page[7].with(UIA_IsOffscreenPropertyId, Flag(false));
    assert_eq!(bench.read(bench.root, Reach::These).len(), whole.len());
    bench.identities.lock().unwrap().structure_changes += 1;
    assert_eq!(bench.read(bench.root, Reach::These).len(), whole.len());
}

#[test]
fn no_subtree_request_covers_a_huge_grid() {
    let sheet = grid(1_048_576, 16_384).holding(&[button("A1")]);
    let small = grid(2, 2).with(UIA_NamePropertyId, Text("small".into())).holding(&[button("x")]);
    let top = pane("top", &[pane("ribbon", &[button("Bold")]), pane("book", &[sheet]), small]);
    let readings = Bench::new(&top).read_all();
    assert_eq!(names(&readings), ["top", "ribbon", "Bold", "book", "grid", "A1", "small", "x"]);
    assert_eq!((readings[4].listed, readings[6].listed), (Children::InView, Children::All));
    let mut calls = top.take_calls();
    calls.retain(|call| call.starts_with("subtree"));
    assert_eq!(calls, ["subtree of ribbon", "subtree of A1", "subtree of small"]);
}

#[test]
fn a_huge_grid_that_lists_every_cell_is_read_where_it_is_in_view() {
    let cells: Vec<_> = (0..1_001).map(|_| button("listed")).collect();
    let placed = grid(100_000, 50).holding(&cells).changed(|grid| {
        grid.cell = Some(|row, column| {
            button(&format!("{row},{column}")).at(Rect::new(column * 100 - 700, row * 20 - 86_400, 100, 20))
        });
    });
    let mut bench = Bench::new(&placed);
    let readings = bench.read_all();
    assert_eq!(names(&readings), ["grid", "4320,7", "4320,8", "4321,7", "4321,8"]);
    assert_eq!(readings[0].listed, Children::InView);
    placed.take_calls();
    bench.read_all();
    assert!(placed.take_calls().len() < 60);

    let unplaced = placed.changed(|grid| grid.cell = Some(|_, _| button("nowhere")));
    let reading = &Bench::new(&unplaced).read_all()[0];
    assert_eq!((reading.children.len(), reading.listed), (1_000, Children::Cut));
}

#[test]
fn a_list_is_virtual_only_if_it_can_scroll() {
    for (percent, listed) in [(0.0, Children::InView), (-1.0, Children::All)] {
        let list = Node::new(Role::List, "list")
            .offering(P::ItemContainer | P::Scroll)
            .with(UIA_ScrollVerticalScrollPercentPropertyId, Number(percent));
        assert_eq!(Bench::new(&list).read_all()[0].listed, listed);
    }
}

#[test]
fn every_pattern_and_its_properties_are_read() {
    for (pattern, ..) in PATTERN_IDS {
        assert_eq!(alone(button("b").offering(pattern)).patterns, pattern);
    }
    for (property, value, state) in [
        (UIA_ToggleToggleStatePropertyId, Integer(ToggleState_On.0), States::CHECKED),
        (UIA_ToggleToggleStatePropertyId, Integer(ToggleState_Indeterminate.0), States::MIXED),
        (UIA_SelectionItemIsSelectedPropertyId, Flag(true), States::SELECTED),
        (
            UIA_ExpandCollapseExpandCollapseStatePropertyId,
            Integer(ExpandCollapseState_Expanded.0),
            States::EXPANDED,
        ),
        (UIA_WindowIsModalPropertyId, Flag(true), States::MODAL),
        (UIA_LegacyIAccessibleStatePropertyId, Integer(0x800), States::BUSY),
        (UIA_IsRequiredForFormPropertyId, Flag(true), States::REQUIRED),
        (UIA_IsOffscreenPropertyId, Flag(true), States::OFFSCREEN),
    ] {
        assert_eq!(alone(button("b").with(property, value)).states, state);
    }
    let slider = alone(
        Node::new(Role::Slider, "s")
            .with(UIA_RangeValueMinimumPropertyId, Number(-1.0))
            .with(UIA_RangeValueMaximumPropertyId, Number(9.0))
            .with(UIA_RangeValueValuePropertyId, Number(4.0))
            .with(UIA_HelpTextPropertyId, Text("tip".into())),
    );
    assert_eq!(slider.range, Some(Range { minimum: -1.0, maximum: 9.0, current: 4.0 }));
    assert_eq!((slider.value.as_deref(), slider.label.as_str()), (Some("4"), "tip"));
    for property in [UIA_ValueValuePropertyId, UIA_LegacyIAccessibleValuePropertyId] {
        let field = Node::new(Role::Edit, "").with(property, Text("v".into()));
        let field = alone(field.changed(|field| field.label = Some(Node::new(Role::Text, "File name:"))));
        assert_eq!((field.value.as_deref(), field.label.as_str()), (Some("v"), "File name:"));
    }
    let combo = Node::new(Role::ComboBox, "c").offering(P::Selection);
    assert_eq!(
        alone(combo.changed(|combo| combo.related = vec![button("Two")])).value.as_deref(),
        Some("Two")
    );
}

#[test]
fn an_editor_with_only_the_text_pattern_has_a_value_and_a_whole_text() {
    let long = format!("one\rtwo\u{FFFC}{}", "é".repeat(20_000));
    let editor =
        Node::new(Role::Document, "editor").offering(P::Text).changed(|it| it.document = (long, false));
    let mut bench = Bench::new(&pane("top", std::slice::from_ref(&editor)));
    let reading = bench.named("editor");
    let value = reading.element.value.unwrap();
    assert!(value.starts_with("one\ntwoé") && value.chars().count() == limits::VALUE_CHARS);
    assert_eq!(reading.element.states, States::EDITABLE | States::MULTILINE);
    assert_eq!(bench.reader.text(reading.id).unwrap().unwrap().chars().count(), 20_007);
    editor.changed(|it| it.document.1 = true);
    assert!(!bench.named("editor").element.is(States::EDITABLE));
}

#[test]
fn a_passwords_text_is_never_asked_for() {
    let field = Node::new(Role::Edit, "pin").offering(P::Text).with(UIA_IsPasswordPropertyId, Flag(true));
    let top = pane("top", &[field.changed(|it| it.document.0 = "1234".into())]);
    let mut bench = Bench::new(&top);
    let reading = bench.named("pin");
    assert!(reading.element.is(States::PASSWORD) && reading.listed == Children::All);
    assert_eq!((reading.element.value, bench.reader.text(reading.id).unwrap()), (None, None));
    assert!(!top.take_calls().iter().any(|call| call.starts_with("GetText")));
}

#[test]
fn a_renamed_element_keeps_its_id_and_a_successor_gets_a_new_one() {
    let (label, row) = (button("0"), button("Delete Ann"));
    let top = pane("top", &[label.clone(), row.clone()]);
    let mut bench = Bench::new(&top);
    let before = bench.read_all();
    let successor =
        button("Delete Bob").with(UIA_RuntimeIdPropertyId, row.get(UIA_RuntimeIdPropertyId).unwrap());
    row.vanish();
    top.holding(&[label.with(UIA_NamePropertyId, Text("1".into())), successor]);
    let after = bench.read_all();
    assert_eq!(names(&after), ["top", "1", "Delete Bob"]);
    assert_eq!(after[1].id, before[1].id);
    assert_ne!(after[2].id, before[2].id);
    assert_eq!(bench.reader.text(before[2].id).unwrap_err().kind, ErrorType::ElementStale);
    assert_eq!(bench.read(before[2].id, Reach::These), []);
}

#[test]
fn elements_without_runtime_ids_of_their_own_are_told_apart() {
    for id in [Missing, Integers(vec![1])] {
        let [a, b] = ["a", "b"].map(|name| button(name).with(UIA_RuntimeIdPropertyId, id.clone()));
        let mut bench = Bench::new(&pane("top", &[a, b]));
        let readings = bench.read_all();
        assert_eq!(names(&readings), ["top", "a", "b"]);
        assert_eq!(bench.read_all(), readings);
    }
}

#[test]
fn a_faulty_element_hides_no_other_and_proves_no_absence() {
    let faulty = button("faulty");
    let mut bench = Bench::new(&pane("top", &[pane("box", std::slice::from_ref(&faulty)), button("fine")]));
    bench.read_all();
    faulty.changed(|it| it.read_failure = Some(0x8000_4005));
    let readings = bench.read_all();
    assert_eq!(names(&readings), ["top", "box", "fine"]);
    assert_eq!(readings[1].listed, Children::Cut);

    faulty.changed(|it| it.read_failure = Some(crate::logic::hresult::TIMEOUT));
    let error = bench.reader.read(&[bench.root], Reach::Descendants, &call()).unwrap_err();
    assert_eq!(error.kind, ErrorType::AppUnresponsive);
}

#[test]
fn the_hit_test_gives_the_path_to_the_root_or_no_answer() {
    let mut bench = Bench::new(&pane("top", &[pane("box", &[button("OK").at(Rect::new(10, 10, 20, 20))])]));
    let path: Vec<_> = bench.read_all().iter().rev().map(|reading| reading.id).collect();
    assert_eq!(bench.reader.element_at(bench.root, Point::new(15, 15), &call()).unwrap(), path);
    let elsewhere = bench.reader.element_at(bench.root, Point::new(99, 99), &call());
    assert_eq!(elsewhere.unwrap_err().kind, ErrorType::PatternNotSupported);
}

#[test]
fn a_sleeping_page_is_told_from_a_woken_one() {
    let page = Node::new(Role::Document, "Chrome Legacy Window");
    let bench = Bench::new(&pane("browser", std::slice::from_ref(&page)));
    let is_awake = || {
        crate::uia::wake::has_page(&bench.reader.client, &bench.reader.registry.element(bench.root).unwrap())
    };
    assert!(!is_awake());
    page.holding(&[button("Buy")]);
    assert!(is_awake());
}
