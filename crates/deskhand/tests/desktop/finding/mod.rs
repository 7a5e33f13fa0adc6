//! Finding and reading elements where a toolkit's tree says less than is true, or something else.

mod aiming;
mod states;
mod whole;

use serde_json::Value;

use crate::harness::{App, Desktop, TIMEOUT};

struct Target {
    desktop: Desktop,
    app: App,
}

impl Target {
    fn fixture(script: &str) -> Self {
        let desktop = Desktop::start();
        let app = desktop.fixture(script, &[]);
        Self { desktop, app }
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Value {
        self.desktop.json(&[args, &["--pid", &self.app.id(), "--timeout", TIMEOUT]].concat())
    }

    /// The result must have this `errorType`, and these words in its message.
    #[track_caller]
    fn fails(&self, args: &[&str], error_type: &str, words: &str) {
        let result =
            self.desktop.fails(&[args, &["--pid", &self.app.id(), "--timeout", "500"]].concat(), error_type);
        assert!(result["errorMessage"].as_str().unwrap().contains(words), "{result}");
    }

    #[track_caller]
    fn is_not_gone(&self, selector: &str) {
        self.fails(&["assert", selector, "--gone"], "not_applied", "is still there");
    }
}
