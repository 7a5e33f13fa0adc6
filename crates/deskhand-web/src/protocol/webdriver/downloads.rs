//! WebDriver says nothing of downloads, so the folder that WebKit writes them to is watched.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::hub::Hub;

const POLL: Duration = Duration::from_millis(50);
/// WebKit makes an empty file, writes to a second with this ending, and then renames that to the first.
const PARTIAL: &str = ".wkdownload";

/// Returns when the browser has ended.
pub fn watch(hub: &Arc<Hub>) {
    let folder = hub.state().downloads.incoming.clone();
    let mut under_way = BTreeSet::new();
    while hub.state().ended.is_none() {
        std::thread::sleep(POLL);
        // Only what an earlier look saw can be complete: a new empty file may be about to get its second.
        under_way.retain(|name: &String| !ends(hub, &folder, name));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
            if !name.ends_with(PARTIAL) && under_way.insert(name.clone()) {
                hub.update(|state| state.begin_download(&name, &name));
            }
        }
    }
}

/// Whether the download is over, one way or the other.
fn ends(hub: &Arc<Hub>, folder: &Path, name: &str) -> bool {
    if folder.join(format!("{name}{PARTIAL}")).exists() {
        return false;
    }
    let file = folder.join(name);
    if file.exists() {
        hub.finish_download(name, file);
        // Or the next look would take it for a new one.
        hub.await_moves();
        let _ = fs::remove_file(folder.join(name));
    } else {
        hub.update(|state| state.fail_download(name));
    }
    true
}
