//! What `DESKHAND_LOG` and `logLevel` tell, and what they keep.

use super::*;
use crate::harness::Run;

#[test]
fn diagnostics_tell_each_stage_and_no_secret() {
    let desktop = Desktop::start();
    let app = form(&desktop);
    let log = desktop.sandbox.state().join("logs/daemon.log");
    let run = |words: &[&str], level: &str| {
        let mut command = desktop.deskhand(words);
        command
            .args(["--pid", &app.id(), "--timeout", TIMEOUT])
            .env("TOKEN", TOKEN)
            .env("DESKHAND_LOG", level);
        Run::of(&mut command).exits(0).stderr
    };
    assert_eq!(run(&["find", "Edit#User"], ""), "");
    assert!(!log.exists());
    assert!(run(&["find", "Edit#User"], "loud").contains("which is no level"));

    // The daemon was started without it.
    let steps = [
        &["fill", "Edit#User", "{{secret:TOKEN}}"][..],
        &["fill", "Edit#Password", PASSWORD],
        &["click", "Button#Sign in"],
    ];
    let said = steps.map(|words| run(words, "debug")).concat();
    app.await_line(&format!("signed in {TOKEN}|{PASSWORD}|"));
    fs::write(desktop.sandbox.state().join("config.json"), r#"{"settings": {"logLevel": "Debug"}}"#).unwrap();
    let said = said + &run(&["hover", "Button#Sign in"], "");
    for text in [said, fs::read_to_string(log).unwrap()] {
        assert!(
            text.contains("resolved to Edit \"Password\"") && text.contains("action=\"hover\""),
            "{text}"
        );
        assert_kept(&text);
    }
}
