//! `cargo xtask schemas`.

use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::{client, python, shell};

pub fn build() -> Result<()> {
    shell::step("build deskhand", || {
        shell::run(shell::cargo().args(["build", "--workspace", "--bin", "deskhand"]))
    })
}

pub fn write() -> Result<()> {
    build()?;
    let binary = shell::target_dir().join(format!("debug/deskhand{}", env::consts::EXE_SUFFIX));
    let folder = shell::root().join("schemas");
    fs::create_dir_all(&folder)?;
    for format in ["flow", "report", "config"] {
        let schema = shell::read(Command::new(&binary).args(["schema", format]))?;
        fs::write(folder.join(format!("{format}.schema.json")), schema + "\n")?;
    }
    client::generate(&[])?;
    // The page names the client's methods, so it comes after them.
    let script = shell::root().join("python/verbs_page.py");
    let page = shell::read(Command::new(python::INTERPRETER).arg(script).arg(&binary))?;
    Ok(fs::write(shell::root().join("docs/verbs.md"), page + "\n")?)
}
