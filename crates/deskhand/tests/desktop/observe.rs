//! The live tree as data: it comes when something has changed, and through the guards.

use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_base::ErrorType;
use deskhand_engine::{Engine, Observation, Observe, Scope, Session};
use deskhand_protocol::Target;

use crate::harness::{Desktop, PATIENCE, TIMEOUT, eventually};

#[test]
fn an_observer_hears_of_changes_and_sees_no_secret() {
    let desktop = Desktop::start();
    let app = desktop.fixture("troubled_button.py", &["late"]);
    let engine = Engine::new(deskhand_linux::connect(desktop.caller()).unwrap());
    let mut session = Session::new(desktop.caller().clone(), Cancel::default());
    session.secrets_mut().add("Troubled button");
    let mut observe = Observe::new(Target { pid: Some(app.pid), ..Target::default() }, Scope::OnScreen);
    let has = |seen: &Observation, name: &str| seen.tree.iter().any(|(_, node)| node.element.name == name);

    let mut seen = eventually("a tree", || {
        engine.observe(&observe, &mut session).ok().flatten().filter(|seen| has(seen, "Release"))
    });
    assert!(!has(&seen, "Target") && has(&seen, "••••••••"));
    assert!(!format!("{seen:?}").contains("Troubled button"));
    assert_eq!(seen.refs.len(), seen.tree.len());

    desktop.ok(&["click", "Button#Release", "--pid", &app.id(), "--timeout", TIMEOUT]);
    while !has(&seen, "Target") {
        (observe.since, observe.wait) = (Some(seen.fingerprint), PATIENCE);
        seen = engine.observe(&observe, &mut session).unwrap().expect("a change");
    }
    (observe.since, observe.wait) = (Some(seen.fingerprint), Duration::from_millis(100));
    while let Some(newer) = engine.observe(&observe, &mut session).unwrap() {
        assert_ne!(observe.since.replace(newer.fingerprint), Some(newer.fingerprint));
    }

    let config = r#"{"settings": {"allowedProcesses": ["another"]}}"#;
    std::fs::write(desktop.sandbox.state().join("config.json"), config).unwrap();
    assert_eq!(engine.observe(&observe, &mut session).unwrap_err().kind, ErrorType::NotAllowed);
}
