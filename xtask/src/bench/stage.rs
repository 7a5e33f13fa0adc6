//! The application that a row measures, and deskhand aimed at it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use super::Options;
use super::peers::FullReads;
use super::process::{Background, Timed, await_calm, eventually, timed};
use super::profile::await_quiet_machine;
use crate::shell;

/// Debian's own, which has the GTK and AT-SPI bindings.
pub const PYTHON: &str = "/usr/bin/python3";
pub const TARGET_LOG: &str = "target.log";
pub const SHEET_ROWS: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scene {
    Gtk3,
    Gtk3Dark,
    Gtk4,
    Qt,
    Orders,
    VirtualList,
    Calc,
    /// form.py, in this toolkit.
    Form(&'static str),
    /// target.py
    Target,
}

pub struct Stage {
    pub scene: Scene,
    pub app: App,
    pub binary: PathBuf,
    pub peers: PathBuf,
    pub runs: u32,
    pub actions: u32,
    /// They take long, and several rows are compared with them.
    pub full_reads: OnceCell<FullReads>,
}

impl Stage {
    pub fn set(scene: Scene, binary: &Path, peers: &Path, options: &Options) -> Result<Self> {
        let factory = "gtk3-widget-factory";
        let app = match scene {
            Scene::Gtk3 => App::start(&mut Command::new(factory), factory),
            Scene::Gtk3Dark => App::start(Command::new(factory).env("GTK_THEME", "Adwaita:dark"), factory),
            Scene::Gtk4 => App::start(&mut Command::new("gtk4-widget-factory"), "Widget Factory"),
            Scene::Qt => App::start(&mut Command::new("featherpad"), "Untitled"),
            Scene::Orders => App::orders(500),
            Scene::VirtualList => App::page("virtual_list.html", "Showing 1 to"),
            Scene::Calc => App::calc(),
            Scene::Form(toolkit) => {
                App::start(Command::new(PYTHON).arg(script("form.py")).args([toolkit, TARGET_LOG]), "Form")
            }
            Scene::Target => {
                App::start(Command::new(PYTHON).arg(script("target.py")).arg(TARGET_LOG), "Target")
            }
        }?;
        let (binary, peers, runs, actions) = (binary.into(), peers.into(), options.runs, options.actions);
        Ok(Self { scene, app, binary, peers, runs, actions, full_reads: OnceCell::new() })
    }

    pub fn deskhand(&self, arguments: &[&str]) -> Command {
        self.deskhand_on(&self.app, arguments)
    }

    pub fn deskhand_on(&self, app: &App, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).args(["--pid", &app.pid.to_string(), "--timeout", "120000"]);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Timed> {
        timed(&mut self.deskhand(arguments))
    }

    pub fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&timed(self.deskhand(arguments).arg("--json"))?.output)?)
    }

    pub fn daemon_pid(&self) -> Result<u32> {
        let pid = self.json(&["daemon", "status"])?["daemon"]["pid"].as_u64().context("no daemon runs")?;
        Ok(pid.try_into()?)
    }

    pub fn stop_daemon(&self) -> Result<()> {
        self.run(&["daemon", "stop"]).map(drop)
    }

    /// The median, after one run that is not counted.
    pub fn repeat(&self, mut once: impl FnMut() -> Result<Timed>) -> Result<Timed> {
        once()?;
        Timed::median((0..self.runs).map(|_| once()).collect::<Result<_>>()?)
    }

    /// When target.py or form.py logged this event, each time.
    pub fn logged(&self, event: &str) -> Vec<SystemTime> {
        let when = |line: &str| {
            let (nanoseconds, _) = line.split_once(' ').filter(|&(_, logged)| logged == event)?;
            Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds.parse().ok()?))
        };
        fs::read_to_string(TARGET_LOG).unwrap_or_default().lines().filter_map(when).collect()
    }
}

pub struct App {
    pub pid: u32,
    pub window: u64,
    _process: Background,
}

impl App {
    /// Waits for a new window whose title holds `title`, and for the application to come to rest.
    fn start(command: &mut Command, title: &str) -> Result<Self> {
        let titled = || xdotool(&["search", "--onlyvisible", "--name", title]).unwrap_or_default();
        let (before, process) = (titled(), Background::start(command)?);
        let is_new = |window: &&str| !before.lines().any(|old| old == *window);
        let window = eventually(&format!("the window {title:?}"), || {
            titled().lines().find(is_new).map(str::to_owned)
        })?;
        let pid = xdotool(&["getwindowpid", &window])?.parse()?;
        await_calm(pid)?;
        Ok(Self { pid, window: window.parse()?, _process: process })
    }

    pub fn orders(rows: u32) -> Result<Self> {
        let page = Self::page(&format!("orders.html?rows={rows}"), "Orders ready")?;
        // Chromium shows a large page well before it has built the page's tree, and caches only what it has built
        // when the first client comes.
        await_quiet_machine();
        Ok(page)
    }

    fn page(page: &str, title: &str) -> Result<Self> {
        let fixtures = shell::root().join("crates/deskhand/tests/fixtures");
        let profile = tempfile::tempdir_in(env::current_dir()?)?.keep();
        let mut chromium = Command::new("chromium");
        chromium.args(fs::read_to_string(fixtures.join("chromium-flags.txt"))?.lines());
        chromium.arg("--force-renderer-accessibility").arg(format!("--user-data-dir={}", profile.display()));
        if shell::read(Command::new("id").arg("-u"))? == "0" {
            chromium.arg("--no-sandbox");
        }
        Self::start(chromium.arg(format!("file://{}/{page}", fixtures.display())), title)
    }

    /// A sheet whose cells read `r1c1` and so on.
    fn calc() -> Result<Self> {
        let cell = |row, column| format!("<t:table-cell><x:p>r{row}c{column}</x:p></t:table-cell>");
        let row = |row| {
            format!(
                "<t:table-row>{}</t:table-row>",
                (1..=5).map(|column| cell(row, column)).collect::<String>()
            )
        };
        let space = "urn:oasis:names:tc:opendocument:xmlns";
        let sheet = format!(
            r#"<?xml version="1.0"?><office:document xmlns:office="{space}:office:1.0" xmlns:t="{space}:table:1.0"
            xmlns:x="{space}:text:1.0" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
            <office:body><office:spreadsheet><t:table t:name="Sheet">{}</t:table></office:spreadsheet></office:body>
            </office:document>"#,
            (1..=SHEET_ROWS).map(row).collect::<String>()
        );
        fs::write("figures.fods", sheet)?;
        // A new profile would open "Tip of the Day" over the sheet.
        fs::create_dir_all("office/user")?;
        let no_tips = r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">
            <item oor:path="/org.openoffice.Office.Common/Misc">
            <prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item></oor:items>"#;
        fs::write("office/user/registrymodifications.xcu", no_tips)?;
        let mut office = Command::new("soffice");
        office.arg(format!("-env:UserInstallation=file://{}/office", env::current_dir()?.display()));
        office.args(["--calc", "--norestore", "--nologo", "figures.fods"]).env("SAL_USE_VCLPLUGIN", "gtk3");
        Self::start(&mut office, "figures.fods")
    }

    /// Pages tell their state in it, which is nobody's word but their own.
    pub fn title(&self) -> Result<String> {
        xdotool(&["getwindowname", &self.window.to_string()])
    }

    pub fn await_title_other_than(&self, old: &str) -> Result<String> {
        eventually("the page to change", || self.title().ok().filter(|title| title != old))
    }

    /// As a person would.
    pub fn press(&self, key: &str) -> Result<()> {
        xdotool(&["windowactivate", "--sync", &self.window.to_string()])?;
        xdotool(&["key", key]).map(drop)
    }
}

pub fn script(name: &str) -> PathBuf {
    shell::root().join("xtask/src/bench").join(name)
}

pub fn xdotool(arguments: &[&str]) -> Result<String> {
    shell::read(Command::new("xdotool").args(arguments))
}
