//! Waits for a page to load or become idle, and for an element to stop moving.

use std::time::{Duration, Instant};

use deskhand_backend::Progress;
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;
use serde_json::Value;

use super::{Refresh, Running};
use crate::protocol::Frame;
use crate::script::About;
use crate::state::{Fault, Reply, is_timeout, still_loading};

/// Limits the wait for an idle page, because an animation or a streaming request may never end.
const SETTLE_LIMIT: Duration = Duration::from_millis(280);
/// An element that a timer moves stands still for several frames between steps.
const BETWEEN_STEPS: Duration = Duration::from_millis(130);
/// Some pages are always starting an animation.
const LONGEST_START: Duration = Duration::from_secs(1);
/// For a browser that has no load event.
pub(super) const LOAD_POLL: Duration = Duration::from_millis(15);

impl Running {
    pub fn navigate(&self, url: &str, progress: &Progress) -> Result<()> {
        let tab = self.front()?;
        self.shared.check_ready(&tab)?;
        let began = Instant::now();
        self.shared.update(|state| state.change_tab(&tab, |tab| tab.acted = Some(began)));
        let arrived = match self.protocol.go(&tab, url, progress) {
            // The address led to a download, and the tab keeps its page.
            Err(Fault::Gone(_)) if self.shared.state().downloads.began_since(began) => Ok(()),
            arrived => arrived,
        };
        let loaded = arrived.and_then(|()| self.await_load(&tab, began, progress));
        self.shared.invalidate();
        let url = excerpt(url, 200);
        match loaded {
            Ok(()) | Err(Fault::Dialog) => {
                drop(self.refresh(Refresh::IfChanged, progress)?);
                self.shared.await_downloads(began, progress)
            }
            Err(Fault::Gone(cause)) => Err(ErrorType::NavigationFailed
                .because(format!("{url} could not be loaded: {}.", excerpt(&cause, 200)))
                .with_hint("Check the address, and that its server is up.")),
            Err(Fault::Failed(error)) if is_timeout(&error) => {
                self.protocol.stop_loading(&tab);
                let mut error = still_loading();
                error.message = format!("{url} has not finished loading in time.");
                Err(error)
            }
            Err(fault) => Err(fault.into()),
        }
    }

    /// `since` is the start of the action that may have caused the navigation.
    pub(super) fn await_load(&self, tab: &str, since: Instant, progress: &Progress) -> Reply<()> {
        loop {
            self.shared.wait(Some(tab), progress.remaining(), progress, |state| {
                state.tab(tab).filter(|tab| tab.loading.is_none()).map(drop)
            })?;
            match self.call::<About>(&Frame::of_tab(tab), "about", &Value::Null, progress) {
                Ok(about) if about.is_loaded && self.loading_since(tab).is_none() => return Ok(()),
                Ok(about) if self.was_only_a_download(&about, since) => {
                    self.call::<()>(&Frame::of_tab(tab), "stay", &Value::Null, progress)?;
                }
                Ok(_) | Err(Fault::Gone(_)) if progress.is_overdue() => return Err(still_loading().into()),
                Err(Fault::Gone(_)) if self.shared.state().tab(tab).is_none() => return Ok(()),
                Ok(_) | Err(Fault::Gone(_)) => progress.pause(LOAD_POLL)?,
                Err(fault) => return Err(fault),
            }
        }
    }

    /// The page itself cannot detect that its navigation became a download.
    fn was_only_a_download(&self, about: &About, since: Instant) -> bool {
        about.leaving_for.is_some() && self.shared.state().downloads.began_since(since)
    }

    fn loading_since(&self, tab: &str) -> Option<Instant> {
        self.shared.state().tab(tab)?.loading
    }

    pub fn settle(&self, progress: &Progress) -> Result<()> {
        let acted = lock(&self.sent).since.take().unwrap_or_else(Instant::now);
        self.await_idle(acted, progress)?;
        self.shared.await_downloads(acted, progress)
    }

    /// Waits until a frame passes with no change, and no request that the action began is pending.
    fn await_idle(&self, acted: Instant, progress: &Progress) -> Result<()> {
        let mut seen = self.refresh(Refresh::IfChanged, progress)?.changes;
        let mut give_up = Instant::now() + SETTLE_LIMIT;
        loop {
            let mirror = self.refresh(Refresh::AfterFrame, progress)?;
            let has_changed = std::mem::replace(&mut seen, mirror.changes) != mirror.changes;
            let own = mirror.documents.first();
            let is_leaving = own
                .and_then(|own| own.about.leaving_for)
                .is_some_and(|ms| u128::from(ms) <= acted.elapsed().as_millis());
            let arrived = own.filter(|own| own.arrived >= acted);
            let is_arriving = is_leaving || arrived.is_some_and(|own| !own.about.is_loaded);
            if arrived.is_some_and(|own| own.about.is_error) {
                progress.warn("The page that this led to could not be loaded.");
            }
            let is_blank = own.is_some_and(|own| own.about.url == "about:blank");
            drop(mirror);
            let state = self.shared.state();
            let Some(tab) = state.tabs.last().filter(|tab| tab.dialog.is_none()) else { return Ok(()) };
            let is_fetching = tab.requests.values().any(|began| *began >= acted);
            let is_busy = has_changed || is_fetching || (is_blank && tab.opened >= Some(acted));
            let (id, is_loading) = (tab.id.clone(), tab.loading.is_some_and(|began| began >= acted));
            drop(state);
            if is_loading || is_arriving {
                match self.await_load(&id, acted, progress) {
                    Err(Fault::Failed(error)) if is_timeout(&error) => {
                        progress.warn("The page that this led to is still loading.");
                        return Ok(());
                    }
                    Err(Fault::Failed(error)) => return Err(error),
                    Ok(()) if !is_leaving => progress.log("the page has loaded"),
                    _ => {}
                }
                if progress.is_overdue() {
                    return Ok(());
                }
                give_up = Instant::now() + SETTLE_LIMIT;
            } else if !is_busy || Instant::now() >= give_up {
                return Ok(());
            }
        }
    }

    /// Returns the reason why the last reading may be incomplete, if any.
    pub fn loading_reason(&self) -> Option<String> {
        let is_loading = self.front().ok().and_then(|tab| self.loading_since(&tab)).is_some();
        let mirror = lock(&self.mirror);
        let reason = match mirror.documents.first().map(|own| &own.about) {
            _ if self.dialog().is_some() => "the page cannot be read while its dialog is open",
            Some(about) if about.is_error => "the page could not be loaded",
            Some(about) if about.url == "about:blank" => "the tab shows no page",
            Some(about) if about.leaving_for.is_none() && !is_loading => return mirror.gap.clone(),
            _ => "the page is still loading",
        };
        Some(reason.to_owned())
    }

    /// Frames that were already awaited since the element reached its position count, so a still element costs no wait.
    pub fn is_still(&self, id: NodeId, progress: &Progress) -> Result<bool> {
        let (mut mirror, began) = (lock(&self.mirror), Instant::now());
        let Some(edges) = mirror.entries.get(&id).map(|entry| entry.edges) else { return Ok(true) };
        loop {
            let Some(entry) = mirror.entries.get(&id).filter(|entry| entry.edges == edges) else {
                return Ok(false);
            };
            let (placed_at, placed_in_frame) = entry.placed;
            let was_under_way =
                entry.moved_before.is_some_and(|before| placed_at - before < 4 * BETWEEN_STEPS);
            let is_between_steps = was_under_way && placed_at.elapsed() < BETWEEN_STEPS;
            // On a busy machine an animation stays at its first position for several frames.
            let may_start = mirror.is_starting && began.elapsed() < LONGEST_START;
            if mirror.frames > placed_in_frame && !is_between_steps && !may_start {
                return Ok(true);
            }
            progress.check()?;
            mirror.catch_up(self, Refresh::AfterFrame, progress)?;
        }
    }
}
