//! Blacks out what shows a secret in a picture.

use deskhand_model::backend::{Image, Window};
use deskhand_model::{Node, Rect, Result, Role, States};

use crate::live::{Scope, Trust};
use crate::lock;
use crate::pipeline::{Driver, Job};

const BLACK: [u8; 4] = [0, 0, 0, 255];

/// What a picture is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Viewer {
    /// It is saved or sent.
    Anyone,
    /// OCR, which may look for a secret that the command spells out.
    Command,
}

impl Job<'_> {
    /// No live tree may be on loan.
    pub(super) fn blank_secrets(&self, image: &mut Image, viewer: Viewer) -> Result<()> {
        let mut windows = self.backend.windows().list()?;
        windows.retain(|window| !window.minimized && window.bounds.intersection(image.area).is_some());
        let mut pids: Vec<u32> = windows.iter().map(|window| window.pid).collect();
        pids.sort_unstable();
        pids.dedup();
        let current = self.session.borrow().current.as_ref().map(|current| current.process.pid);
        let given = self.engine.shared_secrets.among(&pids);
        for pid in pids.into_iter().filter(|pid| given.contains(pid) || current == Some(*pid)) {
            let own: Vec<&Window> = windows.iter().filter(|window| window.pid == pid).collect();
            let Some(process) = self.backend.processes().get(pid).filter(|it| self.config.allows(it)) else {
                continue;
            };
            let driver = Driver::new(self, self.engine.application(&process), own[0].clone(), Vec::new());
            driver.secret_areas(&own, viewer).into_iter().for_each(|area| image.fill(area, BLACK));
        }
        Ok(())
    }
}

impl Driver<'_> {
    fn secret_areas(&self, windows: &[&Window], viewer: Viewer) -> Vec<Rect> {
        let is_being_typed = self.engine.shared_secrets.given_to(self.application.process.pid).is_being_typed;
        self.pool_secrets();
        let secrets = self.session.borrow().all_secrets();
        if secrets.is_empty() {
            return Vec::new();
        }
        let titled = windows.iter().filter(|window| secrets.mask(&window.title) != window.title);
        let mut areas: Vec<Rect> = titled.map(|window| title_bar(window)).collect();
        let Ok(mut live) = self.borrow() else { return areas };
        // A frozen application still shows what it last did.
        let _ = self.refresh(&mut live, Scope::OnScreen, Trust::Changes);
        let tree = match viewer {
            Viewer::Anyone => self.fully_masked(live.tree()),
            Viewer::Command => std::borrow::Cow::Borrowed(live.tree()),
        };
        // To a model, a field whose text the application shows on request is still a password field.
        let blanks_passwords = self.is_for_model() && !lock(&self.application.secrets).is_empty();
        let shows_secret = |node: &Node| {
            let element = &node.element;
            let is_container = matches!(element.role, Role::Window | Role::Document | Role::Pane)
                && !node.children.is_empty()
                && element.value.is_none();
            match element.is(States::PASSWORD) {
                true => blanks_passwords && element.is_masked(),
                false if is_being_typed && element.is(States::FOCUSED | States::EDITABLE) => true,
                false => !is_container && element.is_masked(),
            }
        };
        areas.extend(tree.iter().filter(|(_, node)| shows_secret(node)).filter_map(|(_, node)| node.visible));
        areas
    }
}

fn title_bar(window: &Window) -> Rect {
    Rect { height: (window.client.y - window.bounds.y).max(0), ..window.bounds }
}
