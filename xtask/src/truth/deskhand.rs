//! Runs the binary under test, and reads what it claims.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tempfile::NamedTempFile;

use crate::wine::Wine;

/// The fields of `--json` that are judged or printed.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Claim {
    pub success: bool,
    pub route: String,
    pub effect: String,
    pub error_type: String,
    pub error_message: String,
    pub text: Option<String>,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub runs: Vec<Run>,
    pub actions: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Run {
    pub text: String,
    pub weight: u32,
}

impl Claim {
    /// A word or two, by which findings are grouped.
    pub fn summary(&self) -> &str {
        match (self.success, self.route.as_str(), self.effect.as_str()) {
            (false, ..) => &self.error_type,
            (true, "none", _) => "already so",
            (true, _, "") => "exit 0",
            (true, _, effect) => effect,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Binary<'a> {
    pub path: &'a Path,
    /// The desktop of a Windows build.
    pub wine: Option<&'a Wine>,
}

impl Binary<'_> {
    fn command(self) -> Command {
        let Some(wine) = self.wine else { return Command::new(self.path) };
        let mut command = wine.command();
        command.arg(self.path).env("DESKHAND_HOME", r"C:\deskhand");
        command
    }
}

pub struct Deskhand<'a> {
    pub binary: Binary<'a>,
    /// The options that name the application or the browser.
    pub aim: [String; 2],
}

impl Deskhand<'_> {
    pub fn call(&self, arguments: &[impl AsRef<str>], timeout_ms: u32) -> Result<Claim> {
        let arguments: Vec<&str> = arguments.iter().map(AsRef::as_ref).collect();
        let (verb, rest) = arguments.split_first().context("no verb")?;
        let mut command = self.binary.command();
        command.args([verb, "--json", "--timeout", &timeout_ms.to_string()]).args(&self.aim).args(rest);
        let output = output_of(&mut command).context("cannot start deskhand")?;
        let said = || String::from_utf8_lossy(&[&*output.stdout, &output.stderr].concat()).into_owned();
        let claim: Claim = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{arguments:?} printed no result ({}): {}", output.status, said()))?;
        // Wine's loader sometimes loses the status.
        let is_consistent = claim.success == output.status.success() || self.binary.wine.is_some();
        ensure!(is_consistent, "{arguments:?} gave {}: {}", output.status, said());
        Ok(claim)
    }

    /// For a call that sets a round up, and is not judged.
    pub fn require(&self, arguments: &[&str]) -> Result<()> {
        let claim = self.call(arguments, 60_000)?;
        ensure!(claim.success, "{arguments:?} failed: {}", claim.error_message);
        Ok(())
    }
}

/// Through files, because under Wine the daemon would inherit a pipe and keep it open.
fn output_of(command: &mut Command) -> io::Result<Output> {
    let [printed, errors] = [NamedTempFile::new()?, NamedTempFile::new()?];
    let status = command.stdin(Stdio::null()).stdout(printed.reopen()?).stderr(errors.reopen()?).status()?;
    Ok(Output { status, stdout: fs::read(printed)?, stderr: fs::read(errors)? })
}
