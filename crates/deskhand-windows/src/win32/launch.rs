//! Finding and starting programs. `std::process` would hand them every inheritable handle, the pipes of
//! whoever started deskhand included, so this calls `CreateProcess` itself.

use std::fs::File;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_backend::{Launch, Launched};
use deskhand_base::{ErrorType, Result};
use deskhand_os::{Caller, registered_programs, registry_text};
use windows::Win32::Foundation::{CloseHandle, E_ACCESSDENIED, ERROR_ELEVATION_REQUIRED, HANDLE};
use windows::Win32::System::Registry::HKEY_CLASSES_ROOT;
use windows::Win32::System::Threading::*;
use windows::Win32::UI::Shell::{ASSOCF_IS_PROTOCOL, ASSOCSTR_EXECUTABLE, AssocQueryStringW};
use windows::core::{HSTRING, PWSTR, w};

use super::processes::Watch;
use super::{from_wide, store_app};
use crate::logic::command_line;
use crate::logic::launchers::{self, Launchable};

/// The file types that `CreateProcess` or `cmd.exe` can start, in the order that a shell tries them.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];
/// With this switch these build their pages' trees from the start, and need no waking.
const CHROMIUM_BROWSERS: [&str; 6] = ["brave", "chrome", "chromium", "msedge", "opera", "vivaldi"];
const CHROMIUM_SWITCH: &str = "--force-renderer-accessibility";
/// The function that makes `rundll32` open a URI.
const URI_HANDLER: &str = "url.dll,FileProtocolHandler";

pub fn locate(program: &str, caller: &Caller) -> Result<PathBuf> {
    match launchers::classify(program)? {
        Launchable::File => locate_file(program, caller),
        Launchable::Uri { .. } => Ok(program.into()),
        Launchable::StoreApp { id } => Ok(id.into()),
    }
}

fn locate_file(program: &str, caller: &Caller) -> Result<PathBuf> {
    let is_path = program.contains(['\\', '/', ':']);
    let places: Vec<PathBuf> = match is_path {
        true => vec![caller.directory.clone()],
        false => std::env::split_paths(caller.variable("PATH").unwrap_or_default()).collect(),
    };
    // An empty entry would mean the current folder, where anybody's file may lie.
    let mut places = places.iter().filter(|place| is_path || !place.as_os_str().is_empty());
    let found = places.find_map(|place| runnable(&caller.resolve(&place.join(program))));
    let registered = || registered_programs(program).iter().find_map(|path| runnable(path));
    found.or_else(|| registered().filter(|_| !is_path)).ok_or_else(|| {
        ErrorType::InvalidParameter
            .because(format!("There is no program {program:?}."))
            .with_hint("Give the full path of an .exe, .bat or .cmd file, or put its folder on PATH.")
    })
}

fn runnable(path: &Path) -> Option<PathBuf> {
    let as_given = has_extension(path, &EXTENSIONS).then(|| path.to_owned());
    let completed = EXTENSIONS.map(|extension| path.with_added_extension(extension));
    // A Store application's alias is a link that only `CreateProcess` can follow.
    let is_file = |path: &PathBuf| path.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir());
    std::path::absolute(as_given.into_iter().chain(completed).find(is_file)?).ok()
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

pub fn url_opener() -> (String, Vec<String>) {
    let mut path = [0u16; 1024];
    let mut length = path.len() as u32;
    let buffer = Some(PWSTR(path.as_mut_ptr()));
    // SAFETY: the buffer is `path`, with its length.
    let found = unsafe {
        AssocQueryStringW(
            ASSOCF_IS_PROTOCOL,
            ASSOCSTR_EXECUTABLE,
            w!("https"),
            w!("open"),
            buffer,
            &mut length,
        )
    };
    let browser = from_wide(&path);
    match found.is_ok() && runnable(Path::new(&browser)).is_some() {
        true => (browser, Vec::new()),
        // A browser from the Store has no program to name.
        false => ("rundll32.exe".to_owned(), vec![URI_HANDLER.to_owned()]),
    }
}

/// `output` is to be its standard error.
pub fn launch(request: &Launch<'_>, output: Option<Arc<File>>) -> Result<Box<dyn Launched>> {
    let Launch { program, args, caller } = *request;
    let path = program.to_string_lossy();
    match launchers::classify(&path)? {
        Launchable::Uri { scheme } => return open_uri(&path, scheme, request),
        Launchable::StoreApp { id } => return store_app::activate(id, args),
        Launchable::File => {}
    }
    if has_extension(program, &["bat", "cmd"]) {
        let shell = system_program("cmd.exe");
        return create(&shell, &command_line::for_batch_file(&path, args)?, caller, CREATE_NO_WINDOW, None);
    }
    let stem = program.file_stem().unwrap_or_default();
    let is_chromium = CHROMIUM_BROWSERS.iter().any(|browser| stem.eq_ignore_ascii_case(browser));
    let args: Vec<_> =
        is_chromium.then(|| CHROMIUM_SWITCH.to_owned()).into_iter().chain(args.iter().cloned()).collect();
    // A console program gets a window of its own. The others ignore this.
    create(program, &command_line::for_program(&path, &args)?, caller, CREATE_NEW_CONSOLE, output)
}

/// Through `rundll32`, because `ShellExecute` here would give the handler this process's environment, secrets included.
fn open_uri(uri: &str, scheme: &str, request: &Launch<'_>) -> Result<Box<dyn Launched>> {
    if !request.args.is_empty() {
        return Err(ErrorType::InvalidParameter
            .because(format!("The URI {uri} takes no arguments."))
            .with_hint("Name the page after the colon, as in ms-settings:display."));
    }
    // Windows would open a window that offers to search the Store.
    if registry_text(HKEY_CLASSES_ROOT, scheme, "URL Protocol").is_none() {
        return Err(ErrorType::InvalidParameter
            .because(format!("No program on this machine opens {scheme}: URIs."))
            .with_hint("Install the application, or launch another by its name."));
    }
    spawn_detached(&system_program("rundll32.exe"), &[URI_HANDLER.to_owned(), uri.to_owned()], request.caller)
}

fn system_program(file: &str) -> PathBuf {
    let system = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    Path::new(&system).join("System32").join(file)
}

/// Starts a program with neither this process's console nor its handles, in `caller`'s directory and
/// environment. Neither Ctrl-C nor the end of the terminal reaches it.
pub fn spawn_detached(program: &Path, args: &[String], caller: &Caller) -> Result<Box<dyn Launched>> {
    let line = command_line::for_program(&program.to_string_lossy(), args)?;
    // With no console at all, each console program that it runs would open a window and take the focus.
    // A new process group would make all that it launches ignore Ctrl-C.
    create(program, &line, caller, CREATE_NO_WINDOW, None)
}

fn create(
    program: &Path,
    line: &str,
    caller: &Caller,
    console: PROCESS_CREATION_FLAGS,
    output: Option<Arc<File>>,
) -> Result<Box<dyn Launched>> {
    let environment = command_line::environment_block(&caller.variables);
    let directory = HSTRING::from(caller.resolve(Path::new(".")).as_path());
    let attempt = |mut flags: PROCESS_CREATION_FLAGS| {
        let mut line: Vec<u16> = line.encode_utf16().chain([0]).collect();
        // Unless it is given null ones, a child with no console window may get copies of our standard handles.
        let handles =
            if console == CREATE_NEW_CONSOLE { STARTUPINFOW_FLAGS(0) } else { STARTF_USESTDHANDLES };
        let plain =
            STARTUPINFOW { cb: size_of::<STARTUPINFOW>() as u32, dwFlags: handles, ..Default::default() };
        let mut startup = STARTUPINFOEXW { StartupInfo: plain, ..Default::default() };
        let mut inheritance = output.as_deref().map(Inheritance::of).transpose()?;
        if let Some(inheritance) = &mut inheritance {
            let (cb, error) = (size_of::<STARTUPINFOEXW>() as u32, *inheritance.handle);
            startup.StartupInfo =
                STARTUPINFOW { cb, dwFlags: STARTF_USESTDHANDLES, hStdError: error, ..plain };
            startup.lpAttributeList = inheritance.list();
            flags |= EXTENDED_STARTUPINFO_PRESENT;
        }
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: every string is zero-ended and outlives the call, and the line may be written to. Both handles
        // that come back are ours to close.
        unsafe {
            let (line, environment) = (Some(PWSTR(line.as_mut_ptr())), Some(environment.as_ptr().cast()));
            let (program, flags) = (HSTRING::from(program), flags | CREATE_UNICODE_ENVIRONMENT);
            CreateProcessW(
                &program,
                line,
                None,
                None,
                inheritance.is_some(),
                flags,
                environment,
                &directory,
                (&raw const startup).cast(),
                &mut created,
            )?;
            let _ = CloseHandle(created.hThread);
            let handle = OwnedHandle::from_raw_handle(created.hProcess.0);
            windows::core::Result::Ok(Watch { pid: created.dwProcessId, handle, output: output.clone() })
        }
    };
    // Terminals and build tools keep their children in a job that ends with them. Not all let a child leave it.
    let created = match attempt(console | CREATE_BREAKAWAY_FROM_JOB) {
        Err(cause) if cause.code() == E_ACCESSDENIED => {
            tracing::debug!("the job forbids breakaway: starting the program inside it");
            attempt(console)
        }
        created => created,
    };
    match created {
        Ok(child) => Ok(Box::new(child)),
        Err(cause) if cause.code() == ERROR_ELEVATION_REQUIRED.to_hresult() => Err(ErrorType::ElevatedTarget
            .because(format!("{} needs administrator rights.", program.display()))
            .with_hint("Run deskhand from an elevated terminal.")),
        Err(cause) => {
            Err(ErrorType::InvalidParameter
                .because(format!("Could not start {}: {cause}", program.display())))
        }
    }
}

/// An attribute list that lets a child inherit one handle and no other.
struct Inheritance {
    list: Vec<usize>,
    handle: Box<HANDLE>,
}

impl Inheritance {
    fn of(file: &File) -> windows::core::Result<Self> {
        let mut size = 0;
        // SAFETY: the first call only gives the size. The list is that large, and the handle that it points to
        // stays in place for as long as the list.
        unsafe {
            let _ = InitializeProcThreadAttributeList(None, 1, None, &mut size);
            let mut list = vec![0usize; size.div_ceil(size_of::<usize>())];
            InitializeProcThreadAttributeList(
                Some(LPPROC_THREAD_ATTRIBUTE_LIST(list.as_mut_ptr().cast())),
                1,
                None,
                &mut size,
            )?;
            let mut made = Self { list, handle: Box::new(HANDLE(file.as_raw_handle())) };
            let (attribute, value) =
                (PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize, (&raw const *made.handle).cast());
            UpdateProcThreadAttribute(
                made.list(),
                0,
                attribute,
                Some(value),
                size_of::<HANDLE>(),
                None,
                None,
            )?;
            Ok(made)
        }
    }

    fn list(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        LPPROC_THREAD_ATTRIBUTE_LIST(self.list.as_mut_ptr().cast())
    }
}

impl Drop for Inheritance {
    fn drop(&mut self) {
        // SAFETY: the list was initialised.
        unsafe { DeleteProcThreadAttributeList(self.list()) };
    }
}
