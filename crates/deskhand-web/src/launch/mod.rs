//! Starts a browser and connects to it, or connects to one that is running.

mod connect;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod guard;
mod locate;
mod profile;

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use deskhand_backend::{Browser, BrowserKind, Origins, Process, Profile, Progress, millis};
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use serde_json::{Value, json};

pub use self::connect::connect;
use self::guard::ProcessGuard;
pub use self::locate::locate;
use self::profile::{KeptProfile, StoredProfile};
use crate::protocol::{Bidi, DevTools, Protocol, Transport, WebDriver};
use crate::state::SharedState;

const START_TIME: Duration = Duration::from_secs(120);
const START_POLL: Duration = Duration::from_millis(5);
const CHROMIUM_FLAGS: &str = include_str!("chromium-flags.txt");
const FIREFOX_PREFERENCES: &str = include_str!("firefox-preferences.txt");
const FIREFOX_PORT: &str = "WebDriverBiDiServer.json";
const DOWNLOADS: &str = "downloads";
const LOG: &str = "output.log";

/// Starts an invisible display for a browser that has no headless mode. Returns the environment for programs on that
/// display, and a guard that keeps the display running.
pub type StartDisplay = fn(&Caller) -> Result<(Caller, Box<dyn Send>)>;

/// The browser ends and its temporary files are removed when this is dropped, or when this process ends.
struct Started {
    guard: ProcessGuard,
    // After the guard, so that the profile stays claimed until the browser is gone.
    kept: Option<KeptProfile>,
    _display: Option<Box<dyn Send>>,
}

/// A browser that is ready for commands.
pub struct Connection {
    pub protocol: Arc<dyn Protocol>,
    pub process: Process,
    pub guard: Box<dyn Guard>,
}

/// Dropping it ends a browser that deskhand started, and leaves any other.
pub trait Guard: Send {
    /// Comes before that, while the browser still answers.
    fn save_profile(&mut self) {}
}

struct Launcher<'a> {
    browser: &'a Browser,
    profile: PathBuf,
    program: &'a Path,
    folder: PathBuf,
    caller: &'a Caller,
    shared: Arc<SharedState>,
    progress: Progress,
}

pub fn start(
    browser: &Browser,
    shared: &Arc<SharedState>,
    caller: &Caller,
    profiles: &Path,
    start_display: StartDisplay,
    progress: &Progress,
) -> Result<Connection> {
    let program = locate(browser.kind, caller)?;
    let has_display = caller.variable("DISPLAY").or(caller.variable("WAYLAND_DISPLAY")).is_some();
    if browser.headed && cfg!(target_os = "linux") && !has_display {
        return Err(ErrorType::NoDesktop
            .because("`--headed` needs a display, and DISPLAY is not set.")
            .with_hint("Leave out `--headed`, or start deskhand from a desktop session."));
    }
    let needs_display = browser.kind == BrowserKind::WebKit && !browser.headed;
    let (on_display, display) = needs_display.then(|| start_display(caller)).transpose()?.unzip();
    let temporary = || {
        caller.variable("TMPDIR").map_or_else(std::env::temp_dir, |folder| caller.resolve(folder.as_ref()))
    };
    let parent = locate::snap_folder(&program, caller).unwrap_or_else(temporary);
    let no_profile = |error: std::io::Error| {
        ErrorType::BrowserUnavailable
            .because(format!("Cannot make a browser profile in {}: {error}.", parent.display()))
            .with_hint("Set TMPDIR to a folder with room.")
    };
    let guard = ProcessGuard::new(&parent).map_err(no_profile)?;
    let incoming = guard.folder.join(DOWNLOADS);
    fs::create_dir(&incoming).map_err(no_profile)?;
    shared.state().downloads.incoming = incoming;
    let (mut profile, mut stored, mut in_use) = (guard.folder.join("profile"), None, None);
    if let Profile::Kept(name) | Profile::CopyOf(name) = &browser.profile {
        // A snap can reach no hidden folder of the user's.
        let profiles = locate::snap_folder(&program, caller)
            .map_or(profiles.to_owned(), |own| own.join("deskhand-profiles"));
        let stored = stored.insert(StoredProfile::open(&profiles, name, browser.kind)?);
        if matches!(browser.profile, Profile::Kept(_)) {
            (profile, in_use) = (stored.folder.clone(), Some(stored.claim()?));
        } else {
            stored.copy_to(&profile)?;
        }
    }
    let launcher = Launcher {
        browser,
        profile,
        program: &program,
        folder: guard.folder.clone(),
        caller: on_display.as_ref().unwrap_or(caller),
        shared: shared.clone(),
        progress: progress.with_timeout(START_TIME),
    };
    let mut started = Started { kept: None, guard, _display: display };
    let protocol = launcher.connect(&mut started.guard).map_err(|error| {
        // This ends the protocol's threads.
        shared.end(error.clone());
        launcher.explain(error)
    })?;

    if let Some(stored) = stored {
        stored.restore_cookies(&*protocol, &launcher.progress)?;
        started.kept = in_use.map(|in_use| stored.keep(in_use, &protocol, shared)).transpose()?;
    }
    let process = process_of(started.guard.child.as_ref().map_or(0, Child::id), program.clone());
    progress.log(format!("started {} (pid {})", program.display(), process.pid));
    tracing::debug!(program = %program.display(), pid = process.pid, browser.headed, "started a browser");
    Ok(Connection { protocol, process, guard: Box::new(started) })
}

fn process_of(pid: u32, program: PathBuf) -> Process {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    Process {
        pid,
        parent_pid: std::process::id(),
        name: name.strip_suffix(".exe").unwrap_or(&name).to_owned(),
        start_time: SystemTime::UNIX_EPOCH.elapsed().map_or(0, millis),
        path: Some(program),
    }
}

impl Guard for Started {
    fn save_profile(&mut self) {
        if let Some((kept, child)) = self.kept.as_mut().zip(self.guard.child.as_mut()) {
            kept.close(child);
        }
    }
}

impl Launcher<'_> {
    fn connect(&self, guard: &mut ProcessGuard) -> Result<Arc<dyn Protocol>> {
        let protocol = match self.browser.kind {
            BrowserKind::Chromium => self.chromium(guard),
            BrowserKind::Firefox => self.firefox(guard),
            BrowserKind::WebKit => self.webkit(guard),
        }?;
        if !self.shared.state().origins.is_unlimited() {
            protocol.intercept(&self.progress)?;
        }
        let has_tab = !self.shared.state().tabs.is_empty();
        has_tab.then_some(protocol).ok_or_else(|| failure("it opened no tab"))
    }

    fn chromium(&self, guard: &mut ProcessGuard) -> Result<Arc<dyn Protocol>> {
        let profile = &self.profile;
        let mut arguments: Vec<String> = CHROMIUM_FLAGS.lines().map(str::to_owned).collect();
        arguments.push(format!("--user-data-dir={}", profile.display()));
        if !self.browser.headed {
            arguments.extend(["--headless".into(), "--mute-audio".into()]);
        }
        // Chromium refuses to run as root with its sandbox.
        arguments.extend(guard::is_root().then(|| "--no-sandbox".to_owned()));
        arguments.push("about:blank".to_owned());
        let mut command = self.prepare(guard::piped_command(self.program))?;
        let transport =
            guard.spawn_piped(command.arg("--remote-debugging-pipe").args(arguments)).map_err(failure)?;
        Ok(DevTools::connect(transport, self.shared.clone(), &self.progress)?)
    }

    fn firefox(&self, guard: &mut ProcessGuard) -> Result<Arc<dyn Protocol>> {
        let profile = &self.profile;
        let downloads = json!(self.folder.join(DOWNLOADS).to_string_lossy());
        let preferences = format!("{FIREFOX_PREFERENCES}user_pref(\"browser.download.dir\", {downloads});\n");
        // An earlier run's file would name a port that is gone.
        let _ = fs::remove_file(profile.join(FIREFOX_PORT));
        fs::create_dir_all(profile)
            .and_then(|()| fs::write(profile.join("user.js"), preferences))
            .map_err(failure)?;
        let mut command = self.prepare(Command::new(self.program))?;
        command.args(["--no-remote", "--remote-debugging-port", "0", "--profile"]).arg(profile);
        command
            .args((!self.browser.headed).then_some("--headless"))
            .args(cfg!(windows).then_some("--wait-for-browser"));
        command.args(["--width", "1280", "--height", "860", "about:blank"]);
        // Without MOZ_REMOTE_SETTINGS_DEVTOOLS, a release build ignores the preference that disables remote settings.
        command.envs([("MOZ_CRASHREPORTER_DISABLE", "1"), ("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")]);
        let child = guard.spawn(&mut command).map_err(failure)?;
        let port: u16 = self.await_ready(child, || {
            let server: Value = serde_json::from_slice(&fs::read(profile.join(FIREFOX_PORT)).ok()?).ok()?;
            server["ws_port"].as_u64()?.try_into().ok()
        })?;
        let stream = TcpStream::connect(("127.0.0.1", port));
        let transport =
            stream.and_then(|stream| Transport::of_socket(stream, "/session")).map_err(failure)?;
        // Firefox allows only one session, so other users cannot use an open port once deskhand has connected.
        if let Some(cause) = shut_ports(guard)? {
            self.progress.log(format!("the browser's port stays open: {cause}"));
        }
        Ok(Bidi::connect(transport, self.shared.clone(), &self.progress)?)
    }

    fn webkit(&self, guard: &mut ProcessGuard) -> Result<Arc<dyn Protocol>> {
        // WebKitWebDriver cannot pick a free port itself.
        let port =
            TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).map_err(failure)?.port();
        let mut command = self.prepare(Command::new(self.program))?;
        command.args(["--host=127.0.0.1", &format!("--port={port}")]);
        self.write_webkit_settings().map_err(failure)?;
        command.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, &self.folder)));
        if !self.browser.headed {
            // Nobody reads the invisible display's accessibility bus.
            command.env("NO_AT_BRIDGE", "1");
            // Either variable would avoid emulated graphics, but makes a screenshot of an idle page hang.
            command
                .env_remove("WEBKIT_DISABLE_DMABUF_RENDERER")
                .env_remove("WEBKIT_DISABLE_COMPOSITING_MODE");
        }
        let child = guard.spawn(&mut command).map_err(failure)?;
        self.await_ready(child, || TcpStream::connect(("127.0.0.1", port)).ok())?;
        let driver = WebDriver::connect(port, self.shared.clone(), &self.progress)?;
        shut_ports(guard)?;
        let mut arguments = vec!["--automation".to_owned(), "--geometry=1280x860".to_owned()];
        let origins = self.shared.state().origins.clone();
        if !origins.is_unlimited() {
            let file = self.folder.join("origins.json");
            fs::write(&file, content_filter(&origins).to_string()).map_err(failure)?;
            arguments.push(format!("--content-filter={}", file.display()));
        }
        driver.start_browser(&arguments, &self.progress)?;
        // The browser opens a second port for the driver, through which any page can be inspected.
        if let Some(cause) = shut_ports(guard)? {
            self.progress.warn(format!(
                "Other users of this machine can reach WebKit's ports, which could not be shut: {cause}. \
                 If there are any, use chromium."
            ));
        }
        Ok(driver)
    }

    /// WebKit's browser has no option for a download folder, and uses the one in the desktop's settings.
    fn write_webkit_settings(&self) -> std::io::Result<()> {
        #[cfg(unix)]
        {
            // dconf holds the desktop's proxy settings.
            let usual = || Some(Path::new(self.caller.variable("HOME")?).join(".config"));
            if let Some(config) = self.caller.variable("XDG_CONFIG_HOME").map(PathBuf::from).or_else(usual) {
                std::os::unix::fs::symlink(config.join("dconf"), self.folder.join("dconf"))?;
            }
        }
        let line = format!("XDG_DOWNLOAD_DIR=\"{}\"\n", self.folder.join(DOWNLOADS).display());
        fs::write(self.folder.join("user-dirs.dirs"), line)
    }

    fn prepare(&self, mut command: Command) -> Result<Command> {
        /// Chromium creates a socket under TMPDIR, and a socket's path is limited to 107 bytes.
        const LONGEST_TMPDIR: usize = 56;
        let log = File::create(self.folder.join(LOG)).map_err(failure)?;
        command
            .env_clear()
            .envs(&self.caller.variables)
            .current_dir(self.folder.parent().unwrap_or(&self.folder));
        if cfg!(unix) && self.folder.as_os_str().len() <= LONGEST_TMPDIR {
            command.env("TMPDIR", &self.folder);
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        Ok(command)
    }

    fn await_ready<T>(&self, child: &mut Child, mut find: impl FnMut() -> Option<T>) -> Result<T> {
        loop {
            if let Some(found) = find() {
                return Ok(found);
            }
            if let Ok(Some(status)) = child.try_wait() {
                return Err(failure(format!("it ended ({status})")));
            }
            if self.progress.is_overdue() {
                return Err(failure("it does not answer"));
            }
            self.progress.pause(START_POLL)?;
        }
    }

    /// Reports any error as a failure to start, with the last line of the browser's output as the likeliest cause.
    fn explain(&self, error: Error) -> Error {
        if error.is(ErrorType::Stopped) {
            return error;
        }
        let log = String::from_utf8_lossy(&fs::read(self.folder.join(LOG)).unwrap_or_default()).into_owned();
        let said = log.lines().rfind(|line| !line.trim().is_empty());
        let said = said.map(|line| format!(" It said {}.", excerpt(line, 300))).unwrap_or_default();
        let variable = locate::variable(self.browser.kind);
        ErrorType::BrowserUnavailable
            .because(format!("The browser {} did not start. {error}{said}", self.program.display()))
            .with_hint(format!("Start it in a terminal to see why, or name another in {variable}."))
    }
}

/// Returns the cause if the ports stay open.
fn shut_ports(guard: &ProcessGuard) -> Result<Option<std::io::Error>> {
    let outcome = guard.shut_ports();
    tracing::debug!(?outcome, "tried to shut the browser's ports");
    match outcome {
        Ok(Some(user)) => Err(failure(format!("the user with id {user} connected to its port first"))),
        outcome => Ok(outcome.err()),
    }
}

/// WebDriver intercepts no requests, so WebKit gets the origins as rules for its content blocker.
fn content_filter(origins: &Origins) -> Value {
    let rule = |filter: String, action: &str| json!({"trigger": {"url-filter": filter, "resource-type": ["document"]}, "action": {"type": action}});
    let allowed = origins.expressions().chain(["^about:".to_owned(), "^blob:".to_owned()]);
    let exceptions = allowed.map(|filter| rule(filter, "ignore-previous-rules"));
    [rule(".*".to_owned(), "block")].into_iter().chain(exceptions).collect()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    ErrorType::BrowserUnavailable.because(format!("The cause: {cause}."))
}
