//! Blacks out the parts of a screenshot that show a secret.

use deskhand_backend::{Image, Window};
use deskhand_base::{Rect, Result, Role};
use deskhand_os::lock;
use deskhand_tree::{Node, States};

use super::{Driver, Job, fully_masked, pool_secrets, unique_pids};
use crate::live::{Scope, Trust};

const BLACK: [u8; 4] = [0, 0, 0, 255];

/// What a picture is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Viewer {
    /// The picture is saved or sent.
    Anyone,
    /// OCR, which may look for a secret that the command spells out.
    Command,
}

/// The caller must not hold a `TreeGuard`.
pub fn blank_secrets(job: &Job<'_>, image: &mut Image, viewer: Viewer) -> Result<()> {
    let mut windows = job.backend.windows().list()?;
    windows.retain(|window| !window.minimized && window.bounds.intersection(image.area).is_some());
    let pids: Vec<u32> = unique_pids(&windows);
    let current = job.session.borrow().current.as_ref().map(|current| current.process.pid);
    let given = job.engine.shared_secrets.among(&pids);
    for pid in pids.into_iter().filter(|pid| given.contains(pid) || current == Some(*pid)) {
        let own: Vec<&Window> = windows.iter().filter(|window| window.pid == pid).collect();
        let Some(process) = job.backend.processes().get(pid).filter(|it| job.config.allows(it)) else {
            continue;
        };
        let driver = Driver::new(job, &process, own[0].clone(), Vec::new());
        let shows_more = job.backend.pages().is_some() && !own[0].bounds.encloses(image.area);
        let scope = if shows_more { Scope::All } else { Scope::OnScreen };
        secret_areas(&driver, &own, viewer, scope).into_iter().for_each(|area| image.fill(area, BLACK));
    }
    Ok(())
}

fn secret_areas(driver: &Driver<'_>, windows: &[&Window], viewer: Viewer, scope: Scope) -> Vec<Rect> {
    let is_being_typed =
        driver.job.engine.shared_secrets.given_to(driver.application.process.pid).is_being_typed;
    pool_secrets(driver);
    let secrets = driver.job.session.borrow().all_secrets();
    if secrets.is_empty() {
        return Vec::new();
    }
    let titled = windows.iter().filter(|window| secrets.mask(&window.title) != window.title);
    let mut areas: Vec<Rect> = titled.map(|window| title_bar(window)).collect();
    let Ok(mut live) = driver.lock() else { return areas };
    // A frozen application still shows its last tree, so a failed refresh is ignored.
    let _ = driver.refresh(&mut live, scope, Trust::Changes);
    let tree = match viewer {
        Viewer::Anyone => fully_masked(driver, live.tree()),
        Viewer::Command => std::borrow::Cow::Borrowed(live.tree()),
    };
    // A model must not see a password that the application has revealed on request.
    let blanks_passwords = driver.job.is_for_model() && !lock(&driver.application.secrets).is_empty();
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
    let place = |node: &Node| if scope == Scope::All { node.element.bounds } else { node.visible };
    areas.extend(tree.iter().filter(|(_, node)| shows_secret(node)).filter_map(|(_, node)| place(node)));
    areas
}

fn title_bar(window: &Window) -> Rect {
    Rect { height: (window.client.y - window.bounds.y).max(0), ..window.bounds }
}
