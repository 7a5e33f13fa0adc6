//! The guards stop a command before it sends anything.

use std::fs;

use deskhand_base::ErrorType;
use deskhand_protocol::{Request, results, verbs};

use crate::{PATIENT_MS, Setup, check, click, fill};

#[test]
fn a_dry_run_sends_nothing() {
    for mut setup in Setup::for_each_route() {
        for command in [click("Post"), check("Urgent"), fill("Memo", "new"), verbs::Close {}.into()] {
            let request = Request { dry_run: true, ..setup.request(command, PATIENT_MS) };
            assert!(setup.engine.execute(&request, &mut setup.session).success);
        }
        assert!(setup.app.log().is_empty() && setup.value("Memo") == "old");
    }
}

#[test]
fn an_application_off_the_allowlist_is_neither_read_nor_operated() {
    let mut setup = Setup::new();
    let config = r#"{ "settings": { "allowedProcesses": ["notes"] } }"#;
    fs::write(setup.home.path().join("config.json"), config).unwrap();
    setup.fails(click("Post"), ErrorType::NotAllowed);
    setup.fails(verbs::Text { selector: "Memo".into(), ..Default::default() }.into(), ErrorType::NotAllowed);
    assert!(setup.app.log().is_empty());
}

#[test]
fn a_password_that_the_application_shows_elsewhere_is_masked() {
    let mut setup = Setup::new();
    setup.passes(fill("Password", "correct horse"));
    assert_eq!(setup.value("Password"), "correct horse");
    setup.app.change(|widgets| widgets.element("Memo").value = Some("You typed correct horse".into()));
    let mut outcome = setup.passes(verbs::Text { selector: "Memo".into(), ..Default::default() }.into());
    assert_eq!(outcome.take_result::<results::ElementText>().unwrap().text, "You typed ••••••••");
}
