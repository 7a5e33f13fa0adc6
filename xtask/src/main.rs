//! `cargo xtask`: sets a machine up, then tests or demonstrates deskhand.

mod bench;
mod client;
mod conda;
mod cross;
mod demo;
mod dist;
mod dotnet;
mod javascript;
mod jobs;
mod packages;
mod powershell;
mod python;
mod schemas;
mod shell;
mod system;
mod test;
mod truth;
mod widgets;
mod wine;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Each task installs what it needs first")]
enum Task {
    /// Measure deskhand beside its peers (Linux)
    Bench(bench::Options),
    /// Run the examples against a real editor and a real calculator
    Demo,
    /// Make the downloads: an archive, a .deb, a zip for Windows, two wheels and a package for npm
    Dist,
    /// Run WebDriver sessions through a real Selenium Grid of two nodes (Linux)
    Grid,
    /// Do jobs in real applications on Debian 12 and 13, and judge each by what it saved (Linux)
    Jobs(jobs::Options),
    /// Operate the widgets of real libraries from npm, in Chromium and Firefox (Linux)
    Widgets,
    /// Only lint and type-check the JavaScript
    Js,
    /// Only test the Python client and the WebDriver server (Linux)
    Python {
        /// Pass these to pytest
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Write schemas/, docs/verbs.md and the generated parts of the Python client anew
    Schemas,
    /// Run the linters and all tests; on Linux, the Windows build's too, under Wine
    Test {
        /// Only the linters and this platform's unit tests
        #[arg(long)]
        quick: bool,
    },
    /// Send random commands to galleries of widgets, and check each claim against their state (Linux)
    Truth(truth::Options),
    /// Install deskhand in each way, and run a flow with each copy as an ordinary user (Linux)
    TryInstall,
    /// Run only the Windows build's checks, under Wine
    Wine(test::WineOptions),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Demo => demo::run(),
        Task::Jobs(options) => jobs::run(&options),
        Task::Grid => schemas::build().and_then(|()| client::test_on_grid()),
        Task::Widgets => test::run_widgets(),
        Task::Js => javascript::check(),
        Task::Python { arguments } => schemas::build().and_then(|()| client::test(&arguments)),
        Task::Schemas => schemas::write(),
        Task::Test { quick } => test::run(quick),
        Task::Dist => dist::run(),
        Task::Truth(options) => truth::run(&options),
        Task::TryInstall => dist::trial::run(),
        Task::Wine(options) => test::run_under_wine(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}
