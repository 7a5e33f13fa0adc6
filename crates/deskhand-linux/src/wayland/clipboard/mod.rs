//! The clipboard: through data control on sway and KWin, and through Mutter's D-Bus service on GNOME.

mod data_control;
mod mutter;
mod owner;

use std::fs::File;
use std::hash::BuildHasher;
use std::io::Read;
use std::os::fd::BorrowedFd;
use std::sync::Mutex;
use std::time::Instant;

use deskhand_backend::{Clipboard, Content, Format, Offer, Progress, Source, TemporaryText};
use deskhand_base::{Result, limits};
use deskhand_os::{Caller, lock};
use rustc_hash::FxBuildHasher;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(crate) use self::owner::JOB;
use super::connection::{Server, lost, socket_of};
use crate::clipboard::owner::Entry;
use crate::clipboard::{self, formats};

/// One connection's view of the clipboard.
trait Selection: Send {
    /// The names of the formats on offer.
    fn names(&mut self) -> Result<Vec<String>>;

    /// A pipe from the owner. `None` if the content has gone.
    fn open(&mut self, name: &str) -> Result<Option<File>>;

    /// Returns once programs are offered these formats.
    fn own(&mut self, names: Vec<String>) -> Result<()>;

    /// What has been asked of the owner so far. It does not wait.
    fn requests(&mut self) -> Result<Vec<Request>>;

    /// Whether the compositor fetches each new text for itself.
    fn keeps_copies(&self) -> bool {
        false
    }

    /// Readable when there may be more requests.
    fn socket(&self) -> BorrowedFd<'_>;
}

enum Request {
    /// This format, into this pipe.
    Send(String, File),
    /// Something else has been copied.
    Replaced,
}

fn connect(caller: &Caller) -> Result<Box<dyn Selection>> {
    let socket = socket_of(caller);
    match Server::at(&socket)? {
        Server::Gnome => Ok(Box::new(mutter::Session::open(caller)?)),
        _ => data_control::open(&socket),
    }
}

pub(crate) struct WaylandClipboard {
    caller: Caller,
    /// On KWin, where connecting is slow.
    kept: Mutex<Option<Box<dyn Selection>>>,
}

impl WaylandClipboard {
    pub fn new(caller: &Caller) -> Self {
        Self { caller: caller.clone(), kept: Mutex::default() }
    }

    /// `work` is also given the names of the formats on offer.
    fn with_selection<T>(
        &self,
        work: impl FnOnce(&mut dyn Selection, Vec<String>) -> Result<T>,
    ) -> Result<T> {
        let named = |mut selection: Box<dyn Selection>| selection.names().map(|names| (selection, names));
        // A compositor drops a client that has left too many events unread.
        let kept = lock(&self.kept).take().and_then(|selection| named(selection).ok());
        let (mut selection, names) = kept.map_or_else(|| connect(&self.caller).and_then(named), Ok)?;
        let done = work(&mut *selection, names);
        *lock(&self.kept) =
            Server::at(&socket_of(&self.caller)).is_ok_and(|it| it == Server::KWin).then_some(selection);
        done
    }
}

/// Wayland tells neither who copied nor when, so the formats are all that can be compared.
fn generation(names: &[String]) -> u64 {
    FxBuildHasher.hash_one(names)
}

impl Clipboard for WaylandClipboard {
    fn offer(&self, progress: &Progress) -> Result<Offer> {
        self.with_selection(|selection, names| {
            let source = match names.iter().any(|name| name == Source::FORMAT) {
                true => Source::from_bytes(&fetch(selection, Source::FORMAT, progress)?.unwrap_or_default()),
                false if names.is_empty() => Source::Nobody,
                false => Source::Unknown,
            };
            Ok(formats::offer(&Vec::from_iter(names.iter().map(String::as_str)), source, generation(&names)))
        })
    }

    fn read(&self, offer: &Offer, format: Format, progress: &Progress) -> Result<Option<Content>> {
        self.with_selection(|selection, names| {
            let best =
                formats::names_of(format).iter().find(|wanted| names.iter().any(|name| name == *wanted));
            let Some(name) = best.filter(|_| generation(&names) == offer.generation) else { return Ok(None) };
            let data = fetch(selection, name, progress)?;
            let is_same = selection.names()? == names;
            Ok(data.filter(|_| is_same).and_then(|data| formats::content_of(format, data, *name == "STRING")))
        })
    }

    fn write(&self, content: &Content, is_secret: bool, _: &Progress) -> Result<()> {
        JOB.start(&self.caller, &entries_of(content, is_secret), None).map(drop)
    }

    fn replace_temporarily(
        &self,
        offer: &Offer,
        text: &str,
        progress: &Progress,
    ) -> Result<Box<dyn TemporaryText>> {
        let saved = self.with_selection(|selection, names| {
            // An empty clipboard comes back as this alone. Were it truly empty, GNOME would offer its copy of the text.
            let mut saved = vec![(Source::FORMAT.into(), offer.source.to_bytes())];
            if generation(&names) == offer.generation {
                for name in names.iter().filter(|name| formats::is_saved(offer, name)) {
                    saved.extend(
                        fetch(selection, name, progress)?.map(|data| (name.clone().into_bytes(), data)),
                    );
                }
            }
            if generation(&selection.names()?) != offer.generation {
                return Err(clipboard::changed_meanwhile());
            }
            Ok(saved)
        })?;
        Ok(Box::new(JOB.start(
            &self.caller,
            &entries_of(&Content::Text(text.to_owned()), true),
            Some(&saved),
        )?))
    }
}

fn entries_of(content: &Content, is_secret: bool) -> Vec<Entry> {
    formats::named(content, is_secret).into_iter().map(|(name, data)| (name.into(), data)).collect()
}

fn fetch(selection: &mut dyn Selection, name: &str, progress: &Progress) -> Result<Option<Vec<u8>>> {
    let Some(mut pipe) = selection.open(name)? else { return Ok(None) };
    let (mut data, mut part, mut last_heard) = (Vec::new(), vec![0; 64 * 1024], Instant::now());
    let interval = Timespec::try_from(Progress::CHECK_INTERVAL).ok();
    while data.len() <= limits::CLIPBOARD_BYTES {
        progress.check()?;
        if poll(&mut [PollFd::new(&pipe, PollFlags::IN)], interval.as_ref()).unwrap_or(0) > 0 {
            match pipe.read(&mut part).map_err(lost)? {
                0 => return Ok(Some(data)),
                count => data.extend_from_slice(&part[..count]),
            }
            last_heard = Instant::now();
        } else if last_heard.elapsed() > progress.reply_timeout() {
            return Err(clipboard::owner_is_silent());
        }
    }
    Err(clipboard::too_large())
}
