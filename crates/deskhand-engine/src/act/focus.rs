//! `focus`, and giving an element the focus before keys are sent to it.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Capabilities, Operation, Window};
use deskhand_base::{ErrorType, Point, Role};
use deskhand_protocol::{Route, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree};

use super::document::{caret_paragraph, focus_paragraph, read_paragraphs};
use crate::live::{Scope, TreeGuard, Trust};
use crate::look::text::field_in_combo;
use crate::pipeline::{
    Abort, Actionability, Attempt, DragOptions, Driver, Finder, HitTarget, InputGuard, Job, Resolved, Retry,
    Run, acquire_input, catch, find_element, finder_for, is_already, point_at_element, popup_windows,
    report_element, settle,
};
use crate::view::hit::element_at;

/// How long an application may take to move its focus.
const FOCUS_TIME: Duration = Duration::from_millis(1_500);

/// An element that has the keyboard focus, with the input lock held.
pub struct Focused<'a> {
    pub input: InputGuard<'a>,
    pub window: Window,
    pub resolved: Resolved,
    pub had_focus: bool,
    /// The application reports the focus here. Otherwise the element was clicked, and no other is known to have it.
    pub is_proven: bool,
}

impl Run for verbs::Focus {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, focus_element)
    }
}

fn focus_element(driver: &Driver<'_>, locator: &Locator) -> Attempt<()> {
    let finder = &finder_for(driver, locator);
    let (resolved, had_focus, mut is_proven) =
        give_focus(driver, finder).map(|focused| (focused.resolved, focused.had_focus, focused.is_proven))?;
    if had_focus {
        if is_already(driver, &resolved, |_| has_focus(driver, &resolved))? {
            return Ok(());
        }
        is_proven = give_focus(driver, finder)?.is_proven;
    }
    if is_proven {
        driver.job.report(|outcome| outcome.route = outcome.route.or(Some(Route::Accessibility)));
        // The pointer has moved back since, which can move the focus too.
        let is_kept = await_focus(driver, &|| has_focus(driver, &resolved))?
            || !read_paragraphs(driver, resolved.id)?.is_empty();
        if !is_kept {
            return Err(not_focused(&resolved));
        }
        driver.job.confirmed();
    }
    Ok(())
}

/// Waits for the element, and gives it the focus in a focused window.
pub fn give_focus<'a>(driver: &'a Driver<'_>, finder: Finder<'_>) -> Attempt<Focused<'a>> {
    let finder = &|live: &mut TreeGuard<'_>, retry: Retry| {
        let id = finder(live, retry)?;
        Ok(field_in_combo(live.tree(), id).unwrap_or(id))
    };
    let resolved = find_element(driver, finder, Actionability::Enabled)?;
    if let Some(paragraph) = paragraph_for_keys(driver, &resolved)? {
        let focused = focus_paragraph(driver, &paragraph)?;
        report_element(driver, &*driver.lock()?, resolved.id)?;
        return Ok(focused);
    }
    let input = acquire_input(driver)?;
    let window = input.take_focus(resolved.window)?;
    if has_focus(driver, &resolved)? {
        return Ok(Focused { input, window, resolved, had_focus: true, is_proven: true });
    }
    drop(input);
    let (input, resolved, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
    let window = input.take_focus(resolved.window)?;
    let has_focus = &|| has_focus(driver, &resolved);
    let mut is_proven =
        driver.try_operation(&resolved, &Operation::Focus)? && await_focus(driver, has_focus)?;
    if !is_proven {
        let was_tried = focus_by_pointer(driver, &input, &resolved, &hit)?;
        is_proven = was_tried && await_focus(driver, has_focus)?;
        let was_clicked = was_tried && !is_focused_by_press(&resolved.element);
        if !is_proven && !was_clicked {
            is_proven = tab_to(driver, &input, &window, &resolved)?;
            if !is_proven {
                let hint = "Reach it with `press Tab`, or click it.";
                return Err(resolved.cannot("does not take the focus on request", hint));
            }
        }
        if !is_proven {
            check_nothing_else_has_focus(driver, &resolved)?;
        }
    }
    Ok(Focused { input, window, resolved, had_focus: false, is_proven })
}

/// Focuses the element with the pointer, without activating it. Returns `false` if its role allows no such way.
fn focus_by_pointer(
    driver: &Driver<'_>,
    input: &InputGuard<'_>,
    resolved: &Resolved,
    hit: &HitTarget,
) -> Attempt<bool> {
    match resolved.element.role {
        role if is_focused_by_click(role) => input.click(hit, Button::Left, 1)?,
        _ if is_focused_by_press(&resolved.element) => {
            let outside = HitTarget { point: well_outside(resolved, hit), window: hit.window.clone() };
            input.drag(hit, &outside, &DragOptions::default())?;
        }
        Role::ComboBox if driver.job.has(Capabilities::POPUP_WINDOWS) => {
            let before = popup_windows(driver)?;
            input.click(hit, Button::Left, 1)?;
            if await_focus(driver, &|| Ok(popup_windows(driver)?.len() > before.len()))? {
                input.press(&input.take_focus(None)?, Key::Escape)?;
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Tabs from the previous or next control to a slider or switch, which any click would change. It tabs through no other
/// control, because a list selects the row that the focus enters.
fn tab_to(
    driver: &Driver<'_>,
    input: &InputGuard<'_>,
    window: &Window,
    resolved: &Resolved,
) -> Attempt<bool> {
    let live = driver.lock()?;
    let stops = live.tree().subtree(resolved.root).filter(|(_, Node { element, presence, .. })| {
        *presence != Presence::Hidden && element.is(States::FOCUSABLE) && !element.is(States::DISABLED)
    });
    let stops: Vec<Resolved> = stops.filter_map(|(id, _)| Resolved::of(live.tree(), id)).collect();
    drop(live);
    let Some(place) = stops.iter().position(|stop| stop.id == resolved.id) else { return Ok(false) };
    for (neighbour, modifiers) in [(place.wrapping_sub(1), &[][..]), (place + 1, &[Key::Shift])] {
        let Some((stop, visible)) = stops.get(neighbour).and_then(|stop| Some((stop, stop.visible?))) else {
            continue;
        };
        let is_field = stop.element.role == Role::Edit && !stop.element.is(States::MULTILINE);
        if (is_field || is_focused_by_press(&stop.element))
            && let Ok(hit) = input.find_hit(stop, visible)
            && focus_by_pointer(driver, input, stop, &hit)?
            && await_focus(driver, &|| has_focus(driver, stop))?
        {
            input.press(window, Chord::new(modifiers, Key::Tab))?;
            return await_focus(driver, &|| has_focus(driver, resolved));
        }
    }
    Ok(false)
}

/// Of the paragraphs that an element is or holds, the one with the caret, or else the last.
fn paragraph_for_keys(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<Option<Resolved>> {
    let mut paragraphs = read_paragraphs(driver, resolved.id)?;
    if paragraphs.len() > 1 {
        // A document that has the focus keeps its selection, for keys such as Ctrl+B.
        if resolved.element.role == Role::Document && has_focus(driver, resolved)? {
            return Ok(None);
        }
        let caret = caret_paragraph(driver, resolved.id)?;
        if caret.as_ref().is_some_and(|caret| paragraphs.iter().any(|own| own.id == caret.id)) {
            return Ok(caret);
        }
    }
    Ok(paragraphs.pop())
}

pub fn focus_window<'a>(driver: &'a Driver<'_>) -> Attempt<(InputGuard<'a>, Window)> {
    let input = acquire_input(driver)?;
    let window = input.take_focus(None)?;
    Ok((input, window))
}

fn has_focus(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<bool> {
    let mut live = driver.on_screen()?;
    let is_focused = |element: &Element| element.is(States::FOCUSED);
    let inside = live.tree().subtree(resolved.id).skip(1).any(|(_, node)| is_focused(&node.element));
    Ok(inside || live.read_now(resolved.id, driver.progress)?.is_some_and(|now| is_focused(&now)))
}

/// Like `point`, for a click with a modifier key: a GTK 3 list that lacks the focus ignores a Ctrl+click.
pub fn point_in_focused_list<'a>(
    driver: &'a Driver<'_>,
    point: impl Fn() -> Attempt<(InputGuard<'a>, HitTarget)>,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    let (input, hit) = point()?;
    let Some(list) = list_at(driver, &hit)? else { return Ok((input, hit)) };
    input.take_focus(Some(hit.window.id))?;
    let is_focused = driver.read_now(list.id)?.is_some_and(|now| now.is(States::FOCUSED));
    if is_focused || !driver.try_operation(&list, &Operation::Focus)? {
        return Ok((input, hit));
    }
    // Taking the focus may scroll the list.
    drop(input);
    settle(driver);
    point()
}

/// The desktop list that has an item at the point, if it can take the focus.
fn list_at(driver: &Driver<'_>, hit: &HitTarget) -> Attempt<Option<Resolved>> {
    let Some(live) = catch(ErrorType::AccessibilityOff, driver.on_screen())? else { return Ok(None) };
    let tree = live.tree();
    let item = element_at(tree, &hit.window, hit.point)
        .filter(|id| tree.element(*id).is_some_and(|it| it.role.is_item()));
    let list = item.and_then(|item| tree.ancestors(item).find(|(_, node)| node.element.role.holds_items()));
    let may_focus = hit.window.is_top_level() && driver.job.has(Capabilities::SHARED_SCREEN);
    Ok(list
        .filter(|(_, node)| may_focus && node.element.is(States::FOCUSABLE))
        // Windows Forms selects the current item when its list is asked to take the focus.
        .filter(|(_, node)| node.element.framework != "WinForm")
        .and_then(|(id, _)| Resolved::of(tree, id)))
}

pub fn await_focus(driver: &Driver<'_>, has_focus: &dyn Fn() -> Attempt<bool>) -> Attempt<bool> {
    let reason = ErrorType::NotApplied.because("It does not have the focus.");
    driver.holds_within(FOCUS_TIME, reason, |_| has_focus())
}

/// Some toolkits never say what has the focus. Keys are held back only if another field is known to have it.
fn check_nothing_else_has_focus(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    let live = driver.look(Scope::OnScreen, Trust::OffScreen)?;
    if focused_in(live.tree(), resolved.root).is_some_and(|other| !live.tree().is_within(resolved.id, other))
    {
        return Err(not_focused(resolved));
    }
    driver.progress.log("the application does not say what has the focus");
    Ok(())
}

pub fn focused_field(driver: &Driver<'_>, window: &Window) -> Attempt<Option<Resolved>> {
    let Some(live) = catch(ErrorType::AccessibilityOff, driver.on_screen())? else { return Ok(None) };
    let tree = live.tree();
    let root =
        tree.roots().iter().find(|id| tree.element(**id).is_some_and(|it| it.window == Some(window.id)));
    let Some(id) = root.and_then(|root| focused_in(tree, *root)) else { return Ok(None) };
    report_element(driver, &live, id)?;
    Ok(Resolved::of(tree, id))
}

/// A point above or below the element, towards its window's middle. GTK 4's bounds leave out the padding.
fn well_outside(resolved: &Resolved, hit: &HitTarget) -> Point {
    const CLEARANCE: i32 = 64;
    let distance = resolved.element.bounds.map_or(0, |own| own.height) + CLEARANCE;
    let sign = if hit.point.y < hit.window.bounds.center().y { 1 } else { -1 };
    Point::new(hit.point.x, hit.point.y + sign * distance)
}

fn is_focused_by_click(role: Role) -> bool {
    role.is_item() || matches!(role, Role::Edit | Role::Document | Role::Spinner | Role::Custom | Role::Pane)
}

/// Whether the control takes the focus on the press, and acts only if the release is inside it.
fn is_focused_by_press(element: &Element) -> bool {
    matches!(element.role, Role::Button | Role::CheckBox | Role::RadioButton) && element.is(States::FOCUSABLE)
}

pub fn not_focused(resolved: &Resolved) -> Abort {
    let message = format!("{} did not take the focus, so no key was sent.", resolved.described);
    ErrorType::NotApplied.because(message).with_hint("Take a snapshot to see what has it.").into()
}

/// The innermost operable element that has the focus.
fn focused_in(tree: &Tree, root: NodeId) -> Option<NodeId> {
    let takes_keys = |element: &Element| element.role.is_operable() || element.is(States::EDITABLE);
    let focused = tree.subtree(root).filter(|(_, node)| {
        node.presence != Presence::Hidden
            && node.element.is(States::FOCUSED)
            && takes_keys(&node.element)
            && node.element.role != Role::TabItem
    });
    let focused: Vec<(NodeId, Role)> = focused.map(|(id, node)| (id, node.element.role)).collect();
    // Qt calls a list's current item focused, and a button that hands its focus on, while the keys go to a field elsewhere.
    let has_field = focused.iter().any(|(_, role)| *role == Role::Edit);
    focused
        .into_iter()
        .rfind(|(_, role)| !(has_field && (role.is_item() || *role == Role::Button)))
        .map(|(id, _)| id)
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    #[test]
    fn a_focused_field_comes_before_the_current_item_of_a_list() {
        let window = "Window\n Edit|Name|focused\n List\n  ListItem|Tea|focused";
        assert_eq!(focused_in(&tree(window), NodeId(1)), Some(NodeId(2)));
        assert_eq!(focused_in(&tree(&window.replace("Name|focused", "Name")), NodeId(1)), Some(NodeId(4)));
    }
}
