//! `cargo xtask try-install`: installs deskhand in each way, outside the checkout, and has each copy do the main job.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Downloads, VERSION};
use crate::shell::{self, step};
use crate::wine::Wine;
use crate::{packages, python, system};

/// `nobody`, who stands in for an ordinary user when this runs as root.
const NOBODY: &str = "65534";

pub fn run() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this needs the private desktop, which exists only on Linux");
    packages::install(&["demo", "wine"])?;
    let scratch = tempfile::Builder::new().prefix("deskhand-").tempdir_in("/tmp")?;
    shell::run(Command::new("chmod").arg("755").arg(scratch.path()))?;
    let place = |name: &str| fs::create_dir(scratch.path().join(name)).map(|()| scratch.path().join(name));

    let Downloads { archive, deb, zip, wheels: [wheel, _], npm } = super::make()?;
    step("the wheel, with no Rust on the path", || {
        installs_for_python(&place("wheel")?, wheel.as_os_str(), "/usr/bin:/bin".as_ref())
    })?;
    step("uvx and npx", || start_the_same_program(&wheel, &npm, &place("runners")?))?;
    step("the archive", || {
        let root = place("archive")?;
        shell::run(
            Command::new("tar").arg("-xf").arg(archive).arg("--strip-components=1").current_dir(&root),
        )?;
        does_the_main_job(&root.join("deskhand"))
    })?;
    step("the .deb, on a new system", || {
        let root = scratch.path().join("system");
        let tried =
            system::create(&root, system::DEBIAN_13).and_then(|()| installs_with_all_it_needs(&deb, &root));
        system::remove(&root).and(tried)
    })?;
    step("the zip, under Wine", || {
        // Wine's own system may not see the scratch folder.
        let root = tempfile::tempdir_in(shell::target_dir())?;
        shell::run(Command::new("unzip").arg("-qj").arg(zip).arg("*/deskhand.exe").current_dir(&root))?;
        let wine = Wine::start(crate::wine::Automation::Wines)?;
        shell::run(wine.command().arg(root.path().join("deskhand.exe")).args(["doctor", "--self-test"]))
    })?;
    step("cargo install --git", || {
        let (root, url) = (place("git")?, format!("file://{}", shell::root().display()));
        // cargo would take the checkout's own build for that of the commit.
        let packages = crates()?.into_iter().map(|name| format!("--package={name}"));
        shell::read(shell::cargo().args(["clean", "--release"]).args(packages))?;
        shell::run(install(&root).args(["--git", &url, "deskhand"]))?;
        does_the_main_job(&root.join("bin/deskhand"))
    })?;
    step("pip install from git", || {
        let (url, path) =
            (format!("git+file://{}", shell::root().display()), std::env::var_os("PATH").unwrap_or_default());
        installs_for_python(&place("pip-git")?, url.as_ref(), &path)
    })?;
    step("cargo install from cargo package", || {
        let root = place("package")?;
        install_packages(&root)?;
        does_the_main_job(&root.join("bin/deskhand"))
    })
}

/// Installs into a new environment, and runs the README's Python example and the first flow.
fn installs_for_python(root: &Path, source: &OsStr, path: &OsStr) -> Result<()> {
    shell::run(Command::new(python::INTERPRETER).args(["-m", "venv"]).arg(root))?;
    let mut pip = Command::new(root.join("bin/pip"));
    // A build goes to the checkout's target folder, so that the dependencies are compiled once.
    shell::read(
        pip.arg("install").arg(source).env("PATH", path).env("CARGO_TARGET_DIR", shell::target_dir()),
    )?;
    let readme = fs::read_to_string(shell::root().join("README.md"))?;
    let example = readme
        .split("```python\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .context("the README has no Python")?;
    let mut python = Command::new(root.join("bin/python"));
    python.args(["-c", example]).env_clear().env("PATH", "/usr/bin:/bin").env("HOME", root).current_dir(root);
    shell::run(&mut python)?;
    does_the_main_job(&root.join("bin/deskhand"))
}

fn start_the_same_program(wheel: &Path, npm: &Path, root: &Path) -> Result<()> {
    python::unpack(root, &["uv"])?;
    let (mut uvx, mut npx) = (Command::new(root.join("bin/uvx")), Command::new("npx"));
    uvx.args(["--no-cache", "--offline", "--from"]).arg(wheel);
    npx.args(["--yes", "--cache"]).arg(root.join("cache")).arg("--package").arg(npm);
    for mut runner in [uvx, npx] {
        let printed =
            shell::read(runner.args(["deskhand", "mcp", "--print-config", "vscode"]).current_dir(root))?;
        ensure!(printed.contains("\"mcp\""), "{runner:?} printed {printed}");
    }
    Ok(())
}

/// Only the editor is asked for by name: all else must come from the package's own fields.
fn installs_with_all_it_needs(deb: &Path, root: &Path) -> Result<()> {
    fs::copy(deb, root.join("tmp/deskhand.deb"))?;
    let script = "apt-get install -y -qq /tmp/deskhand.deb
                  apt-get install -y -qq --no-install-recommends mousepad
                  test -f /usr/share/man/man1/deskhand.1.gz -a -f /usr/share/bash-completion/completions/deskhand
                  useradd --create-home newcomer";
    shell::read(system::enter(root)?.args(["sh", "-ec", script]))?;
    let job =
        "deskhand init && deskhand run --headless first-flow.json && deskhand desktop -- deskhand doctor";
    shell::run(system::enter(root)?.args(["su", "--login", "newcomer", "-c", job]))?;
    is_greeting(&shell::read(system::enter(root)?.args(["cat", "/home/newcomer/first-flow.txt"]))?)
}

/// It is not published.
const TESTS_ONLY: [&str; 2] = ["deskhand-fake", "uia-stand-in"];

fn crates() -> Result<Vec<String>> {
    let name = |entry: std::io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    let all: Vec<String> = fs::read_dir(shell::root().join("crates"))?.map(name).collect::<Result<_>>()?;
    Ok(all.into_iter().filter(|name| !TESTS_ONLY.contains(&name.as_str())).collect())
}

/// It builds in the checkout's target folder, so that the dependencies are compiled once.
fn install(root: &Path) -> Command {
    let mut cargo = shell::cargo();
    cargo.args(["install", "--locked", "--root"]).arg(root).arg("--target-dir").arg(shell::target_dir());
    cargo
}

fn install_packages(root: &Path) -> Result<()> {
    let mut package = shell::cargo();
    package.args([
        "package",
        "--workspace",
        "--exclude",
        "xtask",
        "--exclude",
        TESTS_ONLY[0],
        "--exclude",
        TESTS_ONLY[1],
        "--locked",
        "--no-verify",
        "--allow-dirty",
    ]);
    shell::read(&mut package)?;
    let unpacked = |name: &str| root.join(format!("{name}-{VERSION}"));
    let mut cargo = install(root);
    // A package has no profile of its own, and another profile would compile every dependency again.
    cargo.args(["--config", "profile.release.strip=true"]);
    for name in crates()? {
        let packed = shell::target_dir().join(format!("package/{name}-{VERSION}.crate"));
        shell::run(Command::new("tar").arg("-xf").arg(packed).current_dir(root))?;
        // Until they are published, the packages stand in for the registry's.
        if name != "deskhand" {
            cargo.arg("--config").arg(format!("patch.crates-io.{name}.path={:?}", unpacked(&name)));
        }
    }
    shell::run(cargo.arg("--path").arg(unpacked("deskhand")))
}

/// Runs the first flow in a real editor, as a user with an empty home, and looks at the file that the editor saved.
fn does_the_main_job(program: &Path) -> Result<()> {
    let home = program.with_file_name("home");
    fs::create_dir(&home)?;
    let is_root = shell::is_root()?;
    if is_root {
        shell::run(Command::new("chown").arg(NOBODY).arg(&home))?;
    }
    for arguments in [&["init"][..], &["run", "--headless", "first-flow.json"]] {
        let mut command = Command::new("/usr/bin/setpriv");
        if is_root {
            command.args(["--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]);
        }
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LANG", "C.UTF-8").env("HOME", &home);
        shell::run(command.arg(program).args(arguments).current_dir(&home))?;
    }
    is_greeting(&fs::read_to_string(home.join("first-flow.txt")).context("the editor saved nothing")?)
}

fn is_greeting(saved: &str) -> Result<()> {
    ensure!(saved.trim() == "Hello from deskhand.", "the editor saved {saved:?}");
    Ok(())
}
