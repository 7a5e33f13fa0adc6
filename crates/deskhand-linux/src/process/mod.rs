//! Lists processes from `/proc`, launches them and watches them end.

pub(crate) mod bridges;
pub(crate) mod browser;
mod error_output;
pub(crate) mod launch;
pub(crate) mod mark;
mod membership;
pub(crate) mod socket_queue;
pub(crate) mod suspension;
pub(crate) mod threads;
mod watch;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_backend::{Launch, Launched, Process, ProcessWatch, Processes};
use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;

use self::threads::Thread;
use self::watch::Watch;

/// Programs that run the script which their command line names. A version may follow the name.
const INTERPRETERS: &[&str] = &[
    "bash",
    "dash",
    "gjs",
    "gjs-console",
    "java",
    "lua",
    "mono",
    "node",
    "perl",
    "python",
    "ruby",
    "sh",
    "wish",
];
/// Interpreter options that take the next argument.
const OPTIONS_WITH_VALUE: &[&str] = &[
    "-W",
    "-X",
    "-cp",
    "-classpath",
    "--class-path",
    "--module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
];
/// Interpreter options that are followed by code instead of a script.
const OPTIONS_WITH_CODE: &[&str] = &["-c", "-e", "-ec", "-lc", "-"];
const EXITING: u64 = 0x4;
const KERNEL_THREAD: u64 = 0x0020_0000;

pub(crate) struct ProcFs {
    /// The environment that names this desktop.
    pub desktop: Caller,
}

impl Processes for ProcFs {
    fn list(&self) -> Result<Vec<Process>> {
        let entries = fs::read_dir("/proc")
            .map_err(|error| ErrorType::InternalError.because(format!("/proc cannot be read: {error}.")))?;
        let all = entries.filter_map(|entry| self.get(entry.ok()?.file_name().to_str()?.parse().ok()?));
        Ok(all.filter(|process| !membership::is_on_another_desktop(process.pid, &self.desktop)).collect())
    }

    fn kill(&self, process: &Process) {
        let is_same = self.get(process.pid).is_some_and(|now| now.start_time == process.start_time);
        if let Some(pid) = rustix::process::Pid::from_raw(process.pid.cast_signed()).filter(|_| is_same) {
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
        }
    }

    fn get(&self, pid: u32) -> Option<Process> {
        let stat = Stat::of(pid).filter(|stat| !stat.is_dead && !stat.is_kernel_thread)?;
        let path = fs::read_link(format!("/proc/{pid}/exe")).ok().map(|path| {
            // An upgrade replaces the file of a program that keeps running.
            path.to_str().and_then(|text| text.strip_suffix(" (deleted)")).map_or(path.clone(), PathBuf::from)
        });
        let arguments = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let arguments = String::from_utf8_lossy(&arguments);
        Some(Process {
            pid,
            parent_pid: stat.parent_pid,
            name: name(path.as_deref(), &arguments.split('\0').collect::<Vec<_>>(), &stat.short_name)
                .to_owned(),
            path,
            start_time: stat.start_time,
        })
    }

    fn watch(&self, process: &Process) -> Option<Box<dyn ProcessWatch>> {
        Some(Box::new(Watch::of(process)))
    }

    fn busy_time(&self, pid: u32) -> Option<Duration> {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten();
        let of_thread =
            |stat: String| stat.split(' ').take(2).filter_map(|it| it.parse::<u64>().ok()).sum::<u64>();
        let stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
        Some(Duration::from_nanos(stats.map(of_thread).sum()))
    }

    fn locate(&self, program: &str, caller: &Caller) -> Result<PathBuf> {
        launch::locate(program, caller)
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<Box<dyn Launched>> {
        launch::launch(launch)
    }

    fn url_opener(&self) -> (String, Vec<String>) {
        ("xdg-open".to_owned(), Vec::new())
    }
}

/// The fields of `/proc/PID/stat`.
pub(crate) struct Stat {
    short_name: String,
    is_kernel_thread: bool,
    pub parent_pid: u32,
    pub start_time: u64,
    pub is_exiting: bool,
    pub is_dead: bool,
    /// A dead process's status, as `wait` would return it.
    pub exit_code: Option<i32>,
}

impl Stat {
    pub fn of(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name may itself hold brackets and spaces.
        let (short_name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.trim_end().split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            short_name: short_name.to_owned(),
            is_kernel_thread: number(6)? & KERNEL_THREAD != 0,
            parent_pid: number(1)?.try_into().ok()?,
            start_time: number(19)?,
            is_exiting: number(6)? & EXITING != 0,
            is_dead: matches!(fields[0], "Z" | "X"),
            exit_code: number(49).and_then(|code| code.try_into().ok()),
        })
    }
}

/// `short_name` is the kernel's name, cut at 15 bytes. It is the only reliable name for another user's process.
fn name<'a>(path: Option<&'a Path>, arguments: &[&'a str], short_name: &'a str) -> &'a str {
    let file_name = |path: &'a str| path.rsplit(['/', '\\']).next().unwrap_or(path);
    let called = arguments.first().map_or("", |first| file_name(first));
    let program = match path.and_then(Path::to_str).map(file_name) {
        Some(loader) if loader.starts_with("wine") && called.ends_with(".exe") => called,
        Some(program) => program,
        None if called.starts_with(short_name) && !called.contains(' ') => called,
        None => short_name,
    };
    let is_interpreter =
        INTERPRETERS.contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let name = if is_interpreter { script(arguments).map_or(program, file_name) } else { program };
    name.strip_suffix(".exe").unwrap_or(name)
}

fn script<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut rest = arguments.iter().skip(1);
    loop {
        match *rest.next()? {
            option if OPTIONS_WITH_CODE.contains(&option) => return None,
            option if OPTIONS_WITH_VALUE.contains(&option) => drop(rest.next()),
            option if option.is_empty() || option.starts_with('-') => {}
            script => return Some(script),
        }
    }
}

/// The state of the threads that handle a process's input. Two equal readings of sleeping threads mean that none woke
/// between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Activity {
    pub is_asleep: bool,
    pub is_stopped: bool,
    pub times_slept: u64,
}

/// The main thread, and Java's own threads for events.
pub(crate) fn input_threads(pid: u32) -> Vec<u32> {
    let is_java_s = |thread: &Thread| thread.name.starts_with("AWT-");
    std::iter::once(pid).chain(Thread::all(pid).into_iter().filter(is_java_s).map(|it| it.id)).collect()
}

pub(crate) fn activity(pid: u32, threads: &[u32]) -> Option<Activity> {
    let threads: Vec<_> = threads.iter().filter_map(|&id| Thread::read(pid, id)).collect();
    Some(Activity {
        is_stopped: threads.first()?.is_stopped,
        is_asleep: threads.iter().all(|thread| thread.is_asleep),
        times_slept: threads.iter().map(|thread| thread.times_slept).sum(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_named_for_its_program_or_script() {
        let cases: &[(Option<&str>, &[&str], &str)] = &[
            (Some("/usr/bin/mousepad"), &["anything", "notes.txt"], "mousepad"),
            (Some("/usr/bin/python3.11"), &["python3", "-u", "-X", "dev", "/opt/form.py", "x"], "form.py"),
            (Some("/usr/bin/python3.11"), &["python3", "-m", "idlelib"], "idlelib"),
            (
                Some("/usr/bin/java"),
                &["java", "--add-opens", "a/b=ALL-UNNAMED", "-jar", "/opt/shop.jar"],
                "shop.jar",
            ),
            (Some("/usr/bin/dash"), &["sh", "-c", "mousepad"], "dash"),
            (Some("/usr/bin/bash"), &["-bash", ""], "bash"),
            (Some("/usr/lib/wine/wine64-preloader"), &["C:\\Qt\\linguist.exe"], "linguist"),
            (None, &["/usr/sbin/a-daemon-with-a-long-name"], "a-daemon-with-a-long-name"),
            (None, &["something else"], "a-daemon-with-a"),
        ];
        for &(path, arguments, expected) in cases {
            assert_eq!(name(path.map(Path::new), arguments, "a-daemon-with-a"), expected);
        }
    }

    #[test]
    fn this_process_is_listed_with_its_parent() {
        let listed = ProcFs { desktop: Caller::current() }
            .list()
            .unwrap()
            .into_iter()
            .find(|process| process.pid == std::process::id())
            .unwrap();
        assert_eq!(listed.parent_pid, std::os::unix::process::parent_id());
        assert_eq!(listed.path, std::env::current_exe().ok());
        assert!(listed.start_time > 0);
    }
}
