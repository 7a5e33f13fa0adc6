//! Each verb changes its target, and nothing is sent to what a person could not use.

use deskhand_base::ErrorType;
use deskhand_protocol::verbs;
use deskhand_tree::States;

use crate::{Setup, check, click, fill, type_into};

#[test]
fn a_form_is_filled_by_either_route() {
    for mut setup in Setup::for_each_route() {
        setup.confirms(type_into("Memo", " и ещё"));
        assert_eq!(setup.value("Memo"), "old и ещё");
        setup.confirms(fill("Memo", "new"));
        setup.confirms(check("Urgent"));
        setup.confirms(verbs::Select { selector: "Fruit".into(), options: vec!["Pear".into()] }.into());
        setup.passes(click("Post"));
        assert_eq!(setup.value("Memo"), "new");
        assert!(setup.app.element("Urgent").is(States::CHECKED));
        assert_eq!(setup.app.log(), ["Urgent", "Pear", "Post"]);
    }
}

#[test]
fn an_empty_text_clears_a_field() {
    for mut setup in Setup::for_each_route() {
        setup.confirms(fill("Memo", ""));
        assert_eq!(setup.value("Memo"), "");
    }
}

#[test]
fn what_is_disabled_read_only_twinned_or_missing_gets_nothing() {
    for mut setup in Setup::for_each_route() {
        setup.fails(click("Purge"), ErrorType::ElementDisabled);
        setup.fails(fill("Serial", "x"), ErrorType::ElementDisabled);
        setup.fails(click("Twin"), ErrorType::MultipleMatches);
        setup.fails(click("Nowhere"), ErrorType::ElementNotFound);
        assert!(setup.app.log().is_empty() && setup.value("Serial") == "SN 1");
    }
}

#[test]
fn input_never_reaches_the_application_in_front() {
    let mut setup = Setup::new();
    let other = setup.desktop.open("notes", crate::FORM);
    setup.passes(verbs::Press { keys: "Ctrl+S".into(), ..Default::default() }.into());
    let another = setup.desktop.open("mail", crate::FORM);
    setup.passes(click("Post"));
    assert_eq!(setup.app.log(), ["Ctrl+S", "Post"]);
    assert!(other.log().is_empty() && another.log().is_empty());
}

#[test]
fn an_action_tells_what_it_changed() {
    let mut setup = Setup::new();
    setup.app.after_input(|widgets| widgets.element("Post").states |= States::DISABLED);
    let changes = setup.passes(click("Post")).changes.unwrap();
    assert!(changes.iter().any(|line| line.contains("Post") && line.contains("disabled")), "{changes:?}");
}

#[test]
fn press_repeats_all_its_chords() {
    let mut setup = Setup::new();
    setup.passes(verbs::Press { keys: "Ctrl+S, Ctrl+P".into(), repeat: 2, ..Default::default() }.into());
    assert_eq!(setup.app.log(), ["Ctrl+S", "Ctrl+P", "Ctrl+S", "Ctrl+P"]);
}

#[test]
fn a_gesture_leaves_nothing_down_and_bad_input_sends_nothing() {
    let mut setup = Setup::new();
    let drag = |to_at: &str| verbs::Drag {
        from: "Apple".into(),
        to: "Pear".into(),
        to_at: Some(to_at.into()),
        with: Some("Ctrl+Shift".into()),
        ..Default::default()
    };
    setup.fails(drag("5,5000").into(), ErrorType::InvalidParameter);
    setup.fails(click("point:-3,7"), ErrorType::InvalidParameter);
    assert!(setup.app.log().is_empty());
    setup.passes(drag("5,5").into());
    assert!(setup.desktop.held().is_empty());
}
