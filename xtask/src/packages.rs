//! Debian packages: installs those of `packages.txt` that are missing.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{shell, system};

const LIST: &str = include_str!("../packages.txt");
const INSTALL: [&str; 6] =
    ["install", "-y", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"];

/// Installs what is missing of the named groups. Asks for root only then.
pub fn install(groups: &[&str]) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let wanted = in_groups(LIST, groups);
    let Ok(missing) = missing(&wanted, Path::new("/")) else {
        eprintln!("This system has no dpkg. Install its equivalents of: {}", wanted.join(" "));
        return Ok(());
    };
    if missing.is_empty() {
        return Ok(());
    }
    shell::step(&format!("install {}", missing.join(" ")), || {
        update_lists()?;
        shell::read(shell::as_root("apt-get")?.args(INSTALL).args(&missing)).map(drop)
    })
}

/// Like `install`, in a system that `system::create` has made.
pub fn install_in(folder: &Path, groups: &[&str]) -> Result<()> {
    let missing = missing(&in_groups(LIST, groups), folder)?;
    if missing.is_empty() {
        return Ok(());
    }
    shell::step(&format!("install {} in {}", missing.join(" "), folder.display()), || {
        let apt = |words: &[&str]| shell::read(system::enter(folder)?.arg("apt-get").args(words)).map(drop);
        apt(&["update", "-qq"])?;
        apt(&[&INSTALL[..], &missing].concat())?;
        apt(&["clean"])
    })
}

fn missing<'a>(wanted: &[&'a str], root: &Path) -> Result<Vec<&'a str>> {
    let mut query = Command::new("dpkg-query");
    query.arg("--admindir").arg(root.join("var/lib/dpkg"));
    let known = shell::read(query.args(["-W", "-f", "${db:Status-Status} ${Package}\n"]))?;
    let installed: Vec<&str> = known.lines().filter_map(|line| line.strip_prefix("installed ")).collect();
    Ok(wanted.iter().copied().filter(|name| !installed.contains(name)).collect())
}

/// The Debian archive that this machine's apt uses.
pub fn debian_mirror() -> Result<String> {
    let configured = || {
        let query = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"];
        shell::read(Command::new("apt-get").args(query)).ok()?.lines().next().map(str::to_owned)
    };
    if let Some(mirror) = std::env::var("DESKHAND_DEBIAN_MIRROR").ok().or_else(configured) {
        return Ok(mirror);
    }
    // apt knows an archive's origin only once it has fetched its lists.
    update_lists()?;
    configured()
        .context("apt uses no Debian archive; install Wine 10 or later, or set DESKHAND_DEBIAN_MIRROR")
}

fn update_lists() -> Result<()> {
    // One unreachable third-party source fails the update, though the lists that matter arrived.
    if let Err(error) = shell::read(shell::as_root("apt-get")?.args(["update", "-qq"])) {
        eprintln!("going on after: {error}");
    }
    Ok(())
}

fn in_groups<'a>(list: &'a str, groups: &[&str]) -> Vec<&'a str> {
    let mut packages = Vec::new();
    let mut wanted = false;
    for line in list.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            Some(group) => wanted = groups.contains(&group),
            None if wanted => packages.extend(line.split_whitespace()),
            None => {}
        }
    }
    packages.sort_unstable();
    packages.dedup();
    packages
}

/// As `--compositor` takes them. Each has a group of packages.
pub const COMPOSITORS: [&str; 3] = ["sway", "kwin", "gnome"];

pub fn for_compositor(name: Option<&str>) -> Vec<&str> {
    name.into_iter().flat_map(|name| ["wayland", name]).collect()
}

#[cfg(test)]
mod tests {
    use super::in_groups;

    #[test]
    fn takes_each_package_of_the_named_groups_once() {
        let list = "# about\n[a]\nx y\n# z\n[b]\nq\n\n[c]\ny w\n";
        assert_eq!(in_groups(list, &["a", "c"]), ["w", "x", "y"]);
    }
}
