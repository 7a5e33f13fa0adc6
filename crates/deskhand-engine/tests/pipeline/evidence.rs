//! No effect is claimed that an application which lags, lies, freezes or crashes did not show.

use std::time::Duration;

use deskhand_backend::Exit;
use deskhand_base::ErrorType;
use deskhand_fake::Fault;
use deskhand_protocol::{Route, RouteChoice, verbs};
use deskhand_tree::States;

use crate::{Setup, check, click, fill, gone, type_into};

#[test]
fn a_request_that_is_accepted_and_ignored_is_not_applied() {
    let mut setup = Setup { route: RouteChoice::Background, ..Setup::new() };
    setup.app.set_fault(Fault::Lies);
    setup.fails(fill("Memo", "new"), ErrorType::NotApplied);
}

#[test]
fn a_dropped_character_is_not_confirmed() {
    let mut setup = Setup { route: RouteChoice::Background, ..Setup::new() };
    setup.app.after_input(|widgets| widgets.element("Memo").value.as_mut().unwrap().truncate(4));
    setup.fails(type_into("Memo", "00"), ErrorType::NotApplied);
    assert_eq!(setup.value("Memo"), "old0");
}

#[test]
fn a_window_that_drops_fast_keys_is_typed_into_slowly_and_filled_in_one_call() {
    let mut setup = Setup::new();
    setup.app.set_fault(Fault::DropsFastKeys(Duration::from_millis(10)));
    assert_eq!(setup.confirms(fill("Memo", "new")).route, Some(Route::Accessibility));
    assert_eq!(setup.passes(type_into("Memo", " a🙂b")).route, Some(Route::Keyboard));
    assert_eq!(setup.value("Memo"), "new a🙂b");
}

#[test]
fn a_box_that_lags_behind_a_click_is_not_already_so() {
    let mut setup = Setup::new();
    setup.app.set_fault(Fault::Lags(Duration::from_millis(400)));
    setup.passes(click("Urgent"));
    let outcome = setup.confirms(verbs::Uncheck { selector: "Urgent".into() }.into());
    assert_eq!(outcome.route, Some(Route::Pointer));
    assert_eq!(setup.app.log(), ["Urgent", "Urgent"]);
}

#[test]
fn what_is_already_so_gets_no_input() {
    let mut setup = Setup::new();
    setup.app.change(|widgets| widgets.element("Urgent").states |= States::CHECKED);
    assert_eq!(setup.confirms(check("Urgent")).route, Some(Route::None));
    assert!(setup.app.log().is_empty());
}

#[test]
fn a_frozen_application_proves_nothing() {
    let mut setup = Setup::new();
    setup.passes(gone("Failed"));
    setup.app.set_fault(Fault::Freezes);
    setup.fails(click("Post"), ErrorType::AppUnresponsive);
    setup.fails(gone("Failed"), ErrorType::AppUnresponsive);
}

#[test]
fn a_crash_fails_its_action_and_a_proof_of_absence() {
    let mut setup = Setup { route: RouteChoice::Background, ..Setup::new() };
    setup.app.set_fault(Fault::EndsOn("Post", Exit::Fault("signal 11 (SIGSEGV)".into())));
    let error = setup.fails(click("Post"), ErrorType::AppCrashed).error.unwrap();
    assert!(error.message.contains("SIGSEGV"), "{error}");
    setup.fails(gone("Failed"), ErrorType::AppCrashed);
}

#[test]
fn quitting_is_no_crash() {
    let mut setup = Setup::new();
    setup.app.set_fault(Fault::EndsOn("Quit", Exit::Status(1)));
    setup.passes(click("Quit"));
    setup.passes(gone("Post"));
}
