//! Runs the binary under test, and reads what it claims.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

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

pub struct Deskhand<'a> {
    pub binary: &'a Path,
    /// The options that name the application or the browser.
    pub aim: [String; 2],
}

impl Deskhand<'_> {
    pub fn call(&self, arguments: &[impl AsRef<str>], timeout_ms: u32) -> Result<Claim> {
        let arguments: Vec<&str> = arguments.iter().map(AsRef::as_ref).collect();
        let (verb, rest) = arguments.split_first().context("no verb")?;
        let mut command = Command::new(self.binary);
        command.args([verb, "--json", "--timeout", &timeout_ms.to_string()]).args(&self.aim).args(rest);
        let output = command.stdin(Stdio::null()).output().context("cannot start deskhand")?;
        let said = || String::from_utf8_lossy(&[&*output.stdout, &output.stderr].concat()).into_owned();
        let claim: Claim = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{arguments:?} printed no result ({}): {}", output.status, said()))?;
        ensure!(claim.success == output.status.success(), "{arguments:?} gave {}: {}", output.status, said());
        Ok(claim)
    }

    /// For a call that sets a round up, and is not judged.
    pub fn require(&self, arguments: &[&str]) -> Result<()> {
        let claim = self.call(arguments, 60_000)?;
        ensure!(claim.success, "{arguments:?} failed: {}", claim.error_message);
        Ok(())
    }
}
