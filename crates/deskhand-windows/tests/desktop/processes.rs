use std::fs;
use std::io::Read;
use std::os::windows::io::AsRawHandle;

use deskhand_backend::Launch;
use deskhand_base::ErrorType;
use deskhand_os::Caller;
use tempfile::TempDir;
use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};

use crate::support::*;

#[test]
fn a_process_is_described_until_it_ends() {
    let desk = Desk::take();
    let mut fixture = desk.fixture();
    let (processes, pid) = (desk.backend.processes(), fixture.program.pid);
    let process = processes.get(pid).unwrap();
    assert_eq!((process.name.as_str(), process.parent_pid), ("deskhand-test-window", std::process::id()));
    assert!(process.path.as_ref().unwrap().is_file());
    assert!(process.start_time > processes.get(std::process::id()).unwrap().start_time);
    assert!(processes.list().unwrap().contains(&process));
    fixture.program.kill();
    assert_eq!((processes.get(pid), fixture.program.process.exit_status()), (None, Some(9)));
}

#[test]
fn a_script_is_found_and_run_in_the_callers_folder_and_environment() {
    let desk = Desk::take();
    let folder = TempDir::new().unwrap();
    let tools = folder.path().join("my tools");
    fs::create_dir(&tools).unwrap();
    fs::write(tools.join("greet.cmd"), "@echo %GREETING% %1>out.txt\r\n@exit 7\r\n").unwrap();
    let mut caller = Caller { directory: folder.path().to_owned(), ..Caller::current() };
    caller.variables.retain(|name, _| !name.eq_ignore_ascii_case("PATH"));
    caller.variables.insert("Path".into(), format!(r"C:\nowhere;;{}", tools.display()));
    caller.variables.insert("GREETING".into(), "hello".into());

    let processes = desk.backend.processes();
    let program = processes.locate("greet", &caller).unwrap();
    assert_eq!(program, tools.join("greet.cmd"));
    assert_eq!(processes.locate("my tools/greet", &caller).unwrap(), program);
    assert_eq!(processes.locate("absent", &caller).unwrap_err().kind, ErrorType::InvalidParameter);
    let mut script =
        processes.launch(&Launch { program: &program, args: &["a & b".into()], caller: &caller }).unwrap();
    assert_eq!(eventually("the script's end", || script.exit_status()), 7);
    assert_eq!(fs::read_to_string(folder.path().join("out.txt")).unwrap().trim(), r#"hello "a & b""#);
}

#[test]
#[allow(unsafe_code)]
fn children_keep_none_of_our_pipes_open() {
    let desk = Desk::take();
    let (mut reader, writer) = std::io::pipe().unwrap();
    // SAFETY: `writer` keeps the handle open.
    unsafe {
        SetHandleInformation(HANDLE(writer.as_raw_handle()), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT)
    }
    .unwrap();
    let folder = TempDir::new().unwrap();
    let launched = desk.fixture();
    let program = desk.backend.processes().get(launched.program.pid).unwrap().path.unwrap();
    let log = folder.path().join("log").display().to_string();
    let process = deskhand_windows::spawn_detached(&program, &[log], &Caller::current()).unwrap();
    let detached = Program { pid: process.pid(), process };
    desk.window_of(detached.pid, |_| true);

    drop(writer);
    let reading = std::thread::spawn(move || reader.read_to_end(&mut Vec::new()).unwrap());
    eventually("the pipe's end", || reading.is_finished().then_some(()));
}
