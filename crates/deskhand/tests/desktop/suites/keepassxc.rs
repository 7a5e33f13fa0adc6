//! The example suite, whose flows are judged by `keepassxc-cli`.

use super::*;
use crate::harness::{DESKHAND, TIMEOUT};

#[test]
fn the_example_suite_passes_with_two_jobs() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command("cp").arg("-r").arg(checkout("examples/keepassxc")).arg("suite")).ok();
    // Fonts differ between machines, so the copy gets this machine's baseline.
    let arguments = ["run", "suite", "--jobs", "2", "--update-baselines", "--json", "--timeout", TIMEOUT];
    let suite = Run::of(sandbox.command(DESKHAND).args(arguments)).exits(0).json();
    assert_eq!([&suite["passedCount"], &suite["skippedCount"]], [12, 1]);
    // Qt makes a tree's cells anew at each look, which is no reason to wait for one.
    assert!(!suite.to_string().contains(r#"DataItem \"bob\" is still changing"#), "{suite:#}");
    assert_satisfy(&sandbox, "report", &[path_in(&suite["reportPath"])]);
}
