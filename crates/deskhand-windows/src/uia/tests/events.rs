use std::sync::{Arc, Mutex};

use deskhand_backend::Change;
use deskhand_base::Role;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;

use super::fake_element::element;
use super::{Bench, Node, window};
use crate::logic::properties::Value::Flag;
use crate::uia::element::{UiElement, com};
use crate::uia::events::Subscriptions;

/// Handlers are registered under one lock for the whole process, which is not waited for.
static TURN: Mutex<()> = Mutex::new(());

fn subscribe(bench: &Bench) -> (Subscriptions, bool, Arc<Mutex<Vec<Change>>>) {
    let changes = Arc::<Mutex<Vec<Change>>>::default();
    let on_event = changes.clone();
    let sink = Arc::new(move |change| on_event.lock().unwrap().push(change));
    let mut subscriptions = Subscriptions::new(bench.reader.client.clone(), bench.identities.clone(), sink);
    let is_watched = subscriptions.cover(&[(window(), bench.reader.registry.element(bench.root).unwrap())]);
    (subscriptions, is_watched, changes)
}

#[test]
fn events_name_what_to_read_again() {
    let _turn = TURN.lock();
    let first = Node::new(Role::ListItem, "first").with(UIA_HasKeyboardFocusPropertyId, Flag(true));
    let second = Node::new(Role::ListItem, "second");
    let list = Node::new(Role::List, "list").holding(&[first.clone(), second.clone()]);
    let mut bench = Bench::new(&list);
    let ids: Vec<_> = bench.read_all().iter().map(|reading| reading.id).collect();
    let (_subscriptions, is_watched, changes) = subscribe(&bench);
    assert!(is_watched);
    let (new, stranger) = (Node::new(Role::ListItem, "new"), Node::new(Role::Button, "stranger"));
    list.holding(&[first, second.clone(), new.clone()]);

    let automation = &bench.automation;
    let sender = |node: &Node| UiElement(element(node)).fetch(&bench.reader.client.identity).unwrap().0;
    let on_event =
        |outcome: windows::core::Result<()>| outcome.map(|()| changes.lock().unwrap().split_off(0)).unwrap();
    let property = |node, id| {
        assert!(automation.properties.borrow().contains(&id), "{id:?}");
        let handler: IUIAutomationPropertyChangedEventHandler = automation.handler("property");
        on_event(com!(handler => HandlePropertyChangedEvent(&sender(node), id, &VARIANT::default())))
    };
    let structure = |node, kind| {
        let handler: IUIAutomationStructureChangedEventHandler = automation.handler("structure");
        on_event(com!(handler => HandleStructureChangedEvent(&sender(node), kind, std::ptr::null())))
    };
    let event = |node, id: UIA_EVENT_ID| {
        let handler: IUIAutomationEventHandler = automation.handler(&id.0.to_string());
        on_event(com!(handler => HandleAutomationEvent(&sender(node), id)))
    };
    let focus = |node| {
        let handler: IUIAutomationFocusChangedEventHandler = automation.handler("focus");
        on_event(com!(handler => HandleFocusChangedEvent(&sender(node))))
    };

    assert_eq!(property(&second, UIA_ValueValuePropertyId), [Change::Element(ids[2])]);
    assert_eq!(property(&list, UIA_ScrollVerticalScrollPercentPropertyId), [Change::Subtree(ids[0])]);
    assert_eq!(property(&stranger, UIA_NamePropertyId), []);
    assert_eq!(structure(&new, StructureChangeType_ChildAdded), [Change::Unknown]);
    assert_eq!(structure(&list, StructureChangeType_ChildRemoved), [Change::Subtree(ids[0])]);
    assert_eq!(structure(&stranger, StructureChangeType_ChildrenInvalidated), [Change::Unknown]);
    assert_eq!(event(&second, UIA_Text_TextChangedEventId), [Change::Element(ids[2])]);
    assert_eq!(event(&second, UIA_SelectionItem_ElementSelectedEventId), [Change::Subtree(ids[0])]);
    assert_eq!(focus(&second), [Change::Element(ids[1]), Change::Element(ids[2])]);
    assert_eq!(focus(&stranger), [Change::Element(ids[1])]);
}

#[test]
fn handlers_go_with_their_window_and_with_the_connection() {
    let _turn = TURN.lock();
    let bench = Bench::new(&Node::new(Role::Window, "window"));
    let kinds =
        || bench.automation.handlers.borrow().iter().map(|(kind, _)| kind.clone()).collect::<Vec<_>>();
    let (mut subscriptions, ..) = subscribe(&bench);
    assert!(kinds().len() > 3);
    subscriptions.cover(&[]);
    assert_eq!(kinds(), ["focus"]);
    drop(subscriptions);
    assert_eq!(kinds(), [""; 0]);
}

#[test]
fn without_structure_events_the_tree_counts_as_unwatched() {
    let _turn = TURN.lock();
    let bench = Bench::new(&Node::new(Role::Window, "window"));
    bench.automation.has_structure_events.set(false);
    let (_subscriptions, is_watched, _) = subscribe(&bench);
    assert!(!is_watched && bench.automation.handlers.borrow().is_empty());
}
