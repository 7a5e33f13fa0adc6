//! Open pop-ups that would take a click that is meant for something outside them.

use deskhand_backend::{Capabilities, Input, Window, WindowKind};
use deskhand_base::{ErrorType, Point, Role};
use deskhand_tree::{Node, NodeId, Presence, States, Tree};

use super::{Attempt, Driver, Resolved, not_yet, popup_windows};
use crate::live::TreeGuard;

pub enum Popup {
    /// A list of completions under the focused field, which is safe to close.
    Completions,
    /// A pop-up that may hold something that the user has entered.
    Other,
}

pub fn is_on_menu_bar(driver: &Driver<'_>, point: Point) -> bool {
    let holds_it = |node: &Node| {
        node.element.role == Role::MenuBar && node.visible.is_some_and(|bar| bar.contains(point))
    };
    driver.view_before.get().is_some()
        && driver.lock().is_ok_and(|live| live.tree().iter().any(|(_, node)| holds_it(node)))
}

/// The open pop-ups, except the pop-over that holds the element.
pub fn popups_apart_from(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<Vec<Window>> {
    let (mut popups, live) = (popup_windows(driver)?, driver.lock()?);
    let holds_element = |content| live.tree().is_within(resolved.id, content);
    popups.retain(|popup| Some(popup.id) != resolved.window);
    popups.retain(|popup| !live.tree().content_of_popup(popup.bounds).is_some_and(holds_element));
    Ok(popups)
}

/// Fails if a pop-up would take a click at a point that has no element.
pub fn check_no_popup_takes(driver: &Driver<'_>, point: Point, popups: &[Window]) -> Attempt<()> {
    let is_outside = !popups.is_empty() && !popups.iter().any(|popup| popup.bounds.contains(point));
    if is_outside && !is_on_menu_bar(driver, point) && driver.job.backend.input()?.is_pointer_grabbed()? {
        let message = format!("The point {point} is behind an open pop-up, which would take the click.");
        return Err(not_yet(ErrorType::ElementCovered, message, "Close it first, as with `press Escape`."));
    }
    Ok(())
}

/// The pop-up that would take a click on the element. The hit test handles menus.
pub fn popup_in_the_way(
    driver: &Driver<'_>,
    resolved: &Resolved,
    input: &dyn Input,
) -> Attempt<Option<Popup>> {
    let popups = popup_windows(driver)?;
    let live = driver.lock()?;
    let tree = live.tree();
    let layer = tree.active_layer().and_then(|layer| Some((layer, tree.element(layer)?)));
    if !driver.job.has(Capabilities::POPUP_WINDOWS) || is_opener(tree, resolved.id) {
        return Ok(None);
    }
    match layer {
        Some((_, menu)) if matches!(menu.role, Role::Menu | Role::MenuItem) => return Ok(None),
        // GTK 3's pop-over is not a window.
        Some((popover, element)) if element.role != Role::Window && element.is(States::MODAL) => {
            return Ok((!tree.is_within(resolved.id, popover)).then_some(Popup::Other));
        }
        _ => {}
    }
    let middle = resolved.visible.map(|visible| visible.center());
    let is_outside = !popups.iter().any(|popup| middle.is_some_and(|middle| popup.bounds.contains(middle)));
    if popups.is_empty() || !is_outside || !input.is_pointer_grabbed()? {
        return Ok(None);
    }
    let is_typing = tree.subtree(resolved.root).any(|(_, node)| {
        let is_in_popup =
            node.visible.is_some_and(|own| popups.iter().any(|it| it.bounds.contains(own.center())));
        node.presence == Presence::OnScreen
            && node.element.is(States::FOCUSED | States::EDITABLE)
            && !is_in_popup
    });
    Ok(Some(if is_typing { Popup::Completions } else { Popup::Other }))
}

/// Whether the application is dragging an icon. Some GTK 3 lists start that on the first move after a click, and the
/// next click would only drop it.
pub fn is_stray_drag(driver: &Driver<'_>, input: &dyn Input) -> Attempt<bool> {
    let windows = driver.windows()?;
    let has = |kind: WindowKind| windows.iter().any(|window| window.kind == kind);
    Ok(has(WindowKind::ToolTip)
        && !has(WindowKind::Popup)
        && driver.lock().is_ok_and(|live| {
            live.tree().active_layer().is_none_or(|layer| live.tree().roots().contains(&layer))
        })
        && input.is_pointer_grabbed()?)
}

/// A click on the control that holds a pop-up open is meant to close it.
fn is_opener(tree: &Tree, id: NodeId) -> bool {
    let opens = |role| matches!(role, Role::Button | Role::SplitButton | Role::ComboBox);
    tree.lineage(id).take(2).any(|(_, node)| opens(node.element.role) && node.element.is(States::EXPANDED))
}

/// Whether the tree has an open menu or list that the list of windows may lack.
pub fn shows_unplaced_popup(live: &TreeGuard<'_>) -> bool {
    let tree = live.tree();
    let layer =
        tree.active_layer().filter(|layer| !live.source().places_popups() && !tree.is_in_document(*layer));
    layer.and_then(|layer| tree.element(layer)).is_some_and(|it| !it.is(States::MODAL))
}

pub fn unplaced_popup() -> deskhand_base::Error {
    ErrorType::InputUnavailable
        .because("This Wayland desktop does not tell where a menu or a pop-up is, so deskhand aims no pointer while one is open.")
        .with_hint("A plain `click` on one of its items uses keys. `press Escape` closes it.")
}
