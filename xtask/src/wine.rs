//! Wine 10 on an invisible display. Earlier versions cannot read a UI Automation tree.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{shell, system};

const OLDEST_VERSION: u32 = 10;
const PACKAGES: &str = "wine wine64 fonts-dejavu-core libxi6 libxrandr2 libxcursor1 libxfixes3 libxcomposite1 \
                        libxrender1 libxinerama1";
const RPC_LIBRARY: &str = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/rpcrt4.dll";
/// No offer to download Gecko, and no entries in the user's menus.
const OVERRIDES: &str = "mshtml=;winemenubuilder.exe=";
const SCREEN: &str = "1600x1000";

/// What the stand-in for UI Automation needs. WPF ends the process if there is no Arial. Wine marshals `IAccessible`
/// by a type library in the file that the stand-in replaces, and oleacc has one too.
const STAND_IN_SETTINGS: &str = r#"REGEDIT4
[HKEY_CURRENT_USER\Software\Wine\DllOverrides]
"uiautomationcore"="native"
[HKEY_CURRENT_USER\Software\Wine\Fonts\Replacements]
"Arial"="DejaVu Sans"
[HKEY_CLASSES_ROOT\Interface\{618736E0-3C3D-11CF-810C-00AA00389B71}\TypeLib]
@="{1EA4DBF0-3C3B-11CF-810C-00AA00389B71}"
"Version"="1.1"
"#;

/// Which UI Automation a desktop has.
#[derive(Clone, Copy)]
pub enum Automation<'a> {
    Wines,
    /// The one in this folder of binaries, which carries patterns, subtree requests, the hit test and events.
    StandIn(&'a Path),
}

/// A running Wine desktop, which ends with all its programs when this is dropped.
pub struct Wine {
    loader: Vec<OsString>,
    server: Vec<OsString>,
    prefix: PathBuf,
    fonts: PathBuf,
    display: Display,
    _folder: TempDir,
}

impl Wine {
    /// Each desktop has its own copy of one prefix, so several can run at once.
    pub fn start(automation: Automation) -> Result<Self> {
        let (loader, server) = programs()?;
        let cache = shell::cache_dir()?;
        let folder = tempfile::Builder::new().prefix("wine-desktop-").tempdir_in(&cache)?;
        let (copy, fonts) = (folder.path().join("prefix"), folder.path().join("fonts.conf"));
        // Debian's own font settings make every program under Wine print three errors.
        let font_cache = cache.join("wine-prefix.fonts");
        fs::write(
            &fonts,
            format!(
                "<fontconfig><dir>/usr/share/fonts</dir><cachedir>{}</cachedir></fontconfig>",
                font_cache.display()
            ),
        )?;
        let prefix = cache.join("wine-prefix");
        let mut wine = Self { loader, server, prefix, fonts, display: Display::start()?, _folder: folder };
        let original = shell::cached("wine-prefix", |_| wine.create_prefix())?;
        shell::run(Command::new("cp").arg("-al").arg(&original).arg(&copy))?;
        wine.prefix = copy;
        // These are the files that Wine writes to.
        for name in ["system.reg", "user.reg", "userdef.reg", ".update-timestamp"] {
            wine.replace(name, &original.join(name))?;
        }
        // Without this, Wine would shut down and boot again between test programs.
        shell::run(wine.quiet(&wine.server).arg("-p120"))?;
        shell::run(wine.quiet(&wine.loader).args(["cmd", "/c", "exit"]))?;
        if let Automation::StandIn(binaries) = automation {
            wine.replace(
                "drive_c/windows/system32/uiautomationcore.dll",
                &binaries.join("uia_stand_in.dll"),
            )?;
            fs::write(wine.prefix.join("drive_c/settings.reg"), STAND_IN_SETTINGS)?;
            shell::run(wine.quiet(&wine.loader).args(["reg", "import", r"C:\settings.reg"]))?;
        }
        Ok(wine)
    }

    /// Leaves the original alone, whose file the prefix has a link to.
    fn replace(&self, name: &str, by: &Path) -> Result<()> {
        fs::remove_file(self.prefix.join(name))?;
        fs::copy(by, self.prefix.join(name))
            .with_context(|| format!("cannot copy {}", by.display()))
            .map(drop)
    }

    /// A command that runs on this desktop the Windows program named by its first argument.
    pub fn command(&self) -> Command {
        self.program(&self.loader)
    }

    fn create_prefix(&self) -> Result<()> {
        if self.prefix.exists() {
            fs::remove_dir_all(&self.prefix)?;
        }
        // No offer to download Mono. Later PowerShell needs that library, though not Mono.
        let overrides = format!("{OVERRIDES};mscoree=");
        shell::run(self.quiet(&self.loader).args(["wineboot", "--init"]).env("WINEDLLOVERRIDES", overrides))?;
        // With no window manager, Wine stacks, frames and activates windows itself, as Windows does. Its virtual
        // desktop would too, but echoes the pointer's old place in the middle of a click.
        let unmanaged = ["reg", "add", r"HKCU\Software\Wine\X11 Driver", "/v", "Managed", "/d", "N", "/f"];
        shell::run(self.quiet(&self.loader).args(unmanaged))?;
        // A crash must end the test, not wait at a dialog.
        let no_dialog = ["/v", "ShowCrashDialog", "/t", "REG_DWORD", "/d", "0", "/f"];
        shell::run(
            self.quiet(&self.loader).args(["reg", "add", r"HKCU\Software\Wine\WineDbg"]).args(no_dialog),
        )?;
        shell::run(self.quiet(&self.server).arg("--wait"))
    }

    fn program(&self, words: &[OsString]) -> Command {
        let mut command = Command::new(&words[0]);
        self.set_environment(command.args(&words[1..]));
        command
    }

    /// Wine's services would hold on to inherited pipes long after the command has ended.
    fn quiet(&self, words: &[OsString]) -> Command {
        let mut command = self.program(words);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// Puts the Windows programs that `command` runs on this desktop.
    pub fn set_environment(&self, command: &mut Command) {
        command
            .env("DISPLAY", &self.display.name)
            .env_remove("WAYLAND_DISPLAY")
            .env("FONTCONFIG_FILE", &self.fonts)
            .env("LC_ALL", "C.UTF-8")
            .env("WINEPREFIX", &self.prefix)
            .env("WINEDLLOVERRIDES", OVERRIDES)
            .env("WINEDEBUG", std::env::var_os("WINEDEBUG").unwrap_or_else(|| "-all".into()));
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        for request in ["--kill", "--wait"] {
            // These fail when no server runs, which is the aim.
            let _ = self.quiet(&self.server).arg(request).status();
        }
    }
}

/// How a Windows program names a file of this machine.
pub fn windows_path(path: &Path) -> String {
    format!("{}{}", if cfg!(windows) { "" } else { "Z:" }, path.display()).replace('/', "\\")
}

/// The words that run a Windows program, and those that run Wine's server.
pub fn programs() -> Result<(Vec<OsString>, Vec<OsString>)> {
    if installed_version().is_some_and(|version| version >= OLDEST_VERSION) {
        return Ok((vec!["wine".into()], vec!["wineserver".into()]));
    }
    let system = shell::cached("wine-10", install)?;
    Ok((inside(&system, "/usr/lib/wine/wine64")?, inside(&system, "/usr/lib/wine/wineserver64")?))
}

fn installed_version() -> Option<u32> {
    let banner = shell::read(Command::new("wine").arg("--version")).ok()?;
    banner.strip_prefix("wine-")?.split('.').next()?.parse().ok()
}

fn install(folder: &Path) -> Result<()> {
    system::create(folder, system::DEBIAN_13)?;
    let script = format!("apt-get install -y -qq --no-install-recommends {PACKAGES}; apt-get clean");
    shell::read(system::enter(folder)?.args(["sh", "-ec", &script])).map(drop)
}

/// The words that run `program` of that system, with the folders that tests use at their usual paths.
fn inside(system: &Path, program: &str) -> Result<Vec<OsString>> {
    let mut words: Vec<OsString> = vec!["bwrap".into()];
    for folder in ["/usr", "/etc", "/bin", "/lib", "/lib64"] {
        words.extend(["--ro-bind".into(), system.join(&folder[1..]).into(), folder.into()]);
    }
    words.extend(["--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"].map(OsString::from));
    words.extend(
        ["--ro-bind", "/sys", "/sys", "--unsetenv", "TMPDIR", "--unsetenv", "XDG_RUNTIME_DIR"]
            .map(OsString::from),
    );
    for folder in [PathBuf::from("/tmp"), shell::root().to_owned(), shell::target_dir(), shell::cache_dir()?]
    {
        words.extend(["--bind-try".into(), folder.clone().into(), folder.into()]);
    }
    if let Some(mended) = mended_rpc_library(system)? {
        words.extend(["--ro-bind".into(), mended.into(), RPC_LIBRARY.into()]);
    }
    words.push(program.into());
    Ok(words)
}

/// Wine 10's `RpcServerUnregisterIf` sees a call in progress, and only then creates the event that the call's end will
/// set. If the call ends in between, it waits for ever, and the whole application's UI Automation with it. That path
/// runs for every property that is read, so a loaded machine hits the gap every few minutes. In this copy it does not wait.
fn mended_rpc_library(system: &Path) -> Result<Option<PathBuf>> {
    // The function's start, where it puts its three arguments aside. The third, `mov ebp, r8d`, says whether to wait.
    const START: &[u8] =
        &[0x48, 0x83, 0xEC, 0x70, 0x49, 0x89, 0xCD, 0x48, 0x89, 0xD6, 0x44, 0x89, 0xC5, 0xF6, 0x05];
    // `xor ebp, ebp` and `nop`.
    const NO_WAIT: &[u8] = &[0x31, 0xED, 0x90];
    let mut library = fs::read(system.join(&RPC_LIBRARY[1..]))?;
    let places: Vec<_> = (0..library.len()).filter(|&at| library[at..].starts_with(START)).collect();
    let [at] = places[..] else {
        eprintln!(
            "This build of Wine is not the one that xtask can mend: its tests may hang on a loaded machine."
        );
        return Ok(None);
    };
    library[at + 10..][..NO_WAIT.len()].copy_from_slice(NO_WAIT);
    let mended = shell::cache_dir()?.join("rpcrt4.dll");
    if fs::read(&mended).ok().as_ref() != Some(&library) {
        fs::write(&mended, library)?;
    }
    Ok(Some(mended))
}

struct Display {
    name: String,
    server: Child,
}

impl Display {
    fn start() -> Result<Self> {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args([
            "-displayfd",
            "1",
            "-noreset",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            &format!("{SCREEN}x24"),
        ]);
        let mut server =
            xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context("cannot start Xvfb")?;
        let announcement = server.stdout.take().context("Xvfb has no output")?;
        let mut display = Self { name: ":".to_owned(), server };
        BufReader::new(announcement).read_line(&mut display.name)?;
        display.name.truncate(display.name.trim_end().len());
        ensure!(display.name != ":", "Xvfb ended before it had a display");
        Ok(display)
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // `Child::kill` would give it no chance to remove its socket.
        if shell::run(Command::new("sh").args(["-c", "kill $0", &self.server.id().to_string()])).is_ok() {
            let _ = self.server.wait();
        }
    }
}
