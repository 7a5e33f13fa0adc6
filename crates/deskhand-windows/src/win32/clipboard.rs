//! The clipboard. Windows stores its content, so that outlasts this process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use deskhand_backend::{
    Cancel, Clipboard, Content, Format, Offer, Processes, Progress, Source, TemporaryText,
};
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::DataExchange::{GetClipboardOwner, GetClipboardSequenceNumber, SetClipboardData};
use windows::Win32::System::Ole::{CF_DIB, CF_HDROP, CF_UNICODETEXT};
use windows::Win32::UI::WindowsAndMessaging::*;

use super::clipboard_access::{OpenedClipboard, OwnerWindow, format_named, put};
use super::message_thread::MessageThread;
use super::processes::ProcessList;
use super::window::Handle;
use crate::logic::clipboard_formats as formats;

const TEXT: u32 = CF_UNICODETEXT.0 as u32;
const BITMAP: u32 = CF_DIB.0 as u32;
const FILES: u32 = CF_HDROP.0 as u32;
const HTML: &str = "HTML Format";
const PNG: &str = "PNG";
/// Password managers add one of these formats. The last holds 0.
const SECRET_MARKS: [&str; 3] = [
    "ExcludeClipboardContentFromMonitorProcessing",
    "Clipboard Viewer Ignore",
    "CanIncludeInClipboardHistory",
];
/// These point into the program that copied.
const OLE_FORMATS: [&str; 2] = ["DataObject", "Ole Private Data"];
const RESTORE_TIME: Duration = Duration::from_secs(5);

/// The text of the paste that is under way. The input lock allows only one.
static TEMPORARY_TEXT: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static WAS_FETCHED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct SystemClipboard(ProcessList);

impl Clipboard for SystemClipboard {
    fn offer(&self, progress: &Progress) -> Result<Offer> {
        let clipboard = OpenedClipboard::open(None, progress)?;
        let all = clipboard.formats();
        let has = |name: &str| all.contains(&format_named(name));
        let source = match has(Source::FORMAT).then(|| clipboard.get(format_named(Source::FORMAT))) {
            _ if all.is_empty() => Source::Nobody,
            Some(noted) => Source::from_bytes(&noted.unwrap_or_default()),
            None => owner()
                .and_then(|owner| self.0.get(owner.creator().1))
                .map_or(Source::Unknown, Source::Program),
        };
        let offered = [
            (Format::Text, all.contains(&TEXT)),
            (Format::Html, has(HTML)),
            (Format::Picture, has(PNG) || all.contains(&BITMAP)),
            (Format::Files, all.contains(&FILES)),
        ];
        let [excluded, ignored, in_history] = SECRET_MARKS;
        let avoids_history =
            || clipboard.get(format_named(in_history)).is_some_and(|flag| flag.starts_with(&[0; 4]));
        Ok(Offer {
            formats: offered
                .into_iter()
                .filter_map(|(format, is_there)| is_there.then_some(format))
                .collect(),
            source,
            is_secret: has(excluded) || has(ignored) || (has(in_history) && avoids_history()),
            generation: generation(),
        })
    }

    fn read(&self, offer: &Offer, format: Format, progress: &Progress) -> Result<Option<Content>> {
        let clipboard = OpenedClipboard::open(None, progress)?;
        let read = || match format {
            Format::Text => Some(Content::Text(formats::to_text(&clipboard.get(TEXT)?))),
            Format::Html => Some(Content::Html {
                html: formats::to_html(&clipboard.get(format_named(HTML))?)?,
                plain: String::new(),
            }),
            Format::Files => formats::to_files(&clipboard.get(FILES)?).map(Content::Files),
            Format::Picture => Some(match clipboard.get(format_named(PNG)) {
                Some(png) => Content::Picture { png: Some(without_padding(png)), pixels: None },
                None => {
                    Content::Picture { png: None, pixels: Some(formats::to_image(&clipboard.get(BITMAP)?)?) }
                }
            }),
        };
        Ok((generation() == offer.generation).then(read).flatten())
    }

    fn write(&self, content: &Content, is_secret: bool, progress: &Progress) -> Result<()> {
        let mut items = match content {
            Content::Text(text) => vec![(TEXT, formats::from_text(text))],
            Content::Html { html, plain } => {
                vec![(format_named(HTML), formats::from_html(html)), (TEXT, formats::from_text(plain))]
            }
            Content::Files(files) => vec![(FILES, formats::from_files(files))],
            Content::Picture { png, pixels } => {
                let png = png.clone().map(|png| (format_named(PNG), png));
                png.into_iter()
                    .chain(pixels.as_ref().map(|pixels| (BITMAP, formats::from_image(pixels))))
                    .collect()
            }
        };
        items.extend(marks(is_secret));
        let window = OwnerWindow::new()?;
        OpenedClipboard::open(Some(&window), progress)?.replace(&items)
    }

    fn replace_temporarily(
        &self,
        offer: &Offer,
        text: &str,
        progress: &Progress,
    ) -> Result<Box<dyn TemporaryText>> {
        *lock(&TEMPORARY_TEXT) = formats::from_text(text);
        WAS_FETCHED.store(false, Ordering::Relaxed);
        let (offer, progress, (sender, outcome)) = (offer.clone(), progress.clone(), mpsc::channel());
        let thread = MessageThread::start("deskhand-clipboard", move || {
            let window = OwnerWindow::new()?;
            // SAFETY: the window is this thread's, and `render` is a window procedure.
            unsafe { SetWindowLongPtrW(window.0, GWLP_WNDPROC, render as *const () as isize) };
            let clipboard = OpenedClipboard::open(Some(&window), &progress)?;
            if generation() != offer.generation {
                let error = ErrorType::InputUnavailable
                    .because("Something else was copied just now, so nothing was pasted.");
                return Err(error.with_hint("Try again."));
            }
            let saved = save(&clipboard, &offer.source);
            clipboard.replace(&marks(true))?;
            // SAFETY: with no handle, Windows asks `render` for the text. That reads as a failure.
            let _ = unsafe { SetClipboardData(TEXT, None) };
            let _ = sender.send((saved, Handle::new(window.0)));
            Ok(move |_: &MSG| _ = &window)
        })?;
        let (saved, window) = outcome.recv().unwrap_or_default();
        Ok(Box::new(Temporary { saved, window, _thread: thread }))
    }
}

struct Temporary {
    saved: Vec<(u32, Vec<u8>)>,
    window: Option<Handle>,
    _thread: MessageThread,
}

impl TemporaryText for Temporary {
    fn was_fetched(&self) -> bool {
        WAS_FETCHED.load(Ordering::Relaxed)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // The command's own progress has ended if it was stopped.
        let restore = || {
            let window = OwnerWindow::new()?;
            let clipboard =
                OpenedClipboard::open(Some(&window), &Progress::new(RESTORE_TIME, Cancel::default()))?;
            if owner() == self.window { clipboard.replace(&self.saved) } else { Ok(()) }
        };
        let _ = restore().inspect_err(|error| tracing::warn!(%error, "the clipboard was not put back"));
        lock(&TEMPORARY_TEXT).clear();
    }
}

extern "system" fn render(window: HWND, message: u32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    if message == WM_RENDERFORMAT {
        WAS_FETCHED.store(put(TEXT, &lock(&TEMPORARY_TEXT)).is_ok(), Ordering::Relaxed);
        return LRESULT(0);
    }
    // SAFETY: passes on the message's own parameters.
    unsafe { DefWindowProcW(window, message, wparam, lparam) }
}

fn save(clipboard: &OpenedClipboard, source: &Source) -> Vec<(u32, Vec<u8>)> {
    // Windows makes a bitmap, a palette and an old metafile again from the formats that are kept.
    let is_handle = |format: u32| matches!(format, 2 | 3 | 9 | 0x80..=0x8E | 0x200..=0x3FF);
    let left_out = [OLE_FORMATS[0], OLE_FORMATS[1], Source::FORMAT].map(format_named);
    let kept =
        clipboard.formats().into_iter().filter(|format| !is_handle(*format) && !left_out.contains(format));
    let mut saved: Vec<_> = kept.filter_map(|format| Some((format, clipboard.get(format)?))).collect();
    saved.extend((!saved.is_empty()).then(|| (format_named(Source::FORMAT), noted(source))));
    saved
}

fn marks(is_secret: bool) -> Vec<(u32, Vec<u8>)> {
    let secret = SECRET_MARKS.into_iter().filter(|_| is_secret).map(|name| (format_named(name), vec![0; 4]));
    secret.chain([(format_named(Source::FORMAT), noted(&Source::Deskhand))]).collect()
}

/// A zero ends it, because a block of memory may be larger than what was put in it.
fn noted(source: &Source) -> Vec<u8> {
    [source.to_bytes(), vec![0]].concat()
}

fn without_padding(mut png: Vec<u8>) -> Vec<u8> {
    const END: &[u8] = b"IEND\xAE\x42\x60\x82";
    png.truncate(
        png.windows(END.len()).rposition(|bytes| bytes == END).map_or(png.len(), |at| at + END.len()),
    );
    png
}

fn owner() -> Option<Handle> {
    // SAFETY: takes no pointer.
    Handle::new(unsafe { GetClipboardOwner() }.ok()?)
}

fn generation() -> u64 {
    // SAFETY: takes no pointer.
    unsafe { GetClipboardSequenceNumber() }.into()
}
