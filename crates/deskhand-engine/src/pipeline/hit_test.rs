//! Whether a click at a point would reach an element.

use deskhand_backend::{Capabilities, Window, WindowKind};
use deskhand_base::{ErrorType, Point, Rect, Role};
use deskhand_protocol::{Command, Offset};
use deskhand_tree::{Node, NodeId, Presence, States, Tree};

use super::{
    Abort, Attempt, Driver, HitTarget, Resolved, click_points, describe, fail, inner_targets, not_yet,
    popup_windows, shows_unplaced_popup, unplaced_popup,
};

/// The points to try, in eighths of the width and height, starting with the middle.
const TRIED: [(i32, i32); 7] = [(4, 4), (2, 4), (6, 4), (1, 2), (7, 6), (1, 6), (7, 2)];

/// How many of an element's innermost parts are tried after those.
const SHAPES: usize = 4;

pub const SCREEN_EDGE: &str = "the edge of the screen";

pub enum HitResult {
    By(Window),
    /// Describes what covers the element.
    Covered(String),
}

pub fn points_in(area: Rect) -> impl Iterator<Item = Point> {
    let along = |start: i32, length: i32, eighths: i32| {
        start.saturating_add((i64::from(length) * i64::from(eighths) / 8) as i32)
    };
    TRIED
        .into_iter()
        .map(move |(x, y)| Point::new(along(area.x, area.width, x), along(area.y, area.height, y)))
}

/// The hit test for a point with no element: the point must lie in a window of the target.
pub fn hit_in_window(driver: &Driver<'_>, point: Point) -> Attempt<HitTarget> {
    match driver.job.backend.windows().at(point)? {
        Some(window) if driver.owns(&window) => Ok(HitTarget { point, window }),
        other => {
            let message =
                format!("The point {point} is covered by {}.", driver.job.describe_cover(other.as_ref()));
            Err(not_yet(ErrorType::ElementCovered, message, "Close or move what covers it."))
        }
    }
}

/// The points of `visible` that belong to the element itself, the best first. There is at least one.
pub fn points_on(driver: &Driver<'_>, resolved: &Resolved, visible: Rect) -> Attempt<Vec<Point>> {
    if let Some(offset) = resolved.offset {
        let point = point_inside(offset, resolved.element.bounds.unwrap_or(visible), &resolved.described)?;
        let away =
            || resolved.covered("does not show that part of itself", "Scroll to it, or enlarge the window.");
        return visible.contains(point).then(|| vec![point]).ok_or_else(away);
    }
    let live = driver.lock()?;
    let mut points = click_points(live.tree(), resolved.id, visible);
    // A drawn group takes the pointer only where its shapes are.
    if driver.job.has(Capabilities::EXACT_HIT_TEST) && !points.is_empty() {
        let shapes = live.tree().subtree(resolved.id).skip(1).filter(|(_, node)| node.children.is_empty());
        points.extend(
            shapes.filter_map(|(_, node)| Some(node.visible?.intersection(visible)?.center())).take(SHAPES),
        );
    }
    drop(live);
    match points.is_empty() {
        false => Ok(points),
        true if may_hit_a_part(driver, resolved) => Ok(points_in(visible).collect()),
        true => Err(resolved.covered(
            "shows only the items or controls in it, which would take the click",
            "Name one of those, scroll to its caption, or use `--background`.",
        )),
    }
}

/// The point at `offset`, which must lie in `bounds`.
pub fn point_inside(offset: Offset, bounds: Rect, described: &str) -> Attempt<Point> {
    let point = offset.point_in(bounds);
    if bounds.contains(point) {
        return Ok(point);
    }
    let (Rect { width, height, .. }, offset) = (bounds, point.relative_to(bounds));
    let message = format!("The offset {offset} lies outside {described}, which is {width}x{height} pixels.");
    fail(
        ErrorType::InvalidParameter,
        message,
        "Count from its top left corner, or give percentages such as 25%,50%.",
    )
}

/// An offset means whatever is there. Hovering over a container, or dropping into it, works at any point inside it.
fn may_hit_a_part(driver: &Driver<'_>, resolved: &Resolved) -> bool {
    resolved.offset.is_some()
        || (!resolved.element.role.is_item()
            && matches!(driver.job.request.command, Command::Hover(_) | Command::Drag(_)))
}

/// Fails where the element's bounds are a guess, for work that makes no hit test.
pub fn check_placed(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    let Some(visible) = resolved.visible.filter(|_| driver.job.has(Capabilities::UNCERTAIN_PLACES)) else {
        return Ok(());
    };
    match driver.lock()?.source().element_at(resolved.root, visible.center(), driver.progress) {
        Err(error) if error.is(ErrorType::InputUnavailable) => Err(error.into()),
        _ => Ok(()),
    }
}

/// The hit that a quicker test expects, if there is such a test and it names the element.
pub fn guess_hit(driver: &Driver<'_>, resolved: &Resolved, point: Point) -> Attempt<Option<HitTarget>> {
    let live = driver.lock()?;
    let hits = live.source().guess_element_at(resolved.root, point, driver.progress).unwrap_or_default();
    if !hits.contains(&resolved.id) || part_among(live.tree(), resolved, &hits).is_some() {
        return Ok(None);
    }
    let window = driver.job.backend.windows().at(point)?.filter(|window| Some(window.id) == resolved.window);
    Ok(window.map(|window| HitTarget { point, window }))
}

pub fn hit_test(driver: &Driver<'_>, resolved: &Resolved, point: Point) -> Attempt<HitResult> {
    let Some(window) = driver.job.backend.windows().at(point)? else {
        return Ok(HitResult::Covered(SCREEN_EDGE.to_owned()));
    };
    let is_popup = matches!(window.kind, WindowKind::Popup | WindowKind::ToolTip);
    let is_its_own = resolved.window.is_none_or(|own| own == window.id);
    let holds_it =
        is_popup && resolved.visible.is_some_and(|visible| window.bounds.contains(visible.center()));
    if window.pid != driver.application.process.pid || !(is_its_own || holds_it) {
        return Ok(HitResult::Covered(driver.job.describe_cover(Some(&window))));
    }
    let live = driver.lock()?;
    let tree = live.tree();
    if shows_unplaced_popup(&live)
        || (!live.source().places_popups()
            && popup_windows(driver)?.iter().any(|popup| popup.bounds.is_empty()))
    {
        // It may be closing.
        return Err(Abort::NotYet(unplaced_popup()));
    }
    if driver.job.has(Capabilities::POPUP_WINDOWS)
        && let Some(menu) = open_menu_elsewhere(tree, resolved.id)
    {
        let menu = describe(&menu.element);
        return Ok(HitResult::Covered(format!("{menu}, which is open and would take the click")));
    }
    // A toolkit's hit test knows nothing of its pop-ups, and would name what lies under them.
    if !is_its_own || is_popup {
        let by_layer = in_menu(tree, resolved.id) || is_its_own || window.kind == WindowKind::ToolTip;
        let encloses = resolved.visible.is_some_and(|visible| window.bounds.encloses(visible))
            && !is_filled_by_others(tree, resolved.id, window.bounds);
        let in_page = tree.is_in_document(resolved.id);
        let in_content =
            tree.content_of_popup(window.bounds).map(|content| tree.is_within(resolved.id, content));
        return Ok(match in_content.unwrap_or(by_layer || (encloses && !in_page)) {
            true => HitResult::By(window),
            false => HitResult::Covered("a pop-up".to_owned()),
        });
    }
    let cover = match live.source().element_at(resolved.root, point, driver.progress) {
        Ok(hits) if hits.contains(&resolved.id) => {
            part_among(tree, resolved, &hits).filter(|_| !may_hit_a_part(driver, resolved))
        }
        // An exact hit test names the element that would get the event, and then those that it bubbles through.
        Ok(hits) if driver.job.has(Capabilities::EXACT_HIT_TEST) => {
            let hit = hits.iter().find_map(|&hit| tree.element(hit));
            Some(hit.map_or_else(|| "the edge of the page".to_owned(), describe))
        }
        Ok(hits) => cover_among(tree, resolved, &hits),
        Err(error) if error.is(ErrorType::PatternNotSupported) => {
            driver.progress.log("no element hit test here: judged by window stacking and geometry");
            cover_by_geometry(tree, resolved, point).map(|cover| describe(&cover.element))
        }
        // The window may be about to take its size.
        Err(error) if error.is(ErrorType::InputUnavailable) => return Err(Abort::NotYet(error)),
        Err(error) => return Err(error.into()),
    };
    Ok(cover.map_or(HitResult::By(window), HitResult::Covered))
}

/// Whether the tree has containers with the pop-up's bounds, and the element is in none of them.
fn is_filled_by_others(tree: &Tree, id: NodeId, popup: Rect) -> bool {
    let fills = |node: &Node| {
        node.presence == Presence::OnScreen && node.element.bounds == Some(popup) && !node.children.is_empty()
    };
    tree.iter().any(|(_, node)| fills(node))
        && !tree.lineage(id).any(|(_, node)| node.element.bounds == Some(popup))
}

fn in_menu(tree: &Tree, id: NodeId) -> bool {
    tree.lineage(id).any(|(_, node)| {
        matches!(node.element.role, Role::Menu | Role::MenuBar | Role::MenuItem | Role::ComboBox)
    })
}

/// An open menu grabs the pointer, so a click outside only closes the menu.
fn open_menu_elsewhere(tree: &Tree, id: NodeId) -> Option<&Node> {
    let layer = tree.active_layer().filter(|layer| !tree.is_within(id, *layer) && !in_menu(tree, id))?;
    tree.get(layer).filter(|node| matches!(node.element.role, Role::Menu | Role::MenuItem))
}

/// The inner item or control that was hit. Bounds alone miss the later lines of a wrapped link.
fn part_among(tree: &Tree, resolved: &Resolved, hits: &[NodeId]) -> Option<String> {
    let parts = inner_targets(tree, resolved.id);
    let part = hits.iter().take_while(|hit| **hit != resolved.id).find(|hit| parts.contains(hit))?;
    tree.element(*part).map(|part| format!("{} inside it", describe(part)))
}

/// `hits` is what the application names at the point, and then its ancestors. The element is not among them.
fn cover_among(tree: &Tree, resolved: &Resolved, hits: &[NodeId]) -> Option<String> {
    let (hit, node) = hits.iter().find_map(|&hit| Some((hit, tree.get(hit)?)))?;
    if !tree.is_within(resolved.id, hit) {
        return Some(describe(&node.element));
    }
    // Toolkits' hit tests stop at containers. In a document, a container means that an unlisted element was hit.
    let in_page = tree.is_in_document(resolved.id);
    let own = &resolved.element;
    let is_in_its_label = matches!(own.role, Role::CheckBox | Role::RadioButton)
        && node.element.role != Role::Document
        && tree.get(resolved.id).is_some_and(|own| own.parent == Some(hit));
    let takes_clicks = own.role.is_operable() && !own.role.is_item() && !own.is(States::DISABLED);
    (in_page && takes_clicks && !is_in_its_label)
        .then(|| format!("something in {} that is not in the tree", describe(&node.element)))
}

/// Later elements are drawn over earlier ones. Containers are transparent, and only their contents cover.
fn cover_by_geometry<'t>(tree: &'t Tree, resolved: &Resolved, point: Point) -> Option<&'t Node> {
    // An open list is drawn over its window, wherever the tree has it.
    let top =
        tree.active_layer().filter(|layer| tree.is_within(resolved.id, *layer)).unwrap_or(resolved.root);
    let later = tree.subtree(top).skip_while(|(id, _)| *id != resolved.id);
    let over = later.filter(|(_, node)| {
        node.presence == Presence::OnScreen && node.visible.is_some_and(|area| area.contains(point))
    });
    let is_solid = |node: &Node| node.children.is_empty() || node.element.role.is_operable();
    over.filter(|(id, node)| is_solid(node) && !tree.is_within(*id, resolved.id)).map(|(_, node)| node).last()
}
