//! WebDriver has no download events, so this polls WebKit's download folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::state::SharedState;

const POLL: Duration = Duration::from_millis(50);
/// WebKit makes an empty file, writes to a second with this ending, and then renames that to the first.
const PARTIAL: &str = ".wkdownload";

/// Returns when the browser has ended.
pub fn watch(shared: &Arc<SharedState>) {
    let folder = shared.state().downloads.incoming.clone();
    let mut under_way = BTreeSet::new();
    while shared.state().ended.is_none() {
        std::thread::sleep(POLL);
        // Only files from an earlier poll can be complete: a new empty file may not have its partial file yet.
        under_way.retain(|name: &String| !has_ended(shared, &folder, name));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
            if !name.ends_with(PARTIAL) && under_way.insert(name.clone()) {
                shared.update(|state| state.begin_download(&name, &name));
            }
        }
    }
}

/// Whether the download has completed or failed.
fn has_ended(shared: &Arc<SharedState>, folder: &Path, name: &str) -> bool {
    if folder.join(format!("{name}{PARTIAL}")).exists() {
        return false;
    }
    let file = folder.join(name);
    if file.exists() {
        shared.finish_download(name, file);
        // Otherwise the next poll would treat the file as a new download.
        shared.await_moves();
        let _ = fs::remove_file(folder.join(name));
    } else {
        shared.update(|state| state.fail_download(name));
    }
    true
}
