//! Expands the command line's arguments into flow files.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use deskhand_base::text::fold_key;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_json as json;
use deskhand_os::files::read_capped;

pub use crate::flow::portable;
use crate::report::store::is_run_name;
use crate::report::{REPORT_FILE, RUN_FILES, SUITE_FILE};

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// A folder expands to its `.json` files at any depth, and a pattern to its matches, sorted by name. Patterns are
/// expanded here because Windows shells do not. A file that is named twice counts once.
pub fn expand(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in arguments {
        let before = files.len();
        let lack = if let Some(pattern) = pattern(path) {
            matches(pattern)?.into_iter().try_for_each(|found| take(found, &mut files))?;
            format!("No flow matches {pattern}.")
        } else if !is_standard_input(path) && path.is_dir() {
            gather(path, &mut files)?;
            format!("The folder {} holds no flows.", path.display())
        } else {
            files.push(path.clone());
            continue;
        };
        if files.len() == before {
            let hint = "A flow is a file whose name ends in .json.";
            return Err(ErrorType::InvalidParameter.because(lack).with_hint(hint));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.clone())));
    Ok(files)
}

/// Whether `path` names a single flow. A folder or a pattern never does, even if it has only one.
pub fn is_one_flow(path: &Path) -> bool {
    is_standard_input(path) || !(path.is_dir() || pattern(path).is_some())
}

pub fn pattern(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists())
}

/// The files and folders that match. Case sensitivity follows the platform.
pub fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let options = glob::MatchOptions {
        case_sensitive: !cfg!(windows),
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    // At the end, `**` would match folders alone.
    let whole = if pattern.ends_with("**") { format!("{pattern}/*") } else { pattern.to_owned() };
    let found = glob::glob_with(&whole, options).map_err(|error| {
        ErrorType::InvalidParameter
            .because(format!("There is no file {pattern}, and it is no pattern either: {}.", error.msg))
            .with_hint("Use * and ? within a name, [ab] for one of some letters, and /**/ for any folders.")
    })?;
    found.map(|path| path.map_err(|error| unreadable(error.path(), error.error()))).collect()
}

/// Skips reports and configs in a folder of flows. The content decides, as a flow may be named `report.json` too.
fn is_flow(path: &Path) -> bool {
    const HEAD_BYTES: u64 = 8 << 10;
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match name.as_str() {
        REPORT_FILE | SUITE_FILE => {
            let mut head = Vec::new();
            let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
            !["\"result\":", "\"success\":"].iter().any(|key| String::from_utf8_lossy(&head).contains(key))
        }
        "config.json" => {
            let keys =
                json::read(&read(path).unwrap_or_default(), |root| root.to_json().as_object().cloned()).value;
            keys.is_none_or(|keys| keys.keys().any(|key| fold_key(key) == "steps"))
        }
        _ => name.ends_with(".json") && !name.ends_with(".schema.json"),
    }
}

fn gather(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    // A link may lead back to a folder above it.
    let real = fs::canonicalize(folder).ok();
    let is_again = |above: &Path| above.canonicalize().ok() == real;
    if folder.is_symlink() && folder.ancestors().skip(1).any(is_again) {
        return Ok(());
    }
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| unreadable(folder, &error))?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.iter().try_for_each(|entry| take(entry.path(), files))
}

fn take(path: PathBuf, files: &mut Vec<PathBuf>) -> Result<()> {
    let is_of_a_run = |folder: &Path| {
        folder.ends_with(RUN_FILES)
            && folder
                .parent()
                .and_then(Path::file_name)
                .is_some_and(|run| is_run_name(&run.to_string_lossy()))
    };
    if path.ancestors().any(is_of_a_run) {
        return Ok(());
    }
    if path.is_dir() {
        return gather(&path, files);
    }
    files.extend(is_flow(&path).then_some(path));
    Ok(())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = match is_standard_input(path) {
        true => read_capped(io::stdin()),
        false => File::open(path).and_then(read_capped),
    };
    bytes.map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    let hint = match error.kind() {
        ErrorKind::NotFound => "Name a flow's file, a folder of flows, or - for standard input.",
        _ => "Check that this user may read it.",
    };
    ErrorType::InvalidParameter.because(format!("Cannot read {}: {error}.", path.display())).with_hint(hint)
}
