//! The desktops on which rounds are played.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::deskhand::Binary;
use super::round::{Record, Round};
use crate::shell;
use crate::wine::Wine;

pub enum Desktop {
    Private(Private),
    Wine(Wine),
}

impl Desktop {
    pub fn play(&mut self, round: &Round, path: &Path, picture: Option<&Path>) -> Result<Vec<Record>> {
        match self {
            Self::Private(desktop) => desktop.play(round),
            Self::Wine(wine) => round.play(Binary { path, wine: Some(wine) }, picture),
        }
    }
}

/// It has a copy of xtask on it, which plays the rounds that it is sent.
pub struct Private {
    child: Child,
    answers: BufReader<ChildStdout>,
    _home: TempDir,
}

impl Private {
    /// What the desktop and its galleries print as errors goes to `log`.
    pub fn start(
        binary: &Path,
        compositor: Option<&str>,
        picture: Option<&Path>,
        log: &fs::File,
    ) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("truth-").tempdir()?;
        let mut command = Command::new(binary);
        command
            .arg("desktop")
            .args(compositor.map(|name| format!("--compositor={name}")))
            .arg("--")
            .arg(shell::own_program())
            .args(["truth", "--serve", "--binary"])
            .arg(binary);
        if let Some(picture) = picture {
            command.arg("--picture").arg(picture);
        }
        // Nobody's own settings, themes or guards take part.
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default()).current_dir(home.path());
        command.env("HOME", home.path()).env("DESKHAND_HOME", home.path().join("deskhand"));
        command.envs([("LANG", "C.UTF-8"), ("GSETTINGS_BACKEND", "memory"), ("GIO_USE_VFS", "local")]);
        command.env("CARGO_TARGET_DIR", shell::target_dir());
        // OpenGL in software would take most of the processor.
        command.env("GSK_RENDERER", "cairo").env("QT_XCB_GL_INTEGRATION", "none");
        command
            .env("DESKHAND_CHROMIUM", shell::root().join("crates/deskhand/tests/fixtures/web/chromium.sh"));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no pipe")?);
        Ok(Self { child, answers, _home: home })
    }

    fn play(&mut self, round: &Round) -> Result<Vec<Record>> {
        writeln!(self.child.stdin.as_ref().context("no pipe")?, "{}", serde_json::to_string(round)?)?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        let played: Result<_, String> = serde_json::from_str(&answer).context("the desktop has ended")?;
        played.map_err(anyhow::Error::msg)
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        // This closes the copy's input, at which it ends, and the desktop with it.
        let _ = self.child.wait();
    }
}

/// The copy's side.
pub fn serve(binary: &Path, picture: Option<&Path>) -> Result<()> {
    for line in io::stdin().lines() {
        let round: Round = serde_json::from_str(&line?)?;
        let played =
            round.play(Binary { path: binary, wine: None }, picture).map_err(|error| format!("{error:#}"));
        println!("{}", serde_json::to_string(&played)?);
    }
    Ok(())
}
