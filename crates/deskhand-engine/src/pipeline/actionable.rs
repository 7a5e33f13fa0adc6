//! The actionability checks that need no input: exists, visible, enabled, editable and stable.

use std::time::{Duration, Instant};

use deskhand_backend::{Capabilities, Operation, Watch};
use deskhand_base::{Error, ErrorType, Rect, Role};
use deskhand_protocol::Offset;
use deskhand_tree::{Element, NodeId, Presence, States, Tree, WindowId};

use super::idle::stays_idle;
use super::{
    Abort, Attempt, Driver, Finder, Retry, describe, own_row, report_element, scroll_into_view, show_middle,
};
use crate::live::{Scope, Trust};

/// An element is stable if its area has not been painted for this long.
const UNPAINTED: Duration = Duration::from_millis(70);
/// If its area is being painted, or painting cannot be seen, its bounds must stay the same for this long.
const UNMOVED: Duration = Duration::from_millis(130);
const FRAME: Duration = Duration::from_millis(17);
const WAIT_OR_BACKGROUND: &str = "Give a longer timeout, or use `--background`.";

/// What an action requires of its element. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Actionability {
    Exists,
    /// Not hidden, and not behind a modal dialog.
    Reachable,
    Enabled,
}

/// An element as the application last described it.
#[derive(Clone, Debug)]
pub(crate) struct Resolved {
    pub id: NodeId,
    pub element: Element,
    pub presence: Presence,
    pub visible: Option<Rect>,
    pub root: NodeId,
    pub window: Option<WindowId>,
    pub described: String,
    /// The place in it that the pointer must go to, if the command names one.
    pub offset: Option<Offset>,
}

impl Resolved {
    pub fn of(tree: &Tree, id: NodeId) -> Option<Self> {
        let node = tree.get(id)?;
        let root = tree.root_of(id);
        Some(Self {
            id,
            element: node.element.clone(),
            presence: node.presence,
            visible: node.visible,
            root,
            window: tree.element(root)?.window,
            described: describe(&node.element),
            offset: None,
        })
    }

    pub fn not_yet(&self, kind: ErrorType, state: &str, hint: &str) -> Abort {
        Abort::NotYet(kind.because(format!("{} {state}.", self.described)).with_hint(hint))
    }

    pub fn covered(&self, state: &str, hint: &str) -> Abort {
        self.not_yet(ErrorType::ElementCovered, state, hint)
    }

    pub fn check_not_hidden(&self) -> Attempt<()> {
        let hint = "Open the menu, tab or section that holds it.";
        match self.presence {
            Presence::Hidden => Err(self.not_yet(ErrorType::ElementNotFound, "is hidden", hint)),
            _ => Ok(()),
        }
    }

    pub fn disabled(&self) -> Abort {
        let hint = "Do what enables it first, or give a longer timeout.";
        self.not_yet(ErrorType::ElementDisabled, "is disabled", hint)
    }

    pub fn cannot(&self, state: &str, hint: &str) -> Abort {
        ErrorType::PatternNotSupported.because(format!("{} {state}.", self.described)).with_hint(hint).into()
    }
}

/// Waits for the element, and reports it as the result's `element`.
pub fn find_element(driver: &Driver<'_>, finder: Finder<'_>, level: Actionability) -> Attempt<Resolved> {
    driver.until(|retry| examine(driver, finder, level, retry))
}

/// Like `find_element`, and scrolls the element into view.
pub fn find_in_view(driver: &Driver<'_>, finder: Finder<'_>, level: Actionability) -> Attempt<Resolved> {
    driver.until(|retry| Ok(examine_in_view(driver, finder, level, retry)?.0))
}

/// One attempt to find and check the element. It is read from the application, because the live tree may lag.
pub fn examine(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    level: Actionability,
    retry: Retry,
) -> Attempt<Resolved> {
    let mut live = driver.look(Scope::OnScreen, retry.trust())?;
    let mut id = finder(&mut live, retry)?;
    // Where reads are costly, a look reads all that is on screen from the application.
    let was_read = driver.job.has(Capabilities::COSTLY_READS)
        && live.tree().get(id).is_some_and(|node| node.presence == Presence::OnScreen);
    if !was_read && live.read_now(id, driver.progress)?.as_ref() != live.tree().element(id) {
        driver.refresh(&mut live, Scope::OnScreen, Trust::Changes)?;
        id = finder(&mut live, retry)?;
    }
    let tree = live.tree();
    let resolved = Resolved::of(tree, id).ok_or_else(|| Abort::NotYet(Error::element_gone()))?;
    driver.progress.log(format!("resolved to {}", resolved.described));
    report_element(driver, &live, id)?;
    // A tab cannot be read while its dialog is open, so the tree is out of date even for a read.
    let is_unreadable = driver.job.has(Capabilities::TABS) && blocking_dialog(tree, resolved.root).is_some();
    if level >= Actionability::Reachable || is_unreadable {
        resolved.check_not_hidden()?;
        if !driver.job.in_background()
            && tree.element(resolved.root).is_some_and(|root| is_still_opening(root, retry))
            && driver.job.backend.input().is_ok()
        {
            return Err(resolved.covered("is in a window that is not on the screen yet", WAIT_OR_BACKGROUND));
        }
        if let Some(dialog) = blocking_dialog(tree, resolved.root) {
            let state = format!("is behind the modal {}", describe(dialog));
            return Err(resolved.covered(&state, "Answer or close that dialog first."));
        }
    }
    if level >= Actionability::Enabled && resolved.element.is(States::DISABLED) {
        return Err(resolved.disabled());
    }
    Ok(resolved)
}

/// Like `examine`, but scrolls the element into view and gives its visible area.
pub fn examine_in_view(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    level: Actionability,
    retry: Retry,
) -> Attempt<(Resolved, Rect)> {
    let mut resolved = examine(driver, finder, level, retry)?;
    if resolved.presence == Presence::ScrolledAway {
        scroll_into_view(driver, &resolved)?;
        resolved = examine(driver, finder, level, Retry::OnChange)?;
    }
    if show_middle(driver, &resolved)? || show_caption(driver, &resolved)? {
        resolved = examine(driver, finder, level, Retry::OnChange)?;
    }
    let hint = "Scroll to it with `reveal`, or use `--background`.";
    let visible = resolved.visible.ok_or_else(|| resolved.covered("is not visible", hint))?;
    Ok((resolved, visible))
}

/// Scrolls to the caption of an expanded item if only its nested items are visible. Returns whether it scrolled.
fn show_caption(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    let Some(visible) = resolved.visible else { return Ok(false) };
    let is_shown = own_row(driver.lock()?.tree(), resolved.id, visible).is_some();
    Ok(!is_shown && driver.try_operation(resolved, &Operation::ScrollIntoView)?)
}

pub fn check_stable(driver: &Driver<'_>, resolved: &Resolved, visible: Rect) -> Attempt<()> {
    let moving = || resolved.not_yet(ErrorType::Timeout, "is still moving", WAIT_OR_BACKGROUND);
    if let Some(pages) = driver.job.backend.pages() {
        return pages.is_still(resolved.id, driver.progress)?.then_some(()).ok_or_else(moving);
    }
    let sees_paint = driver.source()?.watch() == Watch::EventsAndPaint;
    let since = unmoved_since(driver, resolved)?;
    if driver.job.has(Capabilities::COSTLY_READS) {
        await_time_to_move(driver, resolved)?;
    }
    loop {
        let unpainted = driver.application.inbox.unpainted_for(visible);
        let is_still = (sees_paint && unpainted >= UNPAINTED)
            || since.elapsed() >= UNMOVED
            || stays_idle(&driver.application, UNMOVED, driver.progress)?;
        if driver.read_now(resolved.id)?.map(|now| now.bounds) != Some(resolved.element.bounds) {
            return Err(moving());
        }
        if is_still {
            return Ok(());
        }
        driver.progress.pause(FRAME)?;
    }
}

/// Waits so long that the element is stable if the next read gives the same bounds.
pub fn await_time_to_move(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    Ok(driver.progress.pause(UNMOVED.saturating_sub(unmoved_since(driver, resolved)?.elapsed()))?)
}

fn unmoved_since(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<Instant> {
    Ok(driver.lock()?.unmoved_since(resolved.id, resolved.element.bounds).unwrap_or_else(Instant::now))
}

/// Qt lists a dialog before the window manager shows it, and until then input would reach what lies under it.
/// A dialog that is not modal may be drawn inside another window and never get its own.
fn is_still_opening(root: &Element, retry: Retry) -> bool {
    let lacks_its_window = root.role == Role::Window && !root.name.is_empty() && root.window.is_none();
    lacks_its_window && (root.is(States::MODAL) || retry != Retry::Last)
}

/// The topmost modal window, unless `root` is that one or lies above it.
pub fn blocking_dialog(tree: &Tree, root: NodeId) -> Option<&Element> {
    if tree.element(root).is_some_and(|own| own.role != Role::Window) {
        return None;
    }
    let above =
        tree.roots().iter().rev().take_while(|other| **other != root).filter_map(|other| tree.get(*other));
    let mut shown = above.filter(|node| node.presence == Presence::OnScreen).map(|node| &node.element);
    shown
        .find(|element| element.is(States::MODAL) && element.role == Role::Window && !element.name.is_empty())
}
