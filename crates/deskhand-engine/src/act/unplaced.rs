//! Chooses in a pop-up that the pointer cannot be aimed at: with the arrow keys, and reading the highlight back.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Capabilities, Keystroke};
use deskhand_base::{ErrorType, Rect, Role};
use deskhand_tree::{NodeId, Presence, States, Tree};

use super::pointer::invoke;
use crate::look::text::is_option;
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, Resolved, acquire_input, fail, find_element, popup_windows,
};

/// The keys pass over some items, so counting them may take several tries.
const TRIES: usize = 12;
const STEP_TIME: Duration = Duration::from_secs(1);

/// `None`, with nothing sent, if the element is in no such pop-up.
pub fn press_unplaced(driver: &Driver<'_>, finder: Finder<'_>) -> Attempt<Option<Resolved>> {
    if !driver.job.has(Capabilities::UNCERTAIN_PLACES) {
        return Ok(None);
    }
    let places_popups = driver.source()?.places_popups();
    let popups = if places_popups { popup_windows(driver)? } else { Vec::new() };
    if places_popups && popups.is_empty() {
        return Ok(None);
    }
    let monitors = if places_popups { driver.job.backend.windows().monitors()? } else { Vec::new() };
    // Qt's items may be wider than their list.
    let spans = |area: Rect, bounds: Rect| area.encloses(Rect { width: 1, ..bounds });
    let is_in_popup = |bounds: Rect| popups.iter().any(|popup| spans(popup.bounds, bounds));
    let is_shown = |bounds: Rect| is_in_popup(bounds) && monitors.iter().any(|it| spans(it.bounds, bounds));
    let target = find_element(driver, finder, Actionability::Enabled)?;
    let live = driver.lock()?;
    let (tree, holder) = (live.tree(), holder_of(live.tree(), target.id));
    let is_option = is_option(target.element.role)
        && tree.ancestors(target.id).any(|(_, it)| it.element.role == Role::ComboBox);
    let is_unplaced = match places_popups {
        true => {
            let takes_keys =
                target.element.role == Role::MenuItem || (is_option && target.element.framework == "Qt");
            takes_keys && holder.is_some_and(|menu| is_cut_off(tree, menu, is_shown))
        }
        false => is_option || (target.element.bounds.is_none() && !tree.is_in_document(target.id)),
    };
    if target.presence == Presence::Hidden || !is_unplaced {
        return Ok(None);
    }
    let Some(holder) = holder.filter(|_| is_option || target.element.role == Role::MenuItem) else {
        drop(live);
        return invoke(driver, &target).map(|()| Some(target));
    };
    let is_step = |id: NodeId, role: Role| role == target.element.role && holder_of(tree, id) == Some(holder);
    let steps = tree.subtree(holder).filter(|(id, node)| {
        is_step(*id, node.element.role)
            && node.presence != Presence::Hidden
            && !node.element.is(States::DISABLED)
    });
    let items: Vec<_> = steps.map(|(id, _)| id).collect();
    let opener = tree.lineage(holder).find(|(_, node)| node.element.role == Role::MenuItem);
    let is_submenu = opener.is_some_and(|(_, node)| node.element.bounds.is_none_or(is_in_popup));
    drop(live);
    highlight(driver, &target, &items, is_submenu)?;
    // Qt also gives the key to the list's dialog, which takes a plain Enter for its default button.
    let held: &[Key] = if is_option && target.element.framework == "Qt" { &[Key::Shift] } else { &[] };
    press(driver, Chord::new(held, Key::Enter), 1).map(|()| Some(target))
}

/// GTK 3 draws arrows over the ends of a menu that does not fit, and moves its items while the pointer is on those. Qt 5
/// lets a list run off the screen.
fn is_cut_off(tree: &Tree, menu: NodeId, is_shown: impl Fn(Rect) -> bool) -> bool {
    let items = tree.children(menu).filter(|(_, item)| item.presence != Presence::Hidden);
    let places: Vec<Rect> =
        items.filter_map(|(_, item)| item.element.bounds).filter(|it| !it.is_empty()).collect();
    places.iter().any(|it| is_shown(*it)) && !places.iter().all(|it| is_shown(*it))
}

/// The menu or list that the item is in.
fn holder_of(tree: &Tree, item: NodeId) -> Option<NodeId> {
    let holds = |role| matches!(role, Role::Menu | Role::MenuItem | Role::List | Role::ComboBox);
    tree.ancestors(item).find(|(_, node)| holds(node.element.role)).map(|(id, _)| id)
}

fn highlight(driver: &Driver<'_>, target: &Resolved, items: &[NodeId], is_submenu: bool) -> Attempt<()> {
    let wanted = items.iter().position(|id| *id == target.id).unwrap_or_default();
    let (mut now, mut seen) = (highlighted(driver, items)?, Vec::new());
    while now != Some(wanted) && seen.len() < TRIES {
        // Coming back to an item means that counting overshoots.
        let count = now.filter(|_| !seen.contains(&now)).map_or(1, |now| now.abs_diff(wanted));
        let key = match now {
            None if is_submenu && seen.is_empty() => Key::Right,
            Some(now) if now > wanted => Key::Up,
            _ => Key::Down,
        };
        seen.push(now);
        press(driver, key.into(), count)?;
        driver.holds_within(
            STEP_TIME,
            ErrorType::NotApplied.because("The highlight has not moved."),
            |_| {
                now = highlighted(driver, items)?;
                Ok(seen.last() != Some(&now))
            },
        )?;
    }
    // An application that is still working through the keys would move on from here.
    if now == Some(wanted) && highlighted(driver, items)? == now {
        return Ok(());
    }
    let message = format!(
        "The arrow keys do not reach {}, and this Wayland desktop does not tell where it is.",
        target.described
    );
    fail(
        ErrorType::InputUnavailable,
        message,
        "Close the pop-up with `press Escape`, and try `--background`.",
    )
}

/// The focus counts before the selection, which in a list may be the present choice.
fn highlighted(driver: &Driver<'_>, items: &[NodeId]) -> Attempt<Option<usize>> {
    let states = items.iter().map(|id| Ok(driver.read_now(*id)?.map(|it| it.states).unwrap_or_default()));
    let states = states.collect::<Attempt<Vec<_>>>()?;
    Ok([States::FOCUSED, States::SELECTED]
        .into_iter()
        .find_map(|mark| states.iter().position(|it| it.contains(mark))))
}

fn press(driver: &Driver<'_>, chord: Chord, count: usize) -> Attempt<()> {
    let input = acquire_input(driver)?;
    input.keys(&input.take_focus(None)?, &vec![Keystroke::Chord(chord); count])
}
