//! `cargo xtask test` and `cargo xtask wine`.

use std::ffi::OsString;
use std::io::{self, Seek};
use std::panic::resume_unwind;
use std::process::Command;
use std::thread;

use anyhow::{Result, ensure};

use crate::cross::{self, Toolchain};
use crate::shell::{self, cargo, step};
use crate::wine::{self, Automation, Wine};
use crate::{client, conda, dotnet, javascript, jobs, packages, powershell, python, truth, widgets};

const CLIPPY: [&str; 5] = ["--workspace", "--all-targets", "--", "-D", "warnings"];
/// Tells the Windows tests where Qt Linguist is.
const LINGUIST: &str = "DESKHAND_TEST_LINGUIST";
/// Tells them where the applications in WPF and Windows Forms are.
const DOTNET: &str = "DESKHAND_TEST_DOTNET";
/// Tell them where Python is, and the folder in which the wheel is installed.
const PYTHON: &str = "DESKHAND_TEST_PYTHON";
const WHEEL: &str = "DESKHAND_TEST_WHEEL";
/// Tells them where Selenium's and Appium's clients are.
const CLIENTS: &str = "DESKHAND_TEST_CLIENTS";
/// The tests that also run on Wine's own UI Automation, which takes deskhand's fallbacks.
const ON_WINES_OWN: [&str; 7] =
    ["--test", "desktop", "--test", "windows", "--", "tree::", "the_self_test_passes"];
/// Tells the tests of scripts where PowerShell is. Real Windows has its own.
const POWERSHELL: &str = "DESKHAND_TEST_POWERSHELL";
/// Tells the Linux tests where the official MCP client is.
const MCP_CLIENT: &str = "DESKHAND_TEST_MCP_CLIENT";
/// Tell the panel's tests what drives their browser, and what judges the page's accessibility.
const PLAYWRIGHT: &str = "DESKHAND_TEST_PLAYWRIGHT";
const AXE: &str = "DESKHAND_TEST_AXE";
/// Tells the tests of widget libraries where their pages are.
const WIDGETS: &str = "DESKHAND_TEST_WIDGETS";

#[derive(clap::Args, Default)]
pub struct WineOptions {
    /// Run the arguments as a Windows program on the Wine desktop, instead of any checks
    #[arg(long, requires = "arguments")]
    exec: bool,
    /// Use Wine's own UI Automation, instead of the stand-in
    #[arg(long, requires = "arguments")]
    own_automation: bool,
    /// Skip clippy and pass these to `cargo test`, as in `-p deskhand-windows chords`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(quick: bool) -> Result<()> {
    packages::install(if quick {
        &["lint"]
    } else {
        &["lint", "demo", "test", "wayland", "sway", "kwin", "gnome", "wine"]
    })?;
    step("rustfmt", || shell::run(cargo().args(["fmt", "--all", "--check"])))?;
    step("ruff", || shell::run(python::ruff()?.arg("check")))?;
    step("mypy", || {
        shell::run(python::mypy()?.arg(truth::galleries())).and_then(|()| client::check_types())
    })?;
    step("JavaScript", javascript::check)?;
    step("clippy", || shell::run(cargo().arg("clippy").args(CLIPPY)))?;

    let mut test = cargo();
    test.args(["test", "--workspace", "--no-fail-fast"]);
    if quick {
        return step("unit tests", || shell::run(test.args(["--lib", "--bins"])));
    }
    if cfg!(windows) {
        shell::run(cargo().args(["build", "--package", "uia-stand-in"]))?;
        test.env(DOTNET, dotnet::fixtures(&shell::target_dir().join("debug"))?);
        test.env(PYTHON, python::INTERPRETER).env(WHEEL, shell::root().join("python"));
        test.env(CLIENTS, python::test_packages()?);
        test.env("DESKHAND_BINARY", shell::target_dir().join("debug/deskhand.exe"));
        // The tests share the one real desktop.
        test.env(LINGUIST, python::linguist()?).env("RUST_TEST_THREADS", "1");
        return step("tests", || shell::run(&mut test));
    }
    step("licences and duplicates", check_dependencies)?;
    test.env(MCP_CLIENT, python::mcp_client()?);
    test.env(POWERSHELL, powershell::install()?);
    test.env(PLAYWRIGHT, python::playwright()?).env(AXE, javascript::axe()?);
    step("build", || shell::run(cargo().args(["test", "--workspace", "--no-run"])))?;
    let mut windows = WindowsTests::build(&WineOptions::default())?;
    // Tests wait more than they compute, so both platforms' run at once. One run shows what fails on either.
    let mut log = tempfile::tempfile()?;
    for (test, _) in &mut windows.runs {
        test.stdout(log.try_clone()?).stderr(log.try_clone()?);
    }
    let results = thread::scope(|scope| {
        let others = scope.spawn(|| {
            let windows = windows.run().and(step("truth under Wine", truth::run_briefly_under_wine));
            [windows, step("Python", || client::test(&[]))]
        });
        let (native, truth) = (step("tests", || shell::run(&mut test)), step("truth", truth::run_briefly));
        let jobs = step("jobs", jobs::run_briefly);
        let [windows, python] = others.join().unwrap_or_else(|panic| resume_unwind(panic));
        [native, truth, jobs, python, windows]
    });
    log.rewind()?;
    io::copy(&mut log, &mut io::stdout())?;
    let mut errors = results.into_iter().filter_map(Result::err);
    let first = errors.next();
    errors.for_each(|error| eprintln!("xtask: {error:#}"));
    first.map_or(Ok(()), Err)
}

/// Operates the widgets of real libraries, in Chromium and Firefox.
pub fn run_widgets() -> Result<()> {
    packages::install(&["test"])?;
    let chosen = ["test", "--workspace", "--test", "desktop", "--", "--ignored", "web::widgets::"];
    shell::run(cargo().args(chosen).env(WIDGETS, widgets::pages()?))
}

fn check_dependencies() -> Result<()> {
    let mut deny = Command::new(conda::program("cargo-deny", "cargo-deny", "0.19")?.join("cargo-deny"));
    shell::run(deny.args(["check", "licenses", "bans"]).current_dir(shell::root()))
}

pub fn run_under_wine(options: &WineOptions) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "Wine is for Linux; `cargo xtask test` runs the same tests here");
    packages::install(&["wine"])?;
    if options.exec {
        let binaries = Toolchain::set_up()?.build(&[])?;
        let automation =
            if options.own_automation { Automation::Wines } else { Automation::StandIn(&binaries) };
        dotnet::fixtures(&binaries)?;
        let (linguist, wine) = (wine::windows_path(&python::linguist()?), Wine::start(automation)?);
        return shell::run(wine.command().args(&options.arguments).env(LINGUIST, linguist));
    }
    WindowsTests::build(options)?.run()
}

/// Built before they run, so that Wine does not idle out meanwhile.
struct WindowsTests {
    /// Each with whether it runs on Wine's own UI Automation.
    runs: Vec<(Command, bool)>,
}

impl WindowsTests {
    /// With no arguments for `cargo test`, it lints too, and adds a short run on Wine's own UI Automation.
    fn build(options: &WineOptions) -> Result<Self> {
        let toolchain = Toolchain::set_up()?;
        // Documentation's examples are left out: they are the same on both platforms.
        let everywhere = |words: &[&str]| {
            ["--workspace", "--exclude", "xtask"].iter().chain(words).map(OsString::from).collect::<Vec<_>>()
        };
        let (selections, binaries) = if options.arguments.is_empty() {
            step("clippy for Windows", || shell::run(toolchain.cargo("clippy").args(CLIPPY)))?;
            (
                vec![(everywhere(&["--tests"]), false), (everywhere(&ON_WINES_OWN), true)],
                toolchain.build(&["--tests"])?,
            )
        } else {
            shell::run(toolchain.cargo("build").args(["--package", "uia-stand-in"]))?;
            shell::run(toolchain.cargo("test").arg("--no-run").args(&options.arguments))?;
            (vec![(options.arguments.clone(), options.own_automation)], cross::binaries())
        };
        let folders = [
            (LINGUIST, python::linguist()?),
            (POWERSHELL, powershell::install_for_windows()?),
            (DOTNET, dotnet::fixtures(&binaries)?),
            (PYTHON, python::for_windows()?.join("python.exe")),
            (WHEEL, client::install_for_windows()?),
            (CLIENTS, python::test_packages()?),
        ];
        let runner = format!("target.{}.runner={:?}", cross::TARGET, wine::programs()?.0);
        let run = |(selection, is_own): (Vec<OsString>, bool)| {
            let mut test = toolchain.cargo("test");
            test.args(["--no-fail-fast", "--config", &runner]).args(selection);
            test.envs(folders.iter().map(|(name, path)| (name, wine::windows_path(path))));
            // The tests share one desktop.
            test.env("RUST_TEST_THREADS", "1");
            (test, is_own)
        };
        Ok(Self { runs: selections.into_iter().map(run).collect() })
    }

    fn run(&mut self) -> Result<()> {
        let outcomes = self.runs.iter_mut().map(|(test, is_own)| {
            let binaries = cross::binaries();
            let (title, automation) = match is_own {
                true => ("tests on Wine's own UI Automation", Automation::Wines),
                false => ("tests under Wine", Automation::StandIn(&binaries)),
            };
            step(title, || {
                let wine = Wine::start(automation)?;
                wine.set_environment(test);
                shell::run(test)
            })
        });
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }
}
