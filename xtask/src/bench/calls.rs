//! The calls that cross to an application on Windows, as the stand-in for UI Automation counts them under Wine.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::finding::Finding;
use crate::cross::Toolchain;
use crate::wine::{self, Automation, Wine};
use crate::{dotnet, packages, shell};

pub const ROW: &str = "uia-calls";
const FIRST_SNAPSHOT: usize = 10;
const CLICK: usize = 15;
const GRID_ROWS: &str = "5000";
/// Each of them is a window in Windows Forms.
const PAGE_LINES: &str = "1000";

pub fn measure(runs: u32) -> Result<Vec<Finding>> {
    packages::install(&["wine"])?;
    let binaries = Toolchain::set_up()?.build(&[])?;
    let (fixtures, mut findings) = (dotnet::fixtures(&binaries)?.join(dotnet::CURRENT), Vec::new());
    for (framework, title) in [("wpf", "WPF"), ("forms", "Windows Forms")] {
        let (wine, folder) = (Wine::start(Automation::StandIn(&binaries))?, tempfile::tempdir()?);
        let app = format!("{framework}-fixture");
        let deskhand =
            Deskhand { wine: &wine, binary: &binaries.join("deskhand.exe"), folder: folder.path() };
        let (program, log) = (fixtures.join(&app).with_extension("exe"), folder.path().join("app.log"));
        // `launch` would read the tree, and the first snapshot must be the first read.
        let mut running = wine
            .command()
            .arg(program)
            .arg(wine::windows_path(&log))
            .args([GRID_ROWS, PAGE_LINES])
            .spawn()?;
        while !fs::read_to_string(&log).is_ok_and(|log| log.contains("ready")) {
            ensure!(running.try_wait()?.is_none(), "{app} has ended");
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        let mut note = |what: &str, calls: usize, most: usize| {
            findings.push(
                Finding::new(format!("{calls} calls"), format!("{most} calls"), calls <= most)
                    .noting(format!("{title}: {what}")),
            );
        };
        let count = |words: &[&str]| deskhand.count(&[words, &["--app", &app]].concat());
        note("the first snapshot", count(&["snapshot"])?, FIRST_SNAPSHOT);
        for (tab, target, place) in [
            ("TabItem#Form", "Button#Save", "in a form"),
            ("TabItem#Page", "Button#Line 3", "on a page of 1,000 buttons"),
            ("TabItem#Grid", "DataItem#Part 3", "in a grid of 5,000 rows"),
        ] {
            count(&["click", tab])?;
            let mut counts = (0..runs).map(|_| count(&["click", target])).collect::<Result<Vec<_>>>()?;
            counts.sort_unstable();
            note(&format!("a click {place}"), counts[counts.len() / 2], CLICK);
        }
        ensure!(
            fs::read_to_string(&log)?.matches("click ").count() == 2 * runs as usize,
            "{app} missed a click"
        );
        drop(wine);
        running.wait()?;
    }
    Ok(findings)
}

struct Deskhand<'a> {
    wine: &'a Wine,
    binary: &'a Path,
    folder: &'a Path,
}

impl Deskhand<'_> {
    fn count(&self, words: &[&str]) -> Result<usize> {
        let calls = self.folder.join("calls");
        fs::write(&calls, "")?;
        let mut command = self.wine.command();
        command.arg(self.binary).args(words).args(["--timeout", "60000"]);
        command
            .env("DESKHAND_HOME", wine::windows_path(self.folder))
            .env("UIA_CALL_LOG", wine::windows_path(&calls));
        // The daemon would keep a pipe open.
        shell::run(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))?;
        Ok(fs::read_to_string(calls)?.lines().count())
    }
}
