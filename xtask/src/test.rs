//! `cargo xtask test` and `cargo xtask wine`.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::cross::Toolchain;
use crate::shell::{self, cargo, step};
use crate::wine::{self, Wine};
use crate::{conda, javascript, packages, powershell, python, truth};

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
    // One run shows what fails on either platform.
    let native = step("tests", || shell::run(&mut test));
    let truth = step("truth", truth::run_briefly);
    let windows = run_under_wine(&WineOptions::default());
    let mut errors = [native, truth, windows].into_iter().filter_map(Result::err);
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
    let linguist = wine::windows_path(&python::linguist()?);
    if options.exec {
        let wine = Wine::start()?;
        return shell::run(wine.command().args(&options.arguments).env(LINGUIST, linguist));
    }

    let toolchain = Toolchain::set_up()?;
    let mut selection = options.arguments.clone();
    if selection.is_empty() {
        step("clippy for Windows", || shell::run(toolchain.cargo("clippy").args(CLIPPY)))?;
        // Documentation's examples are left out: they are the same on both platforms.
        selection.extend(["--workspace", "--exclude", "xtask", "--tests"].map(OsString::from));
    }
    // Built first, so that Wine neither idles out nor is kept from other runs meanwhile.
    step("build for Windows", || shell::run(toolchain.cargo("test").arg("--no-run").args(&selection)))?;
    let powershell = wine::windows_path(&powershell::install_for_windows()?);
    step("tests under Wine", || {
        let wine = Wine::start()?;
        let mut test = toolchain.cargo("test");
        wine.serve(&mut test);
        // The tests share one desktop.
        test.env(LINGUIST, linguist).env(POWERSHELL, powershell).env("RUST_TEST_THREADS", "1");
        shell::run(test.arg("--no-fail-fast").args(&selection))
    })
}
