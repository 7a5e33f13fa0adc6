//! The checks of the project's JavaScript, and the npm packages that tasks need.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{packages, shell};

const TOOLS: [&str; 3] = ["@biomejs/biome@2.6.11", "typescript@7.1.2", "@types/node@20.9.5"];
const TYPE_CHECK: &str = "--allowJs --checkJs --noEmit --strict --skipLibCheck --target es2023 \
                          --lib es2023,dom,dom.iterable --module preserve";

/// Lints every script. Those of the product and the gallery are also checked against their JSDoc types.
pub fn check() -> Result<()> {
    let modules = install(&TOOLS)?;
    let tool = |path: &str| {
        let mut node = Command::new("node");
        node.arg(modules.join(path)).current_dir(shell::root());
        node
    };
    let mut scripts = Vec::new();
    ["crates", "npm", "python", "xtask"].iter().try_for_each(|top| collect(Path::new(top), &mut scripts))?;
    if scripts.is_empty() {
        return Ok(());
    }
    shell::run(tool("@biomejs/biome/bin/biome").args(["lint", "--error-on-warnings"]).args(&scripts))?;

    // The scripts of one folder share their globals.
    let mut folders: BTreeMap<&Path, Vec<&PathBuf>> = BTreeMap::new();
    let is_typed = |path: &&PathBuf| !path.iter().any(|part| part == "tests" || part == "bench");
    for script in scripts.iter().filter(is_typed) {
        folders.entry(script.parent().unwrap_or(script)).or_default().push(script);
    }
    folders.into_iter().try_for_each(|(folder, files)| {
        let mut check = tool("typescript/bin/tsc");
        if folder == "npm" {
            check.args(["--types", "node", "--typeRoots"]).arg(modules.join("@types"));
        }
        shell::run(check.args(TYPE_CHECK.split(' ')).args(files))
    })
}

/// The script of the accessibility checker.
pub fn axe() -> Result<PathBuf> {
    Ok(install(&["axe-core@4.14.1"])?.join("axe-core").join("axe.min.js"))
}

/// Gives the `node_modules` folder that holds them.
pub fn install(wanted: &[&str]) -> Result<PathBuf> {
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    if shell::read(Command::new(npm).arg("--version")).is_err() {
        packages::install(&["node"])?;
    }
    let mut name = format!("npm-{}", wanted.join("-").replace(['@', '/', ':'], "_"));
    // A file's name has at most 255 bytes.
    if name.len() > 100 {
        name = format!("npm-{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(wanted));
    }
    let dir = shell::cached(&name, |dir| {
        fs::create_dir_all(dir)?;
        let mut install = Command::new(npm);
        install.args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"]).arg(dir);
        shell::read(install.args(wanted)).map(drop).context("it needs Node.js with npm")
    })?;
    Ok(dir.join("node_modules"))
}

/// `folder`, and what is added to `scripts`, are relative to the checkout.
fn collect(folder: &Path, scripts: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(shell::root().join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            collect(&path, scripts)?;
        } else if path.extension().is_some_and(|extension| extension == "js" || extension == "jsx") {
            scripts.push(path);
        }
    }
    Ok(())
}
