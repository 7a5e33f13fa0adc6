//! Scrolls through a word processor's pages, for the footnotes, frames and pictures that no paragraph leads to.

use deskhand_backend::Operation;
use deskhand_base::Role;
use deskhand_protocol::Route;
use deskhand_tree::selector::{Locator, Selector};
use deskhand_tree::{NodeId, Range, Tree};

use super::paging::{Paged, search_time};
use crate::live::{Scope, TreeGuard, Trust};
use crate::pipeline::{Attempt, Driver, containers_to_search, if_supported};

/// The share of a view that one step passes.
const STEP: f64 = 0.8;
/// The view is measured with the smallest of these fractions of the range that moves it by `MEASURABLE` pixels.
const SHARES: [f64; 5] = [1e-4, 1e-3, 1e-2, 0.1, 1.0];
const MEASURABLE: i32 = 15;

struct Bar {
    id: NodeId,
    range: Range,
}

/// Scrolls through the pages until `is_enough`, and then back. A dry run and a rule do not scroll, and go by the
/// paragraphs alone.
pub fn scroll_through_pages(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    document: NodeId,
    is_enough: &mut dyn FnMut(&Tree) -> bool,
) -> Attempt<Paged> {
    let Some(bar) = bar_to_scroll(driver, live.tree(), document) else { return Ok(Paged::AllListed) };
    let paged = read_pages(driver, live, document, &bar, is_enough);
    let restored = show_from(driver, live, document, &bar, bar.range.current);
    paged.and_then(|paged| restored.map(|_| paged))
}

/// Leaves a document at the first page on which the selector matches, and tells whether there is one.
pub fn scroll_to_page(driver: &Driver<'_>, locator: &Locator, selector: &Selector) -> Attempt<bool> {
    let live = &mut driver.lock()?;
    let is_there = &mut |tree: &Tree| !selector.matches(tree).all.is_empty();
    for document in containers_to_search(live.tree(), locator) {
        if let Some(bar) = bar_to_scroll(driver, live.tree(), document) {
            read_pages(driver, live, document, &bar, is_there)?;
            if is_there(live.tree()) {
                driver.sent(Route::Accessibility);
                return Ok(true);
            }
            show_from(driver, live, document, &bar, bar.range.current)?;
        }
    }
    Ok(false)
}

/// The nearest vertical scroll bar beside the document, if the command may scroll.
fn bar_to_scroll(driver: &Driver<'_>, tree: &Tree, document: NodeId) -> Option<Bar> {
    tree.element(document).filter(|element| driver.job.may_scroll() && element.role == Role::Document)?;
    tree.ancestors(document).take(2).flat_map(|(above, _)| tree.subtree(above)).find_map(|(id, node)| {
        let is_vertical = node.visible.is_some_and(|area| area.height > area.width);
        let is_bar = node.element.role == Role::ScrollBar && is_vertical && !tree.is_within(id, document);
        Some(Bar { id, range: node.element.range.filter(|range| is_bar && range.minimum < range.maximum)? })
    })
}

fn read_pages(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    document: NodeId,
    bar: &Bar,
    is_enough: &mut dyn FnMut(&Tree) -> bool,
) -> Attempt<Paged> {
    driver.before_effect(None)?;
    driver.progress.log("scrolling through the pages");
    let searching = driver.progress.with_timeout(search_time(driver));
    let Some(view) = measure_view(driver, live, document, bar)? else { return Ok(Paged::Impossible) };
    let (mut wanted, mut last) = (bar.range.minimum, f64::NEG_INFINITY);
    while !searching.is_overdue() {
        let Some(now) = show_from(driver, live, document, bar, wanted)? else {
            return Ok(Paged::Impossible);
        };
        if is_enough(live.tree()) || now <= last {
            return Ok(Paged::Done);
        }
        (wanted, last) = ((now + STEP * view).min(bar.range.maximum), now);
    }
    Ok(Paged::TooLong)
}

/// The view's height in the bar's units, by how far a step moves what stays in view.
fn measure_view(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    document: NodeId,
    bar: &Bar,
) -> Attempt<Option<f64>> {
    let Range { minimum, maximum, .. } = bar.range;
    let height = live.tree().element(document).and_then(|it| it.bounds).map_or(0, |bounds| bounds.height);
    let Some(top) = show_from(driver, live, document, bar, minimum)? else { return Ok(None) };
    let at_top = edges(live.tree(), document);
    let mut has_moved = false;
    for share in SHARES {
        let step = (maximum - minimum) * share;
        let Some(now) = show_from(driver, live, document, bar, top + step)? else { return Ok(None) };
        has_moved |= now > top;
        let shifts = edges(live.tree(), document).into_iter().filter_map(|(id, edges)| {
            let (_, old) = at_top.iter().find(|(old, _)| *old == id)?;
            Some((old.0 - edges.0).max(old.1 - edges.1))
        });
        // Bounds end at the view's edge, so only an element that lies inside moves the whole way.
        if let Some(shift) = shifts.max().filter(|shift| *shift >= MEASURABLE || (*shift > 0 && share == 1.0))
        {
            return Ok(Some((now - top) * f64::from(height) / f64::from(shift)));
        }
    }
    Ok((!has_moved).then_some(maximum - minimum))
}

/// Sets the scroll bar to `place`, and returns its new position.
fn show_from(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    document: NodeId,
    bar: &Bar,
    place: f64,
) -> Attempt<Option<f64>> {
    if if_supported(live.source().perform(bar.id, &Operation::SetNumber(place), driver.progress))?.is_none() {
        return Ok(None);
    }
    live.mark_subtree_stale(document);
    driver.refresh(live, Scope::Present, Trust::Changes)?;
    Ok(live.read_now(bar.id, driver.progress)?.and_then(|bar| bar.range).map(|range| range.current))
}

/// The top and bottom of all that the document shows.
fn edges(tree: &Tree, document: NodeId) -> Vec<(NodeId, (i32, i32))> {
    let shown = tree.subtree(document).skip(1).filter(|(_, node)| node.visible.is_some());
    shown.filter_map(|(id, node)| node.element.bounds.map(|at| (id, (at.y, at.bottom())))).collect()
}
