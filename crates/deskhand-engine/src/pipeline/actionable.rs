//! The actionability checks that need no input: exists, visible, enabled, editable and stable.

use std::time::{Duration, Instant};

use deskhand_backend::{Capabilities, Operation, Watch};
use deskhand_base::{Error, ErrorType, Rect, Role};
use deskhand_tree::{Element, NodeId, Presence, States, Tree, WindowId};

use super::click_points::own_row;
use super::describe::{describe, report_element};
use super::into_view::{scroll_into_view, show_middle};
use super::{Attempt, Driver, Finder, Halt, Turn};
use crate::live::{Scope, Trust};

/// An area that has not been painted for this long holds nothing that moves.
const UNPAINTED: Duration = Duration::from_millis(70);
/// Where painting goes on, or cannot be seen, the bounds must stay the same for this long.
const UNMOVED: Duration = Duration::from_millis(130);
const FRAME: Duration = Duration::from_millis(17);

/// What an action needs of its element. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Exists,
    /// A person could get at it: it is not hidden, or behind a modal dialog.
    Reachable,
    Enabled,
}

/// An element as the application described it a moment ago.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub id: NodeId,
    pub element: Element,
    pub presence: Presence,
    pub visible: Option<Rect>,
    pub root: NodeId,
    pub window: Option<WindowId>,
    pub described: String,
}

impl Spot {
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
        })
    }

    pub fn not_yet(&self, kind: ErrorType, state: &str, hint: &str) -> Halt {
        Halt::NotYet(kind.because(format!("{} {state}.", self.described)).with_hint(hint))
    }

    pub fn check_not_hidden(&self) -> Attempt<()> {
        match self.presence {
            Presence::Hidden => Err(self.not_yet(
                ErrorType::ElementNotFound,
                "is hidden",
                "Open the menu, tab or section that holds it.",
            )),
            _ => Ok(()),
        }
    }

    pub fn disabled(&self) -> Halt {
        self.not_yet(
            ErrorType::ElementDisabled,
            "is disabled",
            "Do what enables it first, or give a longer timeout.",
        )
    }

    pub fn cannot(&self, state: &str, hint: &str) -> Halt {
        ErrorType::PatternNotSupported.because(format!("{} {state}.", self.described)).with_hint(hint).into()
    }
}

/// Waits for the element, and makes it the result's.
pub fn find_element(driver: &Driver<'_>, finder: Finder<'_>, need: Need) -> Attempt<Spot> {
    driver.until(|turn| examine(driver, finder, need, turn))
}

/// One attempt, judged by what the application says now and not by the live tree alone.
pub fn examine(driver: &Driver<'_>, finder: Finder<'_>, need: Need, turn: Turn) -> Attempt<Spot> {
    let mut live = driver.look(Scope::OnScreen, turn.trust())?;
    let mut id = finder(&mut live, turn)?;
    let now = live.read_now(id, driver.progress)?;
    if now.as_ref() != live.tree().element(id) {
        driver.refresh(&mut live, Scope::OnScreen, Trust::Changes)?;
        id = finder(&mut live, turn)?;
    }
    let tree = live.tree();
    let spot = Spot::of(tree, id).ok_or_else(|| Halt::NotYet(Error::element_gone()))?;
    driver.progress.log(format!("resolved to {}", spot.described));
    report_element(driver, &live, id)?;
    // What a page showed before its dialog opened cannot be read again, so it is no answer.
    let is_unreadable = driver.job.has(Capabilities::TABS) && blocking_dialog(tree, spot.root).is_some();
    if need >= Need::Reachable || is_unreadable {
        spot.check_not_hidden()?;
        if !driver.job.in_background()
            && tree.element(spot.root).is_some_and(|root| is_still_opening(root, turn))
            && driver.job.backend.input().is_ok()
        {
            return Err(spot.not_yet(
                ErrorType::ElementCovered,
                "is in a window that is not on the screen yet",
                "Give a longer timeout, or use `--background`.",
            ));
        }
        if let Some(dialog) = blocking_dialog(tree, spot.root) {
            let state = format!("is behind the modal {}", describe(dialog));
            return Err(spot.not_yet(
                ErrorType::ElementCovered,
                &state,
                "Answer or close that dialog first.",
            ));
        }
    }
    if need >= Need::Enabled && spot.element.is(States::DISABLED) {
        return Err(spot.disabled());
    }
    Ok(spot)
}

/// Like `examine`, and on screen: it is scrolled into view if it must be.
pub fn examine_in_view(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    need: Need,
    turn: Turn,
) -> Attempt<(Spot, Rect)> {
    let mut spot = examine(driver, finder, need, turn)?;
    if spot.presence == Presence::ScrolledAway {
        scroll_into_view(driver, &spot)?;
        spot = examine(driver, finder, need, Turn::Prompted)?;
    }
    if show_middle(driver, &spot)? || show_caption(driver, &spot)? {
        spot = examine(driver, finder, need, Turn::Prompted)?;
    }
    let Some(visible) = spot.visible else {
        return Err(spot.not_yet(
            ErrorType::ElementCovered,
            "is not visible",
            "Scroll to it with `reveal`, or use `--background`.",
        ));
    };
    Ok((spot, visible))
}

/// Scrolls to the top of an open item of which only nested items show, and tells whether it did.
fn show_caption(driver: &Driver<'_>, spot: &Spot) -> Attempt<bool> {
    let Some(visible) = spot.visible else { return Ok(false) };
    let is_shown = own_row(driver.borrow()?.tree(), spot.id, visible).is_some();
    Ok(!is_shown && driver.try_operation(spot, &Operation::ScrollIntoView)?)
}

pub fn check_stable(driver: &Driver<'_>, spot: &Spot, visible: Rect) -> Attempt<()> {
    let moving = || {
        spot.not_yet(ErrorType::Timeout, "is still moving", "Give a longer timeout, or use `--background`.")
    };
    if let Some(pages) = driver.job.backend.pages() {
        return pages.is_still(spot.id, driver.progress)?.then_some(()).ok_or_else(moving);
    }
    let sees_paint = driver.source()?.watch() == Watch::EventsAndPaint;
    let started = Instant::now();
    loop {
        let unpainted = driver.application.inbox.unpainted_for(visible);
        let is_still = (sees_paint && unpainted >= UNPAINTED) || started.elapsed() >= UNMOVED;
        if driver.read_now(spot.id)?.map(|now| now.bounds) != Some(spot.element.bounds) {
            return Err(moving());
        }
        if is_still {
            return Ok(());
        }
        driver.progress.pause(FRAME)?;
    }
}

/// Qt lists a dialog before the window manager shows it, and until then input would reach what lies under it.
/// One that is not modal may be drawn inside another window and never get its own.
fn is_still_opening(root: &Element, turn: Turn) -> bool {
    let lacks_its_window = root.role == Role::Window && !root.name.is_empty() && root.window.is_none();
    lacks_its_window && (root.is(States::MODAL) || turn != Turn::Last)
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
