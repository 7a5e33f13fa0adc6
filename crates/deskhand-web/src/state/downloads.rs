//! The browser downloads into its temporary folder. Each complete file is moved to a permanent folder.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use deskhand_backend::{Incident, Progress};
use deskhand_base::Result;
use deskhand_base::text::excerpt;
use deskhand_os::spawn;

use super::{Fault, SharedState, State};

const NAME_CHARS: usize = 200;

#[derive(Default)]
pub struct Downloads {
    /// The browser's temporary download folder.
    pub incoming: PathBuf,
    pub kept: PathBuf,
    under_way: Vec<Download>,
    last_began: Option<Instant>,
    movers: Vec<JoinHandle<()>>,
}

struct Download {
    /// The protocol's id, which two downloads may share.
    id: String,
    name: String,
    began: Instant,
    is_moving: bool,
}

impl Downloads {
    pub fn began_since(&self, time: Instant) -> bool {
        self.last_began.is_some_and(|began| began >= time)
    }

    fn unfinished_since(&self, time: Instant) -> impl Iterator<Item = &Download> {
        self.under_way.iter().filter(move |download| download.began >= time)
    }

    fn remove(&mut self, id: &str, is_moving: bool) -> Option<Download> {
        let at = self.under_way.iter().position(|it| it.id == id && it.is_moving == is_moving)?;
        Some(self.under_way.remove(at))
    }
}

impl State {
    pub fn begin_download(&mut self, id: &str, name: &str) {
        self.note(format!("a download began: {}", excerpt(name, NAME_CHARS)));
        let began = *self.downloads.last_began.insert(Instant::now());
        let (id, name) = (id.to_owned(), name.to_owned());
        self.downloads.under_way.push(Download { id, name, began, is_moving: false });
    }

    pub fn fail_download(&mut self, id: &str) {
        if let Some(download) = self.downloads.remove(id, false) {
            self.lose_download(&download.name, "it failed or was cancelled");
        }
    }

    fn lose_download(&mut self, name: &str, cause: &str) {
        let warning = format!("The download {} was not kept: {cause}.", excerpt(name, NAME_CHARS));
        self.incidents.push(Incident::Warning(warning));
    }
}

impl SharedState {
    /// Moves the file on a thread, because a copy to another file system would delay the browser's messages.
    pub fn finish_download(self: &Arc<Self>, id: &str, file: PathBuf) {
        let state = &mut *self.state();
        let Some(download) = state.downloads.under_way.iter_mut().find(|it| it.id == id && !it.is_moving)
        else {
            return;
        };
        download.is_moving = true;
        let name = download.name.clone();
        let (shared, own_id, own_name, folder) =
            (self.clone(), id.to_owned(), name.clone(), state.downloads.kept.clone());
        let mover = spawn("download", move || {
            let kept = keep(&file, &own_name, &folder);
            shared.update(|state| {
                state.downloads.remove(&own_id, true);
                match kept {
                    Ok(path) => state.incidents.push(Incident::Downloaded(path)),
                    Err(error) => state.lose_download(&own_name, &format!("{}: {error}", folder.display())),
                }
            });
        });
        state.downloads.movers.retain(|mover| !mover.is_finished());
        match mover {
            Ok(mover) => state.downloads.movers.push(mover),
            Err(error) => {
                state.downloads.remove(id, true);
                state.lose_download(&name, error.message.trim_end_matches('.'));
            }
        }
    }

    /// Waits for the downloads that began since `time`, and warns of each that the timeout leaves unfinished.
    pub fn await_downloads(&self, time: Instant, progress: &Progress) -> Result<()> {
        let all_ended =
            |state: &mut State| state.downloads.unfinished_since(time).next().is_none().then_some(());
        if let Err(Fault::Failed(error)) = self.wait(None, progress.remaining(), progress, all_ended) {
            return Err(error);
        }
        for download in self.state().downloads.unfinished_since(time) {
            progress.warn(format!(
                "The download {} has not finished, and is lost if the browser ends first. Give a longer timeout.",
                excerpt(&download.name, NAME_CHARS)
            ));
        }
        Ok(())
    }

    /// Returns once every complete download has left the browser's folder.
    pub fn await_moves(&self) {
        let movers = std::mem::take(&mut self.state().downloads.movers);
        movers.into_iter().for_each(|mover| drop(mover.join()));
    }
}

fn keep(file: &Path, name: &str, folder: &Path) -> io::Result<PathBuf> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let path = reserve(name, folder)?;
    let copy = |_| fs::copy(file, &path).and_then(|_| fs::remove_file(file));
    fs::rename(file, &path).or_else(copy).inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok(path)
}

/// Creates an empty file in `folder`. The page chose `name`, so it may be taken or attempt a path traversal.
fn reserve(name: &str, folder: &Path) -> io::Result<PathBuf> {
    /// A file name is limited to 255 bytes, and the number suffix needs some of them.
    const LONGEST: usize = 230;
    let name = name.replace(|c: char| "/\\:".contains(c) || deskhand_base::text::is_unsafe(c), "_");
    let name = Some(name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("download");
    let (stem, ending) =
        name.split_at(name.rfind('.').filter(|dot| name.len() - dot < 16).unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(LONGEST)];
    let (mut path, mut number) = (folder.join(format!("{stem}{ending}")), 1_u64);
    loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|_| path),
        }
        path = folder.join(format!("{stem} ({number}){ending}"));
    }
}
