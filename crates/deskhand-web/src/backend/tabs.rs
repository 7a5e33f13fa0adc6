//! Tabs and their dialogs as windows.

use std::time::Duration;

use deskhand_backend::{Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_tree::WindowId;

use super::{Refresh, Running, Web};
use crate::state::{Answer, Dialog, Fault};

/// How long a window may take to get its new size.
const RESIZE_TIME: Duration = Duration::from_secs(3);

impl Running {
    pub fn viewport(&self) -> Rect {
        self.shared.state().tabs.last().map(|tab| tab.viewport).unwrap_or_default()
    }

    /// Lists the front tab's dialog, then the tabs from front to back. Background tabs count as minimised.
    pub fn windows(&self) -> Vec<Window> {
        let state = self.shared.state();
        let first = state.tabs.iter().map(|tab| WindowId(tab.number)).min();
        let mut windows = Vec::new();
        for (place, tab) in state.tabs.iter().rev().enumerate().filter(|_| state.ended.is_none()) {
            let id = WindowId(tab.number);
            let window = Window {
                id,
                title: tab.title.clone(),
                pid: self.process.pid,
                app: self.process.name.clone(),
                // Every later tab was opened from the first, directly or indirectly.
                owner: first.filter(|first| *first != id),
                bounds: tab.viewport,
                client: tab.viewport,
                minimized: place > 0,
                ..Window::default()
            };
            windows.extend(tab.dialog.as_ref().filter(|_| place == 0).map(|dialog| Window {
                id: WindowId(dialog.number),
                title: dialog.title.to_owned(),
                kind: WindowKind::Dialog,
                owner: Some(id),
                bounds: Dialog::BOUNDS,
                client: Dialog::BOUNDS,
                modal: true,
                ..window.clone()
            }));
            windows.push(window);
        }
        windows
    }

    /// Opens a tab for a navigation if `is_asked_for`, or if the navigation would replace a page of the user's.
    pub fn choose_tab(&self, is_asked_for: bool, progress: &Progress) -> Result<()> {
        let is_taken = self.shared.state().tabs.last().is_none_or(|tab| tab.is_users);
        if !is_asked_for && !is_taken {
            return Ok(());
        }
        let tab = self.protocol.open_tab(progress).map_err(|fault| match fault {
            Fault::Gone(_) => ErrorType::PatternNotSupported
                .because(
                    "This program opens no tabs, and deskhand does not replace a page that it did not open.",
                )
                .with_hint("Use the page's own links, or `eval \"location = 'ADDRESS'\"`."),
            other => other.into(),
        })?;
        self.shared.update(|state| {
            state.open_tab(&tab);
            state.change_tab(&tab, |tab| tab.is_users = false);
            state.bring_to_front(&tab);
        });
        self.shared.announce();
        Ok(())
    }

    pub fn fit_viewport(&self, size: (u16, u16), progress: &Progress) -> Result<()> {
        let tab = self.front()?;
        let has_it = self.shared.state().tab(&tab).is_none_or(|tab| tab.size == Some(size));
        if has_it || self.shared.check_ready(&tab).is_err() {
            return Ok(());
        }
        let (wanted, resizing) =
            (Rect::new(0, 0, size.0.into(), size.1.into()), progress.with_timeout(RESIZE_TIME));
        self.protocol.resize(&tab, size, &resizing)?;
        self.shared.update(|state| state.change_tab(&tab, |tab| tab.size = Some(size)));
        while self.refresh(Refresh::AfterFrame, &resizing).is_ok() && self.viewport() != wanted {
            if resizing.is_overdue() {
                let Rect { width, height, .. } = self.viewport();
                progress.warn(format!(
                    "The browser gives the page {width}x{height} pixels, and not {}x{}.",
                    size.0, size.1
                ));
                break;
            }
        }
        Ok(())
    }

    fn tab_of(&self, window: WindowId) -> Option<String> {
        self.shared.state().tabs.iter().find(|tab| tab.number == window.0).map(|tab| tab.id.clone())
    }
}

impl Windows for Web {
    fn list(&self) -> Result<Vec<Window>> {
        Ok(self.running().map(|running| running.windows()).unwrap_or_default())
    }

    fn at(&self, point: Point) -> Result<Option<Window>> {
        Ok(self.list()?.into_iter().find(|window| !window.minimized && window.bounds.contains(point)))
    }

    fn focused(&self) -> Result<Option<Window>> {
        Ok(self.list()?.into_iter().next())
    }

    fn activate(&self, id: WindowId, progress: &Progress) -> Result<()> {
        let running = self.running()?;
        let Some(tab) = running.tab_of(id).filter(|tab| running.front().as_ref() != Ok(tab)) else {
            return Ok(());
        };
        running.shared.update(|state| state.bring_to_front(&tab));
        running.shared.announce();
        Ok(running.shared.reply(running.protocol.activate(&tab), None, progress).map(drop)?)
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        let running = self.running()?;
        let Some(tab) = running.tab_of(id) else { return running.answer_dialog(Answer::Dismiss) };
        if running.shared.state().tab(&tab).is_some_and(|tab| tab.is_users) {
            return Err(ErrorType::NotAllowed
                .because("deskhand did not open this tab, and so does not close it.")
                .with_hint("Close it in the browser. `deskhand daemon stop` disconnects."));
        }
        if running.shared.state().tabs.len() == 1 {
            self.end();
            return Ok(());
        }
        running.shared.reply(running.protocol.close(&tab), None, progress)?;
        running.shared.update(|state| state.close_tab(&tab));
        running.shared.discard(running.protocol.activate(&running.front()?));
        Ok(())
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(Vec::from_iter(self.running().map(|running| Monitor {
            bounds: running.viewport(),
            work_area: running.viewport(),
            primary: true,
        })))
    }
}
