//! A child process in a job object, so that it can be ended with all that it has started.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::Diagnostics::ToolHelp::*;
use windows::Win32::System::JobObjects::*;
use windows::Win32::System::Threading::*;
use windows::core::Owned;

/// Unless the group is released, its processes end when it is dropped or this process is killed.
pub struct ProcessGroup {
    job: OwnedHandle,
}

impl ProcessGroup {
    /// The child has no console window, and runs no code before it is in the job.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // SAFETY: takes no pointer. The handle is new, and nothing else closes it.
        let group = Self { job: unsafe { OwnedHandle::from_raw_handle(CreateJobObjectW(None, None)?.0) } };
        group.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        let mut child = command.creation_flags((CREATE_SUSPENDED | CREATE_NO_WINDOW).0).spawn()?;
        // SAFETY: both handles outlive the call.
        let assigned = unsafe { AssignProcessToJobObject(group.handle(), HANDLE(child.as_raw_handle())) };
        let started = assigned.map_err(io::Error::from).and_then(|()| resume(child.id()));
        if started.is_err() {
            let _ = child.kill();
        }
        started.map(|()| (child, group))
    }

    /// Leaves the remaining processes running.
    pub fn release(self) {
        let _ = self.limit(JOB_OBJECT_LIMIT::default());
    }

    pub fn end(&self) {
        // SAFETY: the handle outlives the call.
        let _ = unsafe { TerminateJobObject(self.handle(), 1) };
    }

    fn handle(&self) -> HANDLE {
        HANDLE(self.job.as_raw_handle())
    }

    fn limit(&self, flags: JOB_OBJECT_LIMIT) -> windows::core::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // The daemon, and what `launch` starts, ask to leave their job.
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle and `limits` outlive the call, which reads `size` bytes.
        unsafe { SetInformationJobObject(self.handle(), class, (&raw const limits).cast(), size) }
    }
}

/// `std::process` does not give out the first thread's handle.
fn resume(pid: u32) -> io::Result<()> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut resumed = Err(io::Error::other("its thread could not be resumed"));
    // SAFETY: `entry` outlives the calls and says its size. Each handle is new, and closed once.
    unsafe {
        let threads = Owned::new(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)?);
        let mut listed = Thread32First(*threads, &mut entry);
        while listed.is_ok() {
            if entry.th32OwnerProcessID == pid
                && let Ok(thread) = OpenThread(THREAD_SUSPEND_RESUME, false, entry.th32ThreadID)
                && ResumeThread(*Owned::new(thread)) != u32::MAX
            {
                resumed = Ok(());
            }
            listed = Thread32Next(*threads, &mut entry);
        }
    }
    resumed
}
