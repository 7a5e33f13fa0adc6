//! The refresh logic against a scripted source. Real toolkits are tested with the binary.

use std::sync::Mutex;
use std::time::Duration;

use deskhand_backend::{Cancel, Change, Operation, Reading};
use deskhand_base::{Point, Role, limits};
use deskhand_tree::{Children, Patterns, States};
use rustc_hash::FxHashMap;

use super::*;

#[derive(Default)]
struct Script {
    nodes: Mutex<FxHashMap<u64, (Element, Vec<u64>)>>,
    reads: Mutex<Vec<u64>>,
}

impl Script {
    fn set(&self, id: u64, element: Element, children: &[u64]) {
        self.nodes.lock().unwrap().insert(id, (element, children.to_vec()));
    }
}

impl Accessibility for Script {
    fn roots(&self, _: &Progress) -> Result<Vec<NodeId>> {
        Ok(vec![NodeId(1)])
    }
    fn read(&self, ids: &[NodeId], _: Detail, _: Reach, _: &Progress) -> Result<Vec<Reading>> {
        self.reads.lock().unwrap().extend(ids.iter().map(|id| id.0));
        let nodes = self.nodes.lock().unwrap();
        let read = |&id: &NodeId| {
            let (element, children) = nodes.get(&id.0)?.clone();
            let children = children.into_iter().map(NodeId).collect();
            Some(Reading { id, element, detail: Detail::Full, children, listed: Children::All })
        };
        Ok(ids.iter().filter_map(read).collect())
    }
    fn flush_changes(&self, _: &Progress) -> Result<()> {
        Ok(())
    }
    fn watch(&self) -> Watch {
        Watch::EventsAndPaint
    }
    fn forget(&self, _: &[NodeId]) {}
    fn runtime_id(&self, _: NodeId) -> Vec<i64> {
        unreachable!()
    }
    fn element_at(&self, _: NodeId, _: Point, _: &Progress) -> Result<Vec<NodeId>> {
        unreachable!()
    }
    fn text(&self, _: NodeId, _: &Progress) -> Result<Option<String>> {
        unreachable!()
    }
    fn perform(&self, _: NodeId, _: &Operation, _: &Progress) -> Result<()> {
        unreachable!()
    }
}

fn at(role: Role, name: &str, y: i32, height: i32) -> Element {
    Element { bounds: Some(Rect::new(0, y, 100, height)), ..Element::new(role, name) }
}

fn look(live: &mut LiveTree, scope: Scope) -> Vec<String> {
    live.refresh(scope, Trust::Changes, &[], &Progress::new(Duration::ZERO, Cancel::default())).unwrap();
    live.on_screen().map(|(id, _)| live.tree().element(id).unwrap().name.clone()).collect()
}

/// A window that scrolls 200 rows, of which `shown` fit.
fn list(shown: i32) -> (Arc<Script>, LiveTree) {
    let script = Arc::new(Script::default());
    let window = at(Role::Window, "list", 0, shown * 10);
    let window = Element { patterns: Patterns::Scroll, window: Some(Default::default()), ..window };
    script.set(1, window, &(100..300).collect::<Vec<_>>());
    scroll(&script, 0);
    (script.clone(), LiveTree::new(script, Arc::default()))
}

fn scroll(script: &Script, rows: i32) {
    for row in 0..200 {
        script.set(100 + row as u64, at(Role::ListItem, &row.to_string(), (row - rows) * 10, 10), &[]);
    }
}

#[test]
fn an_event_costs_one_read_beside_the_rolling_check() {
    let (script, mut live) = list(100);
    look(&mut live, Scope::OnScreen);
    script.reads.lock().unwrap().clear();
    script.set(190, at(Role::ListItem, "renamed", 900, 10), &[]);
    live.inbox.put(Change::Element(NodeId(190)));
    assert_eq!(look(&mut live, Scope::OnScreen)[91], "renamed");
    assert_eq!(script.reads.lock().unwrap().len(), 17);
}

#[test]
fn a_scroll_with_no_event_is_found_by_its_repaint() {
    let (script, mut live) = list(2);
    assert_eq!(look(&mut live, Scope::OnScreen), ["list", "0", "1"]);
    scroll(&script, 150);
    live.inbox.put(Change::Painted(Rect::new(0, 0, 100, 20)));
    assert_eq!(look(&mut live, Scope::OnScreen), ["list", "150", "151"]);
}

#[test]
fn a_change_with_neither_event_nor_repaint_is_found_in_turn() {
    let (script, mut live) = list(100);
    look(&mut live, Scope::OnScreen);
    script.set(190, at(Role::ListItem, "renamed", 900, 10), &[]);
    assert!((0..7).any(|_| look(&mut live, Scope::OnScreen)[91] == "renamed"));
}

#[test]
fn what_is_hidden_is_read_only_for_the_widest_scope_and_the_dead_are_dropped() {
    let (script, mut live) = list(2);
    script.set(100, Element { states: States::HIDDEN, ..Element::new(Role::Menu, "closed") }, &[2]);
    script.set(2, Element::new(Role::MenuItem, "inside"), &[]);
    look(&mut live, Scope::Present);
    assert!(live.tree().get(NodeId(2)).is_none());
    look(&mut live, Scope::All);
    assert_eq!(live.tree().get(NodeId(2)).unwrap().presence, Presence::Hidden);

    script.nodes.lock().unwrap().remove(&100);
    live.inbox.put(Change::Element(NodeId(100)));
    look(&mut live, Scope::OnScreen);
    assert_eq!(live.tree().len(), 200);
}

#[test]
fn a_page_with_no_name_size_or_content_is_still_being_built() {
    let (script, mut live) = list(2);
    let page = Element { patterns: Patterns::Scroll, ..at(Role::Document, "", 0, 0) };
    script.set(100, page.clone(), &[]);
    look(&mut live, Scope::OnScreen);
    assert!(live.is_building());

    script.set(100, Element { name: "Orders".to_owned(), ..page }, &[]);
    live.inbox.put(Change::Element(NodeId(100)));
    look(&mut live, Scope::OnScreen);
    assert!(!live.is_building());
}

#[test]
fn a_tree_is_cut_at_the_size_limit_without_reading_what_lies_beyond() {
    let (script, mut live) = list(2);
    let too_many: Vec<u64> = (1000..).take(limits::TREE_ELEMENTS).collect();
    script.set(100, at(Role::Group, "huge", 0, 10), &too_many);
    look(&mut live, Scope::All);
    assert!(live.tree().is_cut());
    assert_eq!((live.tree().len(), script.reads.lock().unwrap().len()), (201, 201));
}

#[test]
fn a_cycle_ends_and_a_chain_is_cut_at_the_depth_limit() {
    let (script, mut live) = list(2);
    script.set(1, at(Role::Window, "top", 0, 10), &[1, 1000]);
    for id in 1000..4000 {
        script.set(id, at(Role::Group, "", 0, 10), &[id + 1, 1]);
    }
    look(&mut live, Scope::All);
    assert_eq!(live.tree().iter().count(), limits::TREE_DEPTH);
    assert!(live.tree().is_cut());
}

/// The list of `list(2)`, as element 3 in a page.
fn list_in_page() -> (Arc<Script>, LiveTree, impl Fn(&LiveTree, usize, usize)) {
    let (script, mut live) = list(2);
    let (window, rows) = script.nodes.lock().unwrap()[&1].clone();
    script.set(1, window, &[2]);
    script.set(2, Element { patterns: Patterns::Scroll, ..at(Role::Document, "page", 0, 20) }, &[3]);
    script.set(3, at(Role::List, "rows", 0, 2000), &rows);
    look(&mut live, Scope::Present);
    script.reads.lock().unwrap().clear();
    let source = script.clone();
    let swap_without_event = move |live: &LiveTree, a: usize, b: usize| {
        let mut rows = rows.clone();
        rows.swap(a, b);
        for place in [a, b] {
            let name = (rows[place] - 100).to_string();
            source.set(rows[place], at(Role::ListItem, &name, place as i32 * 10, 10), &[]);
        }
        source.set(3, at(Role::List, "rows", 0, 2000), &rows);
        live.inbox.put(Change::Painted(Rect::new(0, 0, 100, 20)));
    };
    (script, live, swap_without_event)
}

#[test]
fn a_long_list_in_a_page_is_listed_again_when_a_row_in_view_has_moved() {
    for (other, shown) in [(1, ["1", "0"]), (150, ["150", "1"])] {
        let (_, mut live, swap) = list_in_page();
        swap(&live, 0, other);
        assert_eq!(look(&mut live, Scope::OnScreen)[3..], shown);
    }
}

#[test]
fn a_change_out_of_view_in_a_long_list_is_left_to_a_look_beyond_the_screen() {
    let (script, mut live, swap) = list_in_page();
    swap(&live, 100, 150);
    look(&mut live, Scope::OnScreen);
    assert!(!script.reads.lock().unwrap().contains(&3));

    live.inbox.mark_paints_read(Instant::now());
    look(&mut live, Scope::Present);
    assert_eq!(live.tree().get(NodeId(3)).unwrap().children[100], NodeId(250));
}
