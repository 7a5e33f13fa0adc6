//! Tabs and their dialogs as windows.

use deskhand_backend::{Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{Point, Rect, Result};
use deskhand_tree::WindowId;

use super::{Running, Web};
use crate::state::{Answer, Dialog};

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
        running.shared.update(|state| state.tabs.sort_by_key(|other| other.id == tab));
        running.shared.announce();
        Ok(running.shared.reply(running.protocol.activate(&tab), None, progress).map(drop)?)
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        let running = self.running()?;
        let Some(tab) = running.tab_of(id) else { return running.answer_dialog(Answer::Dismiss) };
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
