//! Tools and test applications that come as Python wheels, unpacked into the cache.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::{conda, shell};

pub const INTERPRETER: &str = if cfg!(windows) { "python" } else { "python3" };
const RUFF: &str = "0.17.8";
const MYPY: &str = "2.5.0";
const HATCHLING: &str = "1.33.0";
const TEST_PACKAGES: [&str; 4] =
    ["pytest==9.2.0", "pytest-xdist==3.9.0", "selenium==4.51.0", "Appium-Python-Client==6.0.9"];
const MCP: &str = "2.4.1";
const PLAYWRIGHT: &str = "1.66.1";
const PYQT: &str = "5.15.13";
const PYSIDE: &str = "6.7.3";

pub fn ruff() -> Result<Command> {
    let dir = shell::cached(&format!("ruff-{RUFF}"), |dir| unpack(dir, &[&format!("ruff=={RUFF}")]))?;
    let mut command = Command::new(dir.join("bin").join(format!("ruff{}", env::consts::EXE_SUFFIX)));
    command.current_dir(shell::root()).env("RUFF_NO_CACHE", "true");
    Ok(command)
}

/// Strict, but blind to the toolkits' bindings, so that what a machine has installed makes no difference.
pub fn mypy() -> Result<Command> {
    let dir = shell::cached(&format!("mypy-{MYPY}"), |dir| install(dir, &[&format!("mypy=={MYPY}")]))?;
    let mut command = Command::new(INTERPRETER);
    command.args(["-m", "mypy", "--strict", "--no-site-packages", "--ignore-missing-imports"]);
    command
        .args(["--allow-subclassing-any", "--allow-untyped-decorators", "--cache-dir"])
        .arg(shell::target_dir().join("mypy"));
    command.current_dir(shell::root()).env("PYTHONPATH", dir);
    Ok(command)
}

pub fn hatchling() -> Result<Command> {
    let dir = shell::cached(&format!("hatchling-{HATCHLING}"), |dir| {
        install(dir, &[&format!("hatchling=={HATCHLING}")])
    })?;
    let mut command = Command::new(INTERPRETER);
    command.args(["-m", "hatchling"]).current_dir(shell::root()).env("PYTHONPATH", dir);
    Ok(command)
}

/// pytest, and other people's WebDriver clients, as a folder for `PYTHONPATH`.
pub fn test_packages() -> Result<PathBuf> {
    shell::cached(&TEST_PACKAGES.join("-").replace("==", "-"), |dir| install(dir, &TEST_PACKAGES))
}

/// Python for Windows.
pub fn for_windows() -> Result<PathBuf> {
    conda::fetch("python-windows", "python", "3.11", &["--platform", "win-64"])
}

/// The official MCP client with all that it needs, as a folder for `PYTHONPATH`.
pub fn mcp_client() -> Result<PathBuf> {
    shell::cached(&format!("mcp-{MCP}"), |dir| install(dir, &[&format!("mcp=={MCP}")]))
}

/// Playwright without its browsers, as a folder for `PYTHONPATH`.
pub fn playwright() -> Result<PathBuf> {
    shell::cached(&format!("playwright-{PLAYWRIGHT}"), |dir| {
        install(dir, &[&format!("playwright=={PLAYWRIGHT}")])
    })
}

/// Qt Linguist for Windows: a real application with a UI Automation provider of its own.
pub fn linguist() -> Result<PathBuf> {
    let dir = shell::cached(&format!("linguist-{PYSIDE}"), |dir| {
        let wheels = [format!("PySide6_Essentials=={PYSIDE}"), format!("shiboken6=={PYSIDE}")];
        unpack(dir, &["--platform", "win_amd64", "--python-version", "3.11", &wheels[0], &wheels[1]])?;
        // The C++ runtime comes in the other wheel.
        for entry in fs::read_dir(dir.join("shiboken6"))? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "dll") {
                fs::copy(entry.path(), dir.join("PySide6").join(entry.file_name()))?;
            }
        }
        Ok(fs::write(dir.join("PySide6").join("qt.conf"), "[Paths]\nPrefix=.\nPlugins=plugins\n")?)
    })?;
    Ok(dir.join("PySide6").join("linguist.exe"))
}

/// Python for Windows, and PyQt5 as a folder for `PYTHONPATH`.
pub fn qt_for_windows() -> Result<(PathBuf, PathBuf)> {
    let python = for_windows()?;
    let qt = shell::cached(&format!("pyqt-windows-{PYQT}"), |dir| {
        let wheels = [&format!("PyQt5=={PYQT}"), "PyQt5-Qt5==5.15.2", "PyQt5-sip"];
        unpack(dir, &[&["--platform", "win_amd64", "--python-version", "3.11"][..], &wheels].concat())
    })?;
    Ok((python.join("pythonw.exe"), qt))
}

pub fn unpack(dir: &Path, arguments: &[&str]) -> Result<()> {
    install(dir, &[&["--no-deps", "--no-compile"], arguments].concat())
}

fn install(dir: &Path, arguments: &[&str]) -> Result<()> {
    let mut pip = Command::new(INTERPRETER);
    pip.args(["-m", "pip", "install", "--upgrade", "--only-binary", ":all:"]);
    shell::read(pip.arg("--target").arg(dir).args(arguments)).map(drop)
}
