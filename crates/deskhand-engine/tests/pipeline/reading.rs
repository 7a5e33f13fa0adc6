//! Reads follow the application, whether or not it announces its changes.

use deskhand_base::ErrorType;
use deskhand_fake::Fault;
use deskhand_protocol::{Command, Condition, results, verbs};

use crate::{Setup, click, gone};

fn text(selector: &str) -> Command {
    verbs::Text { selector: selector.into(), ..Default::default() }.into()
}

#[test]
fn an_announced_change_is_read() {
    let mut setup = Setup::new();
    assert_eq!(setup.passes(text("Memo")).take_result::<results::ElementText>().unwrap().text, "old");
    setup.fails(gone("Saving"), ErrorType::NotApplied);
    setup.app.change(|widgets| {
        widgets.element("Memo").value = Some("new".into());
        widgets.remove("Saving");
    });
    assert_eq!(setup.passes(text("Memo")).take_result::<results::ElementText>().unwrap().text, "new");
    setup.passes(gone("Saving"));
}

#[test]
fn what_came_unannounced_is_not_gone() {
    let mut setup = Setup::new();
    setup.passes(gone("Failed"));
    setup.app.set_fault(Fault::Silent);
    setup.app.change(|widgets| widgets.element("Saving").name = "Failed".into());
    setup.fails(gone("Failed"), ErrorType::NotApplied);
    setup.passes(Command::Wait(Condition::Exists { selector: "Failed".into() }.into()));
}

#[test]
fn a_ref_does_not_pass_to_its_elements_twin() {
    let mut setup = Setup::new();
    let twins = setup
        .passes(verbs::Find { selector: "Twin".into() }.into())
        .take_result::<results::Elements>()
        .unwrap()
        .elements;
    setup.app.change(|widgets| widgets.remove("Twin"));
    setup.fails(click(&twins[0].reference), ErrorType::ElementStale);
    assert!(setup.app.log().is_empty());
}
