//! Tabs and their dialogs as windows.

use deskhand_backend::{Monitor, Progress, Window, WindowKind, Windows};
use deskhand_base::{Point, Rect, Result};
use deskhand_tree::WindowId;

use crate::backend::Web;
use crate::dialog::{Answer, Dialog};
use crate::running::Running;

impl Running {
    pub fn viewport(&self) -> Rect {
        self.hub.state().tabs.last().map(|tab| tab.viewport).unwrap_or_default()
    }

    /// The front tab's dialog and then the tabs, from the front. All but the front one count as minimised.
    pub fn windows(&self) -> Vec<Window> {
        let state = self.hub.state();
        let first = state.tabs.iter().map(|tab| WindowId(tab.number)).min();
        let mut windows = Vec::new();
        for (place, tab) in state.tabs.iter().rev().enumerate().filter(|_| state.ended.is_none()) {
            let id = WindowId(tab.number);
            let window = Window {
                id,
                title: tab.title.clone(),
                pid: self.process.pid,
                app: self.process.name.clone(),
                // Every later tab was opened from the first, at some remove.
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
        self.hub.state().tabs.iter().find(|tab| tab.number == window.0).map(|tab| tab.id.clone())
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
        running.hub.update(|state| state.tabs.sort_by_key(|other| other.id == tab));
        running.hub.announce();
        Ok(running.hub.reply(running.protocol.activate(&tab), None, progress).map(drop)?)
    }

    fn close(&self, id: WindowId, progress: &Progress) -> Result<()> {
        let running = self.running()?;
        let Some(tab) = running.tab_of(id) else { return running.answer_dialog(Answer::Dismiss) };
        if running.hub.state().tabs.len() == 1 {
            self.end();
            return Ok(());
        }
        running.hub.reply(running.protocol.close(&tab), None, progress)?;
        running.hub.update(|state| state.close_tab(&tab));
        running.hub.discard(running.protocol.activate(&running.front()?));
        Ok(())
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(Vec::from_iter(
            self.running().map(|running| Monitor { bounds: running.viewport(), primary: true }),
        ))
    }
}
