//! `cargo xtask bench`: deskhand beside its peers, each as a whole process. docs/performance.md has the method.
//!
//! Rows that share an application run together, in a copy of xtask on a private desktop of their own.

mod acting;
mod attaching;
mod baseline;
mod calls;
mod clients;
mod finding;
mod peers;
mod process;
mod profile;
mod reading;
mod stage;
mod steady;
mod steps;
mod suites;
mod watching;
mod web;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use self::finding::Finding;
use self::stage::{Scene, Stage};
use crate::{packages, shell};

struct Row {
    name: &'static str,
    scene: Scene,
    measure: fn(&Stage) -> Result<Vec<Finding>>,
}

const ROWS: &[Row] = &[
    Row { name: "full-gtk3", scene: Scene::Gtk3, measure: reading::full },
    Row { name: "size", scene: Scene::Gtk3, measure: reading::size },
    Row { name: "ocr-light", scene: Scene::Gtk3, measure: reading::ocr },
    Row { name: "ocr-dark", scene: Scene::Gtk3Dark, measure: reading::ocr },
    Row { name: "full-gtk4", scene: Scene::Gtk4, measure: reading::full },
    Row { name: "full-qt", scene: Scene::Qt, measure: reading::full },
    Row { name: "full-orders", scene: Scene::Orders, measure: reading::full },
    Row { name: "first", scene: Scene::Orders, measure: reading::first },
    Row { name: "again", scene: Scene::Orders, measure: reading::again },
    Row { name: "click", scene: Scene::Orders, measure: acting::click },
    Row { name: "xpath", scene: Scene::Orders, measure: clients::xpath },
    Row { name: "scale", scene: Scene::Orders, measure: reading::scale },
    Row { name: "click-large", scene: Scene::Orders, measure: acting::click_large },
    Row { name: "steps-gtk3", scene: Scene::Form("gtk3"), measure: steps::form },
    Row { name: "steps-gtk4", scene: Scene::Form("gtk4"), measure: steps::form },
    Row { name: "steps-qt", scene: Scene::Form("qt"), measure: steps::form },
    Row { name: "scripts", scene: Scene::Form("qt"), measure: steps::scripts },
    Row { name: "report", scene: Scene::Form("qt"), measure: steps::report },
    Row { name: "calc", scene: Scene::Calc, measure: reading::calc },
    Row { name: "reveal", scene: Scene::VirtualList, measure: acting::reveal },
    Row { name: "wait", scene: Scene::Target, measure: acting::wait },
    Row { name: "attach-files", scene: Scene::Target, measure: attaching::files },
    Row { name: "attach-queue", scene: Scene::Target, measure: attaching::queue },
    Row { name: "python", scene: Scene::Target, measure: clients::python },
    Row { name: "idle", scene: Scene::Target, measure: steady::idle },
    Row { name: "rule-dialog", scene: Scene::Target, measure: watching::dialog },
    Row { name: "rule-idle", scene: Scene::Target, measure: watching::idle },
    Row { name: "stop", scene: Scene::Target, measure: acting::stop },
    Row { name: "jobs", scene: Scene::Target, measure: suites::jobs },
    Row { name: "steps-keepassxc", scene: Scene::Target, measure: steps::keepassxc },
    Row { name: "web-form", scene: Scene::Target, measure: web::form },
    Row { name: "soak", scene: Scene::Form("qt"), measure: steady::soak },
];

#[derive(clap::Args)]
pub struct Options {
    /// Only these rows
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(ROWS.iter().map(|row| row.name).chain([calls::ROW])))]
    rows: Vec<String>,
    /// Measure this deskhand instead of a new release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// How many timed runs each median is of
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// How many actions the soak makes
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u32).range(80..))]
    actions: u32,
    /// Set in the copy on the private desktop: where the peers are
    #[arg(long, hide = true, requires = "binary")]
    peers: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark runs only on Linux");
    let is_chosen = |row: &&Row| options.rows.is_empty() || options.rows.iter().any(|name| name == row.name);
    let rows: Vec<_> = ROWS.iter().filter(is_chosen).collect();
    if let (Some(binary), Some(peers)) = (&options.binary, &options.peers) {
        return measure(&rows, &Stage::set(rows[0].scene, binary, peers, options)?);
    }

    let machine = process::machine();
    let mut table = format!("{machine}; medians of {}.\n\n{}\n", options.runs, Finding::HEADING);
    print!("{table}");
    let (mut misses, mut failures) = (0, 0);
    let mut report = |line: &str| {
        println!("{line}");
        misses += usize::from(line.contains(Finding::MISSED));
        failures += usize::from(line.contains(Finding::FAILED));
        table += &format!("{line}\n");
    };
    if !rows.is_empty() {
        let (binary, peers) = prepare(&rows, options)?;
        for together in rows.chunk_by(|a, b| a.scene == b.scene) {
            on_private_desktop(together, &binary, &peers, options, &mut report)?;
        }
    }
    if options.rows.is_empty() || options.rows.iter().any(|name| name == calls::ROW) {
        let findings = calls::measure(options.runs)
            .unwrap_or_else(|error| vec![Finding::failure(&format!("{error:#}"))]);
        findings.iter().for_each(|finding| report(&finding.line(calls::ROW)));
    }
    let file = shell::target_dir().join("bench.md");
    fs::write(&file, table)?;
    eprintln!("The table is in {}", file.display());
    if misses + failures > 0 {
        bail!("{misses} targets were missed, and {failures} rows could not be measured");
    }
    Ok(())
}

/// Gives the binary to measure, and the folder of its peers.
fn prepare(rows: &[&Row], options: &Options) -> Result<(PathBuf, PathBuf)> {
    packages::install(&["demo", "lint", "test"])?;
    let peers = peers::install()?;
    web::install(&peers)?;
    if rows.iter().any(|row| row.name.starts_with("steps-")) {
        [baseline::FIRST_RELEASE, baseline::FIXED_WAITS].into_iter().try_for_each(baseline::build)?;
    }
    let binary = match &options.binary {
        Some(path) => path.canonicalize().with_context(|| format!("there is no {}", path.display()))?,
        None => {
            let build = ["build", "--release", "--package", "deskhand"];
            shell::step("build deskhand", || shell::run(shell::cargo().args(build)))?;
            shell::target_dir().join("release/deskhand")
        }
    };
    Ok((binary, peers))
}

fn on_private_desktop(
    rows: &[&Row],
    binary: &Path,
    peers: &Path,
    options: &Options,
    report: &mut dyn FnMut(&str),
) -> Result<()> {
    let home = tempfile::Builder::new().prefix("bench-").tempdir()?;
    let mut command = Command::new(binary);
    command
        .args(["desktop", "--"])
        .arg(shell::own_program())
        .arg("bench")
        .args(rows.iter().map(|row| row.name));
    command.arg("--binary").arg(binary).arg("--peers").arg(peers);
    command.args(["--runs", &options.runs.to_string(), "--actions", &options.actions.to_string()]);
    // Nobody's own settings, themes or guards take part.
    command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default()).current_dir(home.path());
    command.env("HOME", home.path()).env("DESKHAND_HOME", home.path().join("deskhand"));
    command.envs([("LANG", "C.UTF-8"), ("GSETTINGS_BACKEND", "memory"), ("GIO_USE_VFS", "local")]);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    for line in BufReader::new(child.stdout.take().context("no pipe")?).lines() {
        report(&line?);
    }
    let status = child.wait()?;
    if !status.success() {
        let names: Vec<_> = rows.iter().map(|row| row.name).collect();
        report(&Finding::failure(&format!("the scene was not set ({status})")).line(&names.join(", ")));
    }
    Ok(())
}

fn measure(rows: &[&Row], stage: &Stage) -> Result<()> {
    for row in rows {
        let findings = (row.measure)(stage).and_then(|findings| stage.stop_daemon().map(|()| findings));
        for finding in findings.unwrap_or_else(|error| vec![Finding::failure(&format!("{error:#}"))]) {
            println!("{}", finding.line(row.name));
        }
    }
    Ok(())
}
