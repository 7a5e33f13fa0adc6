//! Runs a .NET program under a name of its own, where `dotnet.exe` would give every program the same one.
//!
//! A copy of this file runs `program.dll` in its own folder, on the runtime whose folder `runtime.txt` there names.

#![windows_subsystem = "windows"]
#![allow(unsafe_code)]

#[cfg(windows)]
fn main() -> std::io::Result<()> {
    use std::{env, fs, io, process};

    use windows::Win32::System::LibraryLoader::{GetProcAddress, LoadLibraryW};
    use windows::core::{HSTRING, s};

    type Wide = *const u16;
    type Start = unsafe extern "C" fn(i32, *const Wide, host: Wide, runtime: Wide, program: Wide) -> i32;

    let host = env::current_exe()?;
    let runtime = std::path::PathBuf::from(fs::read_to_string(host.with_file_name("runtime.txt"))?);
    let version = fs::read_dir(runtime.join(r"host\fxr"))?.next().ok_or(io::ErrorKind::NotFound)??;
    let [resolver, program, host, runtime] =
        [version.path().join("hostfxr.dll"), host.with_file_name("program.dll"), host, runtime]
            .map(|path| HSTRING::from(path.as_path()));
    let arguments: Vec<HSTRING> = env::args_os().map(HSTRING::from).collect();
    let pointers: Vec<Wide> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    // SAFETY: this is the function's documented signature, and every string outlives the call.
    process::exit(unsafe {
        let start = GetProcAddress(LoadLibraryW(&resolver)?, s!("hostfxr_main_startupinfo"));
        let start = std::mem::transmute::<unsafe extern "system" fn() -> isize, Start>(
            start.ok_or(io::ErrorKind::NotFound)?,
        );
        start(pointers.len() as i32, pointers.as_ptr(), host.as_ptr(), runtime.as_ptr(), program.as_ptr())
    })
}

#[cfg(not(windows))]
fn main() {
    eprintln!("dotnet-host runs only on Windows.");
}
