//! The actionability checks that need no input: exists, visible, enabled, editable and stable.

use std::time::{Duration, Instant};

use deskhand_model::backend::{Operation, Watch, WindowId};
use deskhand_model::{Element, Error, ErrorType, NodeId, Presence, Rect, Role, States, Tree};

use super::click_points::own_row;
use super::{Attempt, Driver, Finder, Halt, Turn, describe};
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

impl Driver<'_> {
    /// Waits for the element, and makes it the result's.
    pub fn find(&self, finder: Finder<'_>, need: Need) -> Attempt<Spot> {
        self.until(|turn| self.examine(finder, need, turn))
    }

    /// One attempt, judged by what the application says now and not by the live tree alone.
    pub fn examine(&self, finder: Finder<'_>, need: Need, turn: Turn) -> Attempt<Spot> {
        let mut live = self.look(Scope::OnScreen, turn.trust())?;
        let mut id = finder(&mut live, turn)?;
        let now = live.read_now(id, &self.progress)?;
        if now.as_ref() != live.tree().element(id) {
            self.refresh(&mut live, Scope::OnScreen, Trust::Changes)?;
            id = finder(&mut live, turn)?;
        }
        let tree = live.tree();
        let spot = Spot::of(tree, id).ok_or_else(|| Halt::NotYet(Error::element_gone()))?;
        self.progress.log(format!("resolved to {}", spot.described));
        self.report_element(&live, id)?;
        // What a page showed before its dialog opened cannot be read again, so it is no answer.
        let is_unreadable = self.on_page() && blocking_dialog(tree, spot.root).is_some();
        if need >= Need::Reachable || is_unreadable {
            spot.check_not_hidden()?;
            if !self.in_background()
                && tree.element(spot.root).is_some_and(|root| is_still_opening(root, turn))
                && self.backend.input().is_ok()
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
    pub fn examine_in_view(&self, finder: Finder<'_>, need: Need, turn: Turn) -> Attempt<(Spot, Rect)> {
        let mut spot = self.examine(finder, need, turn)?;
        if spot.presence == Presence::ScrolledAway {
            self.scroll_into_view(&spot)?;
            spot = self.examine(finder, need, Turn::Prompted)?;
        }
        if self.show_middle(&spot)? || self.show_caption(&spot)? {
            spot = self.examine(finder, need, Turn::Prompted)?;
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
    fn show_caption(&self, spot: &Spot) -> Attempt<bool> {
        let Some(visible) = spot.visible else { return Ok(false) };
        let is_shown = own_row(self.borrow()?.tree(), spot.id, visible).is_some();
        Ok(!is_shown && self.try_operation(spot, &Operation::ScrollIntoView)?)
    }

    pub fn check_stable(&self, spot: &Spot, visible: Rect) -> Attempt<()> {
        let moving = || {
            spot.not_yet(
                ErrorType::Timeout,
                "is still moving",
                "Give a longer timeout, or use `--background`.",
            )
        };
        if let Some(pages) = self.backend.pages() {
            return pages.is_still(spot.id, &self.progress)?.then_some(()).ok_or_else(moving);
        }
        let sees_paint = self.source()?.watch() == Watch::EventsAndPaint;
        let started = Instant::now();
        loop {
            let unpainted = self.application.inbox.unpainted_for(visible);
            let is_still = (sees_paint && unpainted >= UNPAINTED) || started.elapsed() >= UNMOVED;
            if self.read_now(spot.id)?.map(|now| now.bounds) != Some(spot.element.bounds) {
                return Err(moving());
            }
            if is_still {
                return Ok(());
            }
            self.progress.pause(FRAME)?;
        }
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
