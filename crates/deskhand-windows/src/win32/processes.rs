//! Running processes.

use std::fs::File;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use deskhand_backend::{Exit, Handover, Launch, Launched, Process, ProcessWatch, Processes};
use deskhand_base::Result;
use deskhand_os::{Caller, lock};
use rustc_hash::FxHashMap;
use windows::Win32::Foundation::{FILETIME, HANDLE, WAIT_OBJECT_0};
use windows::Win32::System::Diagnostics::ToolHelp::*;
use windows::Win32::System::Threading::*;
use windows::core::{Owned, PWSTR};

use super::session::session_of;
use super::{error_output, failure, from_wide, launch};
use crate::logic::launchers;

/// The session of services, which has no desktop.
const SERVICE_SESSION: u32 = 0;
/// An exception's code has the top bit set. The next ones tell it from a small negative status, such as -1.
const EXCEPTIONS: std::ops::Range<u32> = 0x8000_0000..0xF000_0000;
const KEPT_OUTPUTS: usize = 16;

#[derive(Default)]
pub struct ProcessList {
    /// Cached, because only a snapshot of all processes gives a process's parent.
    known: Mutex<FxHashMap<u32, Process>>,
    /// The standard error of the programs that were last launched, by pid.
    outputs: Mutex<Vec<(u32, Arc<File>)>>,
}

impl Processes for ProcessList {
    fn list(&self) -> Result<Vec<Process>> {
        let entries = snapshot().map_err(|cause| failure("list the processes", cause))?;
        let own = session_of(std::process::id());
        // The session of another user's process cannot be asked for.
        let is_here = |pid| pid != 0 && [own, Some(SERVICE_SESSION), None].contains(&session_of(pid));
        Ok(entries.iter().filter(|entry| is_here(entry.th32ProcessID)).map(describe).collect())
    }

    fn get(&self, pid: u32) -> Option<Process> {
        let handle = open(pid);
        if handle.as_ref().is_some_and(|handle| has_ended(**handle)) {
            return None;
        }
        let started = handle.and_then(|handle| start_time(*handle));
        if let Some(known) = lock(&self.known).get(&pid).filter(|known| Some(known.start_time) == started) {
            return Some(known.clone());
        }
        let entries = snapshot().ok()?;
        let process = describe(entries.iter().find(|entry| entry.th32ProcessID == pid && pid != 0)?);
        let mut known = lock(&self.known);
        known.retain(|&pid, _| entries.iter().any(|entry| entry.th32ProcessID == pid));
        known.insert(pid, process.clone());
        Some(process)
    }

    fn watch(&self, process: &Process) -> Option<Box<dyn ProcessWatch>> {
        let is_same =
            |watch: &Watch| start_time(HANDLE(watch.handle.as_raw_handle())) == Some(process.start_time);
        let watch = Watch::open(process.pid).filter(is_same)?;
        let outputs = lock(&self.outputs);
        let output = outputs.iter().rfind(|(pid, _)| [process.pid, process.parent_pid].contains(pid));
        Some(Box::new(Watch { output: output.map(|(_, file)| file.clone()), ..watch }))
    }

    fn kill(&self, process: &Process) {
        // SAFETY: the handle is ours to close, and stays open for both calls.
        unsafe {
            let opened =
                OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_TERMINATE, false, process.pid);
            if let Ok(handle) = opened.map(|handle| Owned::new(handle))
                && start_time(*handle) == Some(process.start_time)
            {
                let _ = TerminateProcess(*handle, 1);
            }
        }
    }

    fn busy_time(&self, pid: u32) -> Option<Duration> {
        let [.., kernel, user] = times(*open(pid)?)?;
        Some(Duration::from_nanos((kernel + user).saturating_mul(100)))
    }

    fn locate(&self, program: &str, caller: &Caller) -> Result<PathBuf> {
        launch::locate(program, caller)
    }

    fn launch(&self, request: &Launch<'_>) -> Result<Box<dyn Launched>> {
        let output = error_output::create_for(request.program).map(Arc::new);
        let launched = launch::launch(request, output.clone())?;
        let mut outputs = lock(&self.outputs);
        outputs.retain(|(pid, _)| *pid != launched.pid());
        outputs.extend(output.map(|file| (launched.pid(), file)));
        if outputs.len() > KEPT_OUTPUTS {
            outputs.remove(0);
        }
        Ok(launched)
    }

    fn handover(&self, program: &Path) -> Handover {
        launchers::handover(&program.file_stem().unwrap_or_default().to_string_lossy())
    }

    fn url_opener(&self) -> (String, Vec<String>) {
        launch::url_opener()
    }
}

/// An open handle keeps a process's exit code, whoever started it.
pub(super) struct Watch {
    pub pid: u32,
    pub handle: OwnedHandle,
    pub output: Option<Arc<File>>,
}

impl Watch {
    pub fn open(pid: u32) -> Option<Self> {
        // SAFETY: the handle is open, and passes from one owner to the other.
        let handle = unsafe { OwnedHandle::from_raw_handle(std::mem::ManuallyDrop::new(open(pid)?).0) };
        Some(Self { pid, handle, output: None })
    }

    fn exit_code(&self) -> Option<u32> {
        let (handle, mut code) = (HANDLE(self.handle.as_raw_handle()), 0);
        // SAFETY: `code` outlives the call.
        (has_ended(handle) && unsafe { GetExitCodeProcess(handle, &mut code) }.is_ok()).then_some(code)
    }
}

impl ProcessWatch for Watch {
    fn exit(&self) -> Option<Exit> {
        Some(match self.exit_code()? {
            code if EXCEPTIONS.contains(&code) => Exit::Fault(format!("exception {code:#010X}")),
            code => Exit::Status(code.cast_signed()),
        })
    }

    fn error_output(&self) -> String {
        self.output.as_deref().map(error_output::tail).unwrap_or_default()
    }
}

impl Launched for Watch {
    fn pid(&self) -> u32 {
        self.pid
    }

    fn exit_status(&mut self) -> Option<i32> {
        self.exit_code().map(u32::cast_signed)
    }

    fn error_output(&self) -> String {
        ProcessWatch::error_output(self)
    }
}

fn has_ended(process: HANDLE) -> bool {
    // SAFETY: takes no pointer.
    unsafe { WaitForSingleObject(process, 0) == WAIT_OBJECT_0 }
}

fn snapshot() -> windows::core::Result<Vec<PROCESSENTRY32W>> {
    let mut entries = Vec::new();
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the handle is ours to close, and `entry` states its size.
    unsafe {
        let snapshot = Owned::new(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)?);
        let mut next = Process32FirstW(*snapshot, &mut entry);
        while next.is_ok() {
            entries.push(entry);
            next = Process32NextW(*snapshot, &mut entry);
        }
    }
    Ok(entries)
}

fn describe(entry: &PROCESSENTRY32W) -> Process {
    let handle = open(entry.th32ProcessID);
    let file = from_wide(&entry.szExeFile);
    let is_exe = Path::new(&file).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"));
    Process {
        pid: entry.th32ProcessID,
        parent_pid: entry.th32ParentProcessID,
        name: if is_exe { file[..file.len() - ".exe".len()].to_owned() } else { file },
        path: handle.as_ref().and_then(|handle| path(**handle)),
        start_time: handle.and_then(|handle| start_time(*handle)).unwrap_or(0),
    }
}

/// These rights are granted over an elevated process too.
fn open(pid: u32) -> Option<Owned<HANDLE>> {
    // SAFETY: the handle is ours to close.
    unsafe {
        Some(Owned::new(
            OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, false, pid).ok()?,
        ))
    }
}

fn path(process: HANDLE) -> Option<PathBuf> {
    let mut path = vec![0u16; 4096];
    let mut length = path.len() as u32;
    // SAFETY: the buffer is `path`, with its length.
    unsafe { QueryFullProcessImageNameW(process, PROCESS_NAME_WIN32, PWSTR(path.as_mut_ptr()), &mut length) }
        .ok()?;
    Some(from_wide(&path).into())
}

fn start_time(process: HANDLE) -> Option<u64> {
    times(process).map(|[created, ..]| created)
}

/// When it started and ended, and how long it has run in the kernel and outside it, in units of 100 ns.
fn times(process: HANDLE) -> Option<[u64; 4]> {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: all four outlive the call.
    unsafe { GetProcessTimes(process, &mut created, &mut ended, &mut kernel, &mut user) }.ok()?;
    Some(
        [created, ended, kernel, user]
            .map(|it| u64::from(it.dwHighDateTime) << 32 | u64::from(it.dwLowDateTime)),
    )
}
