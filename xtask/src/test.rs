//! `cargo xtask test` and `cargo xtask wine`.

use std::ffi::OsString;
use std::io::{self, Seek};
use std::panic::resume_unwind;
use std::process::Command;
use std::thread;

use anyhow::{Result, ensure};

use crate::cross::Toolchain;
use crate::shell::{self, cargo, step};
use crate::wine::{self, Wine};
use crate::{conda, javascript, jobs, packages, powershell, python, truth};

const CLIPPY: [&str; 5] = ["--workspace", "--all-targets", "--", "-D", "warnings"];
/// Tells the Windows tests where Qt Linguist is.
const LINGUIST: &str = "DESKHAND_TEST_LINGUIST";
/// Tells the tests of scripts where PowerShell is. Real Windows has its own.
const POWERSHELL: &str = "DESKHAND_TEST_POWERSHELL";
/// Tells the Linux tests where the official MCP client is.
const MCP_CLIENT: &str = "DESKHAND_TEST_MCP_CLIENT";
/// Tell the panel's tests what drives their browser, and what judges the page's accessibility.
const PLAYWRIGHT: &str = "DESKHAND_TEST_PLAYWRIGHT";
const AXE: &str = "DESKHAND_TEST_AXE";

#[derive(clap::Args, Default)]
pub struct WineOptions {
    /// Run the arguments as a Windows program on the Wine desktop, instead of any checks
    #[arg(long, requires = "arguments")]
    exec: bool,
    /// Skip clippy and pass these to `cargo test`, as in `-p deskhand-windows chords`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(quick: bool) -> Result<()> {
    packages::install(if quick { &["lint"] } else { &["lint", "demo", "test", "wine"] })?;
    step("rustfmt", || shell::run(cargo().args(["fmt", "--all", "--check"])))?;
    step("ruff", || shell::run(python::ruff()?.arg("check")))?;
    step("mypy", || shell::run(python::mypy()?.arg(truth::galleries())))?;
    step("JavaScript", javascript::check)?;
    step("clippy", || shell::run(cargo().arg("clippy").args(CLIPPY)))?;

    let mut test = cargo();
    test.args(["test", "--workspace", "--no-fail-fast"]);
    if quick {
        return step("unit tests", || shell::run(test.args(["--lib", "--bins"])));
    }
    if cfg!(windows) {
        // The tests share the one real desktop.
        test.env(LINGUIST, python::linguist()?).env("RUST_TEST_THREADS", "1");
        return step("tests", || shell::run(&mut test));
    }
    step("licences and duplicates", check_dependencies)?;
    test.env(MCP_CLIENT, python::mcp_client()?);
    test.env(POWERSHELL, powershell::install()?);
    test.env(PLAYWRIGHT, python::playwright()?).env(AXE, javascript::axe()?);
    step("build", || shell::run(cargo().args(["test", "--workspace", "--no-run"])))?;
    let mut windows = WindowsTests::build(&[])?;
    // Tests wait more than they compute, so both platforms' run at once. One run shows what fails on either.
    let mut log = tempfile::tempfile()?;
    windows.test.stdout(log.try_clone()?).stderr(log.try_clone()?);
    let results = thread::scope(|scope| {
        let windows = scope.spawn(|| windows.run());
        let (native, truth) = (step("tests", || shell::run(&mut test)), step("truth", truth::run_briefly));
        [
            native,
            truth,
            step("jobs", jobs::run_briefly),
            windows.join().unwrap_or_else(|panic| resume_unwind(panic)),
        ]
    });
    log.rewind()?;
    io::copy(&mut log, &mut io::stdout())?;
    let mut errors = results.into_iter().filter_map(Result::err);
    let first = errors.next();
    errors.for_each(|error| eprintln!("xtask: {error:#}"));
    first.map_or(Ok(()), Err)
}

fn check_dependencies() -> Result<()> {
    let mut deny = Command::new(conda::program("cargo-deny", "cargo-deny", "0.19")?.join("cargo-deny"));
    shell::run(deny.args(["check", "licenses", "bans"]).current_dir(shell::root()))
}

pub fn run_under_wine(options: &WineOptions) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "Wine is for Linux; `cargo xtask test` runs the same tests here");
    packages::install(&["wine"])?;
    if options.exec {
        let (linguist, wine) = (wine::windows_path(&python::linguist()?), Wine::start()?);
        return shell::run(wine.command().args(&options.arguments).env(LINGUIST, linguist));
    }
    WindowsTests::build(&options.arguments)?.run()
}

/// Built before they run, so that Wine neither idles out nor is kept from other runs meanwhile.
struct WindowsTests {
    test: Command,
}

impl WindowsTests {
    /// With no arguments for `cargo test`, it lints too.
    fn build(arguments: &[OsString]) -> Result<Self> {
        let (toolchain, mut selection) = (Toolchain::set_up()?, arguments.to_vec());
        if selection.is_empty() {
            step("clippy for Windows", || shell::run(toolchain.cargo("clippy").args(CLIPPY)))?;
            // Documentation's examples are left out: they are the same on both platforms.
            selection.extend(["--workspace", "--exclude", "xtask", "--tests"].map(OsString::from));
        }
        step("build for Windows", || shell::run(toolchain.cargo("test").arg("--no-run").args(&selection)))?;
        let mut test = toolchain.cargo("test");
        test.arg("--no-fail-fast").args(&selection);
        test.env(LINGUIST, wine::windows_path(&python::linguist()?));
        test.env(POWERSHELL, wine::windows_path(&powershell::install_for_windows()?));
        // The tests share one desktop.
        test.env("RUST_TEST_THREADS", "1");
        Ok(Self { test })
    }

    fn run(&mut self) -> Result<()> {
        step("tests under Wine", || {
            let wine = Wine::start()?;
            wine.serve(&mut self.test);
            shell::run(&mut self.test)
        })
    }
}
