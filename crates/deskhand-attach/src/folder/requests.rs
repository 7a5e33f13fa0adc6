//! The files through which a client picks the application: `windows.json`, `snap_request` and its result, and
//! `overlay_mode`.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use deskhand_backend::{WindowKind, same_program};
use deskhand_base::text::excerpt;
use deskhand_protocol::WindowInfo;
use serde_json::{Value, json};

use super::Folder;
use super::app_name::app_name;

const REQUEST: &str = "snap_request";
const RESULT: &str = "snap_result";
const REQUEST_BYTES: u64 = 4096;
/// A client creates the file before it writes to it.
const WRITING_TIME: Duration = Duration::from_secs(1);
/// A client that sent an older request has given up.
const REQUEST_LIFE: Duration = Duration::from_secs(10);

pub fn name_of(info: &WindowInfo) -> String {
    app_name(&info.window.title, &info.process_name)
}

pub fn write_windows(folder: &Folder, windows: &[WindowInfo]) {
    let entry = |info: &WindowInfo| json!({"title": info.window.title, "app": name_of(info), "exe": info.process_name, "hwnd": info.window.id});
    let windows: Vec<Value> = windows.iter().map(entry).collect();
    let list = json!({"timestamp": jiff::Timestamp::now().as_second(), "windows": windows});
    folder.write("windows.json", &format!("{list}\n"));
}

/// Reads and deletes the request, and deletes the previous result.
pub fn take_snap_request(folder: &Folder) -> Option<String> {
    let (wanted, age) = read(folder, REQUEST)?;
    if wanted.is_empty() && age < WRITING_TIME {
        return None;
    }
    let _ = fs::remove_file(folder.file(RESULT));
    // On Windows this fails while the client still has it open.
    fs::remove_file(folder.file(REQUEST)).ok()?;
    Some(wanted)
}

pub fn drop_old_request(folder: &Folder) {
    if read(folder, REQUEST).is_some_and(|(_, age)| age > REQUEST_LIFE) {
        let _ = fs::remove_file(folder.file(REQUEST));
    }
}

pub fn answer(folder: &Folder, result: Result<&str, &str>) {
    let answer = match result {
        Ok(app) => json!({"status": "ok", "app": app}),
        Err(reason) => json!({"status": "error", "reason": reason}),
    };
    folder.write(RESULT, &format!("{answer}\n"));
}

/// The topmost main window of that `app`, or else of that `exe`.
pub fn choose<'w>(wanted: &str, windows: &'w [WindowInfo]) -> Result<&'w WindowInfo, String> {
    let lower = wanted.to_lowercase();
    let is_exe = |info: &WindowInfo| same_program(wanted, &info.process_name);
    let fitting = windows.iter().filter(|info| !lower.is_empty() && (name_of(info) == lower || is_exe(info)));
    let best = fitting.min_by_key(|info| (name_of(info) != lower, info.window.kind != WindowKind::Normal));
    let open = || Value::from_iter(windows.iter().map(name_of));
    best.ok_or_else(|| format!("No window has the app {}. Open: {}.", excerpt(wanted, 60), open()))
}

/// `None` while the file says neither `agent` nor `human`, as it does when it is half written.
pub fn frame_is_hidden(folder: &Folder) -> Option<bool> {
    match read(folder, "overlay_mode").map(|(mode, _)| mode.to_lowercase()).as_deref() {
        Some("agent") => Some(true),
        Some("human") => Some(false),
        None if !folder.file("overlay_mode").exists() => Some(false),
        _ => None,
    }
}

/// Returns the file's trimmed content and its age.
fn read(folder: &Folder, name: &str) -> Option<(String, Duration)> {
    let path = folder.file(name);
    // Opening a named pipe would wait for ever.
    let about = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(REQUEST_BYTES).read_to_end(&mut bytes).ok()?;
    let age = about.modified().ok()?.elapsed().unwrap_or_else(|ahead| ahead.duration());
    Some((word(&bytes), age))
}

/// PowerShell's `>` writes UTF-16, and `echo` in cmd.exe keeps its quotes.
fn word(bytes: &[u8]) -> String {
    let (Ok(text) | Err(text)) = deskhand_base::text::decode(bytes);
    text.trim_matches(|c: char| c.is_whitespace() || c == '"').to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_request_is_read_as_shells_write_it() {
        for bytes in
            [&b"opera"[..], b"\xEF\xBB\xBFopera\r\n", b"\"opera\" \r\n", b"\xFF\xFEo\0p\0e\0r\0a\0\n\0"]
        {
            assert_eq!(super::word(bytes), "opera");
        }
    }
}
