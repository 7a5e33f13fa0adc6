use std::path::Path;
use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Cancel, Change, Keystroke, Operation, Progress, Reach, WindowKind};
use deskhand_base::{ErrorType, Rect, Role};
use deskhand_tree::{Children, Detail, Element, States};

use crate::support::*;

#[test]
fn the_tree_has_roles_names_labels_states_and_places() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let (tree, _) = desk.attach(fixture.program.pid);
    let readings = read_all(&*tree);
    let root = &readings[0];
    assert_eq!((root.element.role, root.element.name.as_str()), (Role::Window, "deskhand self-test"));
    assert_eq!((root.element.window, root.listed), (Some(fixture.window.id), Children::All));

    let own = readings
        .iter()
        .filter(|reading| root.children.contains(&reading.id) && reading.element.role != Role::TitleBar);
    let lines: Vec<_> = own
        .map(|reading| &reading.element)
        .map(|it| {
            format!(
                "{} {} #{} {:?} {}",
                it.role,
                it.name,
                it.automation_id,
                it.label,
                it.states.names().join(",")
            )
        })
        .collect();
    assert_eq!(
        lines,
        [
            r#"Text Name: #NameLabel "" "#,
            r#"Edit Name #Name "Name:" focused,focusable,editable"#,
            r#"Text Password: #PasswordLabel "" "#,
            r#"Edit Password #Password "Password:" focusable,editable,password"#,
            r#"CheckBox Agree #Agree "" focusable"#,
            r#"Slider Volume #Volume "" focusable"#,
            r#"Button Press #Press "" focusable"#,
            r#"Button Locked #Locked "" disabled"#,
            r#"Text Presses: 0 #Status "" "#,
        ]
    );
    let (press, corner) = (find(&readings, |it| it.name == "Press"), fixture.at(120, 150));
    assert_eq!(press.element.bounds, Some(Rect::new(corner.x, corner.y, 130, 34)));
    assert!(!tree.runtime_id(press.id).is_empty());
}

#[test]
fn ids_last_while_values_change_and_passwords_are_masked() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let (tree, _) = desk.attach(fixture.program.pid);
    let before = read_all(&*tree);
    let keys = [text("a;b=🙂"), vec![Keystroke::Chord(Key::Tab.into())], text("hunter2")].concat();
    desk.input().send_keys(&keys, fixture.window.id, &progress()).unwrap();
    desk.input().click(fixture.at(30, 118), Button::Left, 1).unwrap();
    desk.input().click(fixture.at(130, 160), Button::Left, 1).unwrap();
    fixture.lines_until("pressed 1");

    let after = read_all(&*tree);
    assert!(before.iter().map(|reading| reading.id).eq(after.iter().map(|reading| reading.id)));
    let by_id = |id: &str| find(&after, |it| it.automation_id == id);
    assert_eq!(by_id("Name").element.value.as_deref(), Some("a;b=🙂"));
    assert_eq!(by_id("Password").element.value.as_deref(), Some(Element::MASK));
    assert_eq!(tree.text(by_id("Name").id, &progress()).unwrap().as_deref(), Some("a;b=🙂"));
    assert_eq!(tree.text(by_id("Password").id, &progress()).unwrap().as_deref(), Some(Element::MASK));
    assert!(by_id("Agree").element.is(States::CHECKED));
    assert_eq!(by_id("Status").element.name, "Presses: 1");
    let alone = tree.read(&[by_id("Status").id], Detail::Full, Reach::These, &progress()).unwrap();
    assert_eq!(alone, [by_id("Status").clone()]);
}

#[test]
fn patterns_and_the_hit_test_work_or_are_refused_with_nothing_sent() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let (tree, _) = desk.attach(fixture.program.pid);
    let readings = read_all(&*tree);
    let press = find(&readings, |it| it.name == "Press");
    match tree.element_at(readings[0].id, fixture.at(130, 160), &progress()) {
        Ok(path) => assert_eq!(path, [press.id, readings[0].id]),
        Err(error) => assert_eq!(error.kind, ErrorType::PatternNotSupported),
    }
    let outcome = tree.perform(press.id, &Operation::Invoke, &progress());
    desk.input().send_keys(&text("x"), fixture.window.id, &progress()).unwrap();
    if press.element.patterns.is_empty() {
        assert_eq!(outcome.unwrap_err().kind, ErrorType::PatternNotSupported);
        assert_eq!(fixture.lines_until("Name = x"), ["Name = x"]);
    } else {
        outcome.unwrap();
        assert_eq!(fixture.lines_until("Name = x"), ["pressed 1", "Name = x"]);
    }
}

#[test]
fn a_frozen_application_stalls_no_other_and_works_when_thawed() {
    let desk = Desk::take();
    let (fixture, other) = (desk.fixture(), desk.fixture());
    let ((tree, _), (other_tree, _)) = (desk.attach(fixture.program.pid), desk.attach(other.program.pid));
    let before = read_all(&*tree);
    let frozen = Frozen::new(fixture.window.id);
    let error = tree.read_now(before[0].id, &Progress::new(Duration::ZERO, Cancel::default())).unwrap_err();
    assert_eq!(error.kind, ErrorType::AppUnresponsive);
    assert_eq!(read_all(&*other_tree).len(), before.len());
    let cancel = Cancel::default();
    cancel.cancel("enough");
    assert_eq!(
        tree.read_now(before[0].id, &Progress::new(Duration::MAX, cancel)).unwrap_err().kind,
        ErrorType::Stopped
    );
    drop(frozen);
    assert_eq!(read_all(&*tree), before);
}

#[test]
fn a_closing_window_is_reported_and_its_elements_go_stale() {
    let desk = Desk::take();
    let fixture = desk.fixture();
    let (tree, changes) = desk.attach(fixture.program.pid);
    let ids: Vec<_> = read_all(&*tree).iter().map(|reading| reading.id).collect();
    changes.lock().unwrap().clear();
    desk.backend.windows().close(fixture.window.id, &progress()).unwrap();
    fixture.lines_until("closed");
    eventually("the change", || changes.lock().unwrap().contains(&Change::Windows).then_some(()));
    assert_eq!(tree.roots(&progress()).unwrap(), []);
    assert_eq!(tree.text(ids[2], &progress()).unwrap_err().kind, ErrorType::ElementStale);
    assert_eq!(tree.read(&ids, Detail::Full, Reach::Descendants, &progress()).unwrap(), []);
}

#[test]
fn qt_menus_and_dialogs_are_roots_of_their_own() {
    let desk = Desk::take();
    let path = std::env::var("DESKHAND_TEST_LINGUIST").expect("`cargo xtask test` fetches Qt Linguist");
    let linguist = desk.start(Path::new(&path), &[]);
    let main = desk.window_of(linguist.pid, |window| window.title == "Qt Linguist");
    desk.activate(main.id);
    let (tree, _) = desk.attach(linguist.pid);
    let click = |readings: &[_], name: &str| {
        let item = find(readings, |it| it.role == Role::MenuItem && it.name == name);
        desk.input().click(item.element.bounds.unwrap().center(), Button::Left, 1).unwrap();
    };
    let newest = || {
        let roots = tree.roots(&progress()).unwrap();
        assert_eq!(roots.len(), 2);
        tree.read(&roots[1..], Detail::Full, Reach::Descendants, &progress()).unwrap()
    };

    click(&read_all(&*tree), "Help");
    let menu = desk.window_of(linguist.pid, |window| window.id != main.id);
    assert_eq!(menu.kind, WindowKind::Popup);
    click(&newest(), "About Qt Linguist");
    let dialog = desk.window_of(linguist.pid, |window| window.kind == WindowKind::Dialog);
    assert_eq!((dialog.owner, dialog.modal), (Some(main.id), true));
    let readings = newest();
    assert_eq!(readings[0].element.window, Some(dialog.id));
    assert!(readings[0].element.is(States::MODAL));
    find(&readings, |it| it.role == Role::Button && it.name == "OK");
    assert_eq!(desk.backend.windows().at(main.client.center()).unwrap().unwrap().pid, linguist.pid);
    assert_eq!(
        desk.backend.windows().close(main.id, &progress()).unwrap_err().kind,
        ErrorType::ElementDisabled
    );
}
