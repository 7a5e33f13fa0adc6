//! Chromium and Electron build a page's tree only once they believe that assistive technology runs.

use std::time::{Duration, Instant};

use deskhand_base::Result;
use windows::Win32::UI::Accessibility::{TreeScope_Subtree, UIA_DocumentControlTypeId};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::client::Client;
use super::element::UiElement;
use super::worker::Call;
use crate::logic::properties;
use crate::win32::window::Handle;

/// The child window that shows a page.
const PAGE_CLASS: &str = "Chrome_RenderWidgetHostHWND";
/// Chromium raises an alert on the object of this id, and treats a client that asks for it as a screen reader.
const SCREEN_READER_PROBE: isize = 1;
const MESSAGE_LIMIT: Duration = Duration::from_millis(500);
const WAKING_TIME: Duration = Duration::from_secs(2);

pub fn wake(client: &Client, window: Handle, root: &UiElement, call: &Call) -> Result<()> {
    let pages: Vec<_> =
        window.descendants().into_iter().filter(|child| child.class() == PAGE_CLASS).collect();
    if pages.is_empty() {
        return Ok(());
    }
    let probe_and_wait = || -> Result<bool> {
        for page in &pages {
            page.ask(WM_GETOBJECT, SCREEN_READER_PROBE, MESSAGE_LIMIT);
        }
        let (give_up, mut pause) = (Instant::now() + WAKING_TIME, Duration::from_millis(25));
        // The reads in this check are the second signal that Chromium waits for.
        while !has_page(client, root) {
            if Instant::now() >= give_up {
                return Ok(false);
            }
            call.progress.pause(pause)?;
            call.check()?;
            pause = (pause * 2).min(Duration::from_millis(200));
        }
        Ok(true)
    };
    if probe_and_wait()? {
        return Ok(());
    }
    call.progress.log("the page's tree is asleep: raised the screen-reader flag for a moment");
    let flag = ScreenReaderFlag::raise();
    tracing::debug!(raised = flag.is_some(), "the page has no tree: trying the screen-reader flag");
    if !probe_and_wait()? {
        call.progress.warn("the page shows no tree; start the program with --force-renderer-accessibility");
    }
    Ok(())
}

/// Before Chromium builds the tree, a page's document has neither children nor an address.
pub fn has_page(client: &Client, root: &UiElement) -> bool {
    let look = || -> Result<bool> {
        let is_document = client.condition(properties::CONTROL_TYPE, UIA_DocumentControlTypeId.0)?;
        let Some(document) = root.find_first(TreeScope_Subtree, &is_document, &client.identity)? else {
            return Ok(false);
        };
        let has_address =
            document.current(properties::VALUE)?.text().is_some_and(|address| !address.is_empty());
        Ok(has_address || client.next_child(&document, None, &client.identity)?.is_some())
    };
    look().unwrap_or(false)
}

/// The system's screen-reader flag. A last resort, because other programs react to it: PowerShell turns its line editor
/// off. The flag is never saved to the profile, and is cleared again unless it was already set.
struct ScreenReaderFlag;

impl ScreenReaderFlag {
    fn raise() -> Option<Self> {
        let mut is_up = BOOL(0);
        // SAFETY: this action writes one `BOOL`.
        unsafe {
            SystemParametersInfoW(SPI_GETSCREENREADER, 0, Some((&raw mut is_up).cast()), Default::default())
        }
        .ok()?;
        (!is_up.as_bool() && Self::set(true)).then(|| Self)
    }

    fn set(up: bool) -> bool {
        // SAFETY: this action takes no pointer.
        unsafe { SystemParametersInfoW(SPI_SETSCREENREADER, up.into(), None, SPIF_SENDCHANGE) }.is_ok()
    }
}

impl Drop for ScreenReaderFlag {
    fn drop(&mut self) {
        Self::set(false);
    }
}
