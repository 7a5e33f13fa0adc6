//! Finds and starts programs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, OnceLock};

use deskhand_backend::{Launch, Launched};
use deskhand_base::{ErrorType, Result};
use deskhand_os::{Caller, detach, lock};
use rustix::fs::Access;

use super::{bridges, error_output, mark};

/// Without this flag, Chromium exposes its pages only some time after the first query.
const CHROMIUM_FLAG: &str = "--force-renderer-accessibility";
/// Every Chromium browser and Electron application has this file beside its program.
const CHROMIUM_RESOURCE: &str = "chrome_100_percent.pak";
/// For snaps and similar packages, whose files cannot be inspected.
const CHROMIUM_NAMES: [&str; 6] =
    ["chromium", "google-chrome", "microsoft-edge", "brave", "vivaldi", "opera"];
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub(crate) type ChildStatus = Arc<OnceLock<ExitStatus>>;

static CHILDREN: Mutex<BTreeMap<u32, ChildStatus>> = Mutex::new(BTreeMap::new());

/// Where the caller's shell would find `program`.
pub fn locate(program: &str, caller: &Caller) -> Result<PathBuf> {
    let can_run = |path: &Path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
    let refuse =
        |message: String, hint: &str| Err(ErrorType::InvalidParameter.because(message).with_hint(hint));
    if program.contains('/') {
        return match caller.resolve(Path::new(program)) {
            path if can_run(&path) => Ok(path),
            path if path.is_file() => {
                refuse(format!("{program:?} is not executable."), "Allow it with `chmod +x`.")
            }
            path => refuse(format!("There is no program at {:?}.", path.display()), "Check the path."),
        };
    }
    let folders = caller.variable("PATH").unwrap_or(DEFAULT_PATH).split(':');
    match folders.map(|folder| caller.resolve(&Path::new(folder).join(program))).find(|path| can_run(path)) {
        Some(path) => Ok(path),
        None => refuse(
            format!("There is no program {program:?} on the PATH."),
            "Install it, or give its full path.",
        ),
    }
}

pub(crate) fn launch(launch: &Launch<'_>) -> Result<Box<dyn Launched>> {
    let mut caller = launch.caller.clone();
    bridges::turn_on(&mut caller);
    let mut started = start(&Launch { caller: &caller, ..*launch })?;
    bridges::turn_off_java(&mut caller);
    started.without_java_bridge = Some((launch.program.to_owned(), launch.args.to_vec(), caller));
    Ok(Box::new(started))
}

fn start(launch: &Launch<'_>) -> Result<Started> {
    let mut command = command(launch.program, launch.caller);
    if is_chromium(launch.program) && !launch.args.iter().any(|argument| argument.starts_with(CHROMIUM_FLAG))
    {
        command.arg(CHROMIUM_FLAG);
    }
    command.args(launch.args);
    let failed = |error: io::Error| {
        ErrorType::InvalidParameter
            .because(format!("{:?} cannot be started: {error}.", launch.program.display()))
            .with_hint(
                "Check that it is a program for this machine, or a script whose interpreter is installed.",
            )
    };
    detach(&mut command);
    // If the file cannot be created, the program still runs.
    let output = error_output::create(launch.caller).map(Arc::new);
    if let Some(file) = output.as_ref().and_then(|file| file.try_clone().ok()) {
        command.stderr(file);
    }
    let mut child = command.spawn().map_err(failed)?;
    tracing::debug!(pid = child.id(), keeps_stderr = output.is_some(), "launched a program");
    let started = Started { pid: child.id(), status: Arc::default(), output, without_java_bridge: None };
    lock(&CHILDREN).insert(started.pid, started.status.clone());
    let thread = |name: &str| std::thread::Builder::new().name(name.to_owned()).stack_size(64 * 1024);
    if let Some(file) = started.output.as_ref().map(Arc::downgrade) {
        thread("stderr").spawn(move || error_output::keep_short(&file)).map_err(failed)?;
    }
    let (status, output) = (started.status.clone(), started.output.clone());
    let reap = move || {
        if let Ok(ended) = child.wait() {
            status.get_or_init(|| ended);
        }
        lock(&CHILDREN).remove(&child.id());
        drop(output);
    };
    thread("reaper").spawn(reap).map_err(failed)?;
    Ok(started)
}

/// The slot that will receive the exit status of a running program that this process launched.
pub(crate) fn status_of_child(pid: u32) -> Option<ChildStatus> {
    lock(&CHILDREN).get(&pid).cloned()
}

/// A command in the caller's directory and environment, which ends with the caller's private desktop if any.
pub(crate) fn command(program: &Path, caller: &Caller) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(&caller.variables);
    if caller.directory.is_dir() {
        command.current_dir(&caller.directory);
    }
    if let Some(mark) = mark::Mark::of(caller) {
        mark::apply(&mut command, Some(mark));
    }
    command
}

/// The exit status as a shell reports it.
pub fn status_number(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(-1)
}

fn is_chromium(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let real = program.canonicalize().unwrap_or_default();
    // The file on the PATH is usually a script. It lies in the program's folder or its `bin`, or shares the folder's
    // name.
    let beside = real.ancestors().skip(1).take(2).map(Path::to_path_buf);
    let named = ["/usr/lib", "/usr/lib64", "/usr/share", "/opt"].map(|folder| Path::new(folder).join(&*name));
    let is_known =
        |known: &&str| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    CHROMIUM_NAMES.iter().any(is_known)
        || beside.chain(named).any(|folder| folder.join(CHROMIUM_RESOURCE).is_file())
}

struct Started {
    pid: u32,
    status: ChildStatus,
    output: Option<Arc<File>>,
    /// How to start the program again if Java's bridge has kept it from starting.
    without_java_bridge: Option<(PathBuf, Vec<String>, Caller)>,
}

impl Launched for Started {
    fn pid(&self) -> u32 {
        self.pid
    }

    fn exit_status(&mut self) -> Option<i32> {
        let status = status_number(*self.status.get()?);
        if status != 0
            && self
                .error_output()
                .lines()
                .any(|line| line.contains(bridges::JAVA_PACKAGE) && !line.starts_with("Picked up"))
            && let Some((program, args, caller)) = self.without_java_bridge.take()
            && let Ok(again) = start(&Launch { program: &program, args: &args, caller: &caller })
        {
            *self = again;
            return None;
        }
        Some(status)
    }

    fn error_output(&self) -> String {
        self.output.as_deref().map(error_output::tail).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_program_is_found_by_the_callers_path_and_directory() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("bin")).unwrap();
        let tool = folder.path().join("bin/tool");
        fs::write(&tool, "").unwrap();
        let caller =
            Caller { directory: folder.path().into(), variables: [("PATH".into(), "bin".into())].into() };
        assert_eq!(locate("bin/tool", &caller).unwrap_err().message, "\"bin/tool\" is not executable.");
        fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(locate("tool", &caller).unwrap(), tool);
        assert_eq!(locate("sh", &caller).unwrap_err().message, "There is no program \"sh\" on the PATH.");
    }

    #[test]
    fn an_electron_application_is_known_by_its_files() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("bin")).unwrap();
        let program = folder.path().join("bin/operator");
        fs::write(&program, "").unwrap();
        assert!(!is_chromium(&program));
        fs::write(folder.path().join(CHROMIUM_RESOURCE), "").unwrap();
        assert!(is_chromium(&program));
    }
}
