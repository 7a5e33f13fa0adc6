//! Reads a virtual list by scrolling through it and back, for lists that give their rows in no other way.

use std::time::{Duration, Instant};

use deskhand_backend::{Operation, Progress, ScrollPosition};
use deskhand_base::{Rect, Role};
use deskhand_tree::{Element, Node, NodeId, Presence, States, Tree};

use crate::live::{Scope, TreeGuard, Trust};
use crate::pipeline::{Attempt, Driver, ScrollState, if_supported};

/// A whole list may take this long, or the rest of the timeout if that is longer.
const SEARCH_TIME: Duration = Duration::from_secs(30);
/// After this long, the pace shows whether the end can be reached in time.
const TRIAL_TIME: Duration = Duration::from_secs(2);
/// Rows that have not been drawn by then will not be.
const DRAWING_TIME: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(8);
/// The share of a view that is read twice, so that no row falls between two pages.
const OVERLAP: f64 = 0.2;
/// Spare rows have no size, so their height is a guess.
const STEP_OVER_SPARE_ROWS: f64 = 0.7;

/// A reader's answer for one page.
pub enum PageAction {
    Next,
    /// Stop scrolling.
    Stop,
    /// The rows are not in their places yet.
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paged {
    /// To the end, or until the reader had enough.
    Done,
    /// Scrolling only moved the same rows, so the tree already had them all.
    AllListed,
    TooLong,
    Impossible,
}

pub struct Paging<'r> {
    pub container: NodeId,
    /// Whether the reader sees the spare rows too, which allows longer steps.
    pub reads_spare_rows: bool,
    pub time: Duration,
    pub reader: &'r mut dyn FnMut(&mut TreeGuard<'_>, ScrollPosition) -> Attempt<PageAction>,
}

/// Where to scroll next. Both are distances from the top of the list.
#[derive(Clone, Copy)]
struct Step {
    offset: f64,
    /// How far the rows have been read. Those of the new page must begin there or before. `None` on a first page.
    read_to: Option<f64>,
}

/// The stretch of the list that the rows in view fill.
#[derive(Clone, Copy, Debug)]
struct Filled {
    top: f64,
    bottom: f64,
    /// The tolerance, which is less than the space of a missing row.
    slack: f64,
}

pub fn search_time(driver: &Driver<'_>) -> Duration {
    driver.progress.remaining().max(SEARCH_TIME)
}

pub fn page_through(driver: &Driver<'_>, live: &mut TreeGuard<'_>, mut paging: Paging<'_>) -> Attempt<Paged> {
    let container = paging.container;
    let Some(start) = if_supported(live.source().scroll_position(container, driver.progress))? else {
        return Ok(Paged::Impossible);
    };
    let mut inside = live.tree().subtree(container).skip(1).map(|(_, node)| &node.element);
    let focused = inside.find(|element| element.is(States::FOCUSED)).cloned();
    drop(inside);
    // Scrolling would discard an edit that is under way in a row.
    let is_editing = focused.as_ref().is_some_and(|focused| focused.is(States::EDITABLE));
    if is_editing || !driver.job.may_scroll() || start.view.is_empty() {
        return Ok(Paged::Impossible);
    }
    driver.before_effect(None)?;
    driver.progress.log("scrolling through a virtual list");
    let searching = driver.progress.with_timeout(paging.time);
    let paged = read_all_pages(driver, live, &mut paging, start, &searching);
    let restored = go_back(driver, live, container, start, focused.as_ref());
    paged.and_then(|paged| restored.map(|()| paged))
}

fn read_all_pages(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    paging: &mut Paging<'_>,
    start: ScrollPosition,
    searching: &Progress,
) -> Attempt<Paged> {
    let (container, started) = (paging.container, Instant::now());
    let (mut step, mut last) = (Step { offset: 0.0, read_to: None }, start);
    let at_first = marks(live.tree(), container);
    loop {
        let Some((now, filled, action)) = read_page(driver, live, paging, last, step)? else {
            let has_only_moved = has_only_moved(&at_first, &marks(live.tree(), container));
            return Ok(if has_only_moved { Paged::AllListed } else { Paged::Impossible });
        };
        if matches!(action, PageAction::Stop) || now.offset >= now.end - 1.0 {
            return Ok(Paged::Done);
        }
        if step.read_to.is_some() && now.offset <= last.offset {
            return Ok(Paged::Impossible);
        }
        let needed = started.elapsed().as_secs_f64() * (now.end - now.offset) / now.offset.max(1.0);
        let is_too_slow = started.elapsed() > TRIAL_TIME
            && now.offset > 0.0
            && needed > 2.0 * searching.remaining().as_secs_f64();
        if is_too_slow || searching.is_overdue() {
            return Ok(Paged::TooLong);
        }
        let spare = if paging.reads_spare_rows { live.tree().spare_rows(container) } else { Vec::new() };
        (step, last) = (next_step(live.tree(), &spare, now, filled), now);
    }
}

/// Scrolls, and gives the page to the reader once it is drawn. `None` if it never is.
fn read_page(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    paging: &mut Paging<'_>,
    from: ScrollPosition,
    step: Step,
) -> Attempt<Option<(ScrollPosition, Filled, PageAction)>> {
    let (container, offset) = (paging.container, step.offset);
    let before = ((from.offset - offset).abs() >= 1.0).then(|| marks(live.tree(), container));
    if if_supported(live.source().set_scroll_offset(container, offset, driver.progress))?.is_none() {
        return Ok(None);
    }
    let drawing = driver.progress.with_timeout(DRAWING_TIME);
    loop {
        let is_last = drawing.is_overdue();
        // A busy browser may answer reads while the timer that draws the rows is overdue.
        if is_last && let Some(pages) = driver.job.backend.pages() {
            pages.settle(driver.progress)?;
        }
        read_rows(driver, live, container, paging.reads_spare_rows)?;
        let Some(now) = if_supported(live.source().scroll_position(container, driver.progress))? else {
            return Ok(None);
        };
        // Two pages may look the same, so an unchanged page is accepted only after the time limit.
        let has_changed = is_last || before.as_ref() != Some(&marks(live.tree(), container));
        let filled =
            filled(live.tree(), container, now).filter(|filled| is_drawn(*filled, now, step, is_last));
        if let Some(filled) = filled.filter(|_| has_changed) {
            match (paging.reader)(live, now)? {
                PageAction::Wait => {}
                action => return Ok(Some((now, filled, action))),
            }
        }
        if is_last {
            return Ok(None);
        }
        driver.progress.pause(FRAME)?;
    }
}

fn read_rows(driver: &Driver<'_>, live: &mut TreeGuard<'_>, list: NodeId, with_spare: bool) -> Attempt<()> {
    live.mark_subtree_stale(list);
    let scope =
        if with_spare && !live.tree().spare_rows(list).is_empty() { Scope::All } else { Scope::Present };
    Ok(driver.refresh(live, scope, Trust::Changes)?)
}

/// Restores the scroll position, and the focus if its row was rebuilt.
fn go_back(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    container: NodeId,
    start: ScrollPosition,
    focused: Option<&Element>,
) -> Attempt<()> {
    let Some(from) = if_supported(live.source().scroll_position(container, driver.progress))? else {
        return Ok(());
    };
    if (0.0..=from.end).contains(&start.offset) {
        let reader = &mut |_: &mut TreeGuard<'_>, _| Ok(PageAction::Stop);
        let mut paging = Paging { container, reads_spare_rows: false, time: DRAWING_TIME, reader };
        read_page(driver, live, &mut paging, from, Step { offset: start.offset, read_to: None })?;
    } else {
        // The list is only a part of what scrolls, and need not be in view there.
        if_supported(live.source().set_scroll_offset(container, start.offset, driver.progress))?;
        read_rows(driver, live, container, false)?;
    }
    if let Some(focused) =
        focused.filter(|_| live.tree().iter().all(|(_, node)| !node.element.is(States::FOCUSED)))
    {
        let is_it = |now: &Element| {
            (now.role, &now.name, now.bounds) == (focused.role, &focused.name, focused.bounds)
        };
        if let Some((id, _)) = live.tree().subtree(container).find(|(_, node)| is_it(&node.element)) {
            if_supported(live.source().perform(id, &Operation::Focus, driver.progress))?;
        }
    }
    Ok(())
}

/// The text and bounds of each element in the rows.
fn marks(tree: &Tree, container: NodeId) -> ScrollState {
    tree.row_content(container).map(|(_, it)| (it.element.text().to_owned(), it.element.bounds)).collect()
}

fn has_only_moved(before: &ScrollState, after: &ScrollState) -> bool {
    before != after && before.iter().map(|(text, _)| text).eq(after.iter().map(|(text, _)| text))
}

fn next_step(tree: &Tree, spare: &[NodeId], position: ScrollPosition, filled: Filled) -> Step {
    let view = f64::from(position.view.height);
    let list = spare.first().and_then(|row| tree.get(*row)?.parent);
    let drawn = list
        .map_or(0, |list| tree.children(list).filter(|(_, row)| row.presence != Presence::Hidden).count());
    let spare_views = STEP_OVER_SPARE_ROWS * spare.len() as f64 / drawn.max(1) as f64;
    let read_to = filled.bottom.max(position.offset + view * spare_views);
    Step { offset: (read_to - OVERLAP * view).min(position.end), read_to: Some(read_to) }
}

/// Whether the row only reserves space for rows that are not drawn. Some spacers have one empty cell.
pub fn is_spacer(tree: &Tree, row: NodeId) -> bool {
    let is_empty = |node: &Node| {
        node.element.text().is_empty() && node.children.len() < 2 && node.element.role != Role::Image
    };
    tree.subtree(row).all(|(_, node)| is_empty(node))
}

/// `None` if there is no row in view, or one is still loading.
fn filled(tree: &Tree, container: NodeId, position: ScrollPosition) -> Option<Filled> {
    let view = position.view;
    let is_editor = tree.element(container).is_some_and(|own| own.role == Role::Edit);
    // An editor's lines have no text of their own, and only their size tells them from a spacer.
    let is_row = |id: NodeId, place: Rect| {
        place.intersection(view).is_some()
            && if is_editor { place.height < view.height / 2 } else { !is_spacer(tree, id) }
    };
    let rows = tree
        .children(container)
        .filter(|(_, row)| row.presence != Presence::Hidden && row.element.role != Role::ScrollBar);
    let mut places: Vec<Rect> =
        rows.filter_map(|(id, row)| row.element.bounds.filter(|place| is_row(id, *place))).collect();
    places.sort_by_key(|place| place.y);
    let gaps = places.windows(2).map(|pair| pair[1].y.saturating_sub(pair[0].bottom()));
    let gap = gaps.filter(|gap| *gap >= 0).min();
    let in_list = |y: i32| position.offset + f64::from(y.clamp(view.y, view.bottom())) - f64::from(view.y);
    let filled = Filled {
        top: in_list(places.first()?.y),
        bottom: in_list(places.iter().map(|place| place.bottom()).max()?),
        slack: f64::from(gap.unwrap_or(0)) + f64::from(places.iter().map(|place| place.height).min()?) / 2.0,
    };
    tree.subtree(container).all(|(_, node)| !node.element.is(States::BUSY)).then_some(filled)
}

/// Empty space at either end of a list may be a header or a margin, so it is accepted after the time limit.
fn is_drawn(filled: Filled, position: ScrollPosition, step: Step, time_is_up: bool) -> bool {
    let ScrollPosition { offset, end, view } = position;
    let view = f64::from(view.height);
    let joins = match step.read_to {
        Some(read_to) => filled.top <= read_to + filled.slack,
        None => offset <= step.offset + filled.slack && (time_is_up || filled.top <= offset + filled.slack),
    };
    let goes_on = match offset >= end - 1.0 {
        true => time_is_up || filled.bottom >= offset + view - filled.slack,
        false => filled.bottom > offset + view / 2.0,
    };
    joins && goes_on
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    /// Whether a view of 100 pixels counts as drawn, with rows of 20 at these places in it.
    fn drawn(rows: &[i32], offset: f64, read_to: Option<f64>) -> bool {
        let lines: String = rows.iter().map(|y| format!("\n ListItem|Row|at=0,{y},80,20")).collect();
        let position = ScrollPosition { offset, end: 900.0, view: Rect::new(0, 0, 80, 100) };
        filled(&tree(&format!("List{lines}")), NodeId(1), position)
            .is_some_and(|filled| is_drawn(filled, position, Step { offset, read_to }, false))
    }

    #[test]
    fn a_page_is_not_read_while_a_row_is_missing() {
        assert!(drawn(&[0, 20, 40, 60, 80], 0.0, None));
        assert!(!drawn(&[20, 40, 60, 80], 0.0, None));
        assert!(drawn(&[20, 40, 60, 80], 80.0, Some(100.0)));
        assert!(!drawn(&[40, 60, 80], 80.0, Some(100.0)));
        assert!(!drawn(&[0], 80.0, Some(100.0)));
        assert!(!drawn(&[0, 20, 40, 60], 900.0, Some(980.0)));
    }

    #[test]
    fn a_spacer_fills_nothing() {
        let list = tree("Table\n DataItem|Row|at=0,0,80,20\n DataItem||at=0,20,80,20\n  DataItem");
        let position = ScrollPosition { offset: 0.0, end: 900.0, view: Rect::new(0, 0, 80, 100) };
        assert_eq!(filled(&list, NodeId(1), position).unwrap().bottom, 20.0);
    }
}
