//! `reveal`: searches lists and documents for an element, and scrolls it into view.

use std::time::Duration;

use deskhand_base::{ErrorType, Role};
use deskhand_protocol::{Route, verbs};
use deskhand_tree::selector::{Locator, Selector};
use deskhand_tree::{Node, NodeId, Patterns, Presence, States, Tree};

use crate::look::pages::scroll_to_page;
use crate::pipeline::{
    ARRIVAL_TIME, Actionability, Attempt, Driver, Job, Resolved, Retry, Run, ask_containers, examine,
    examine_in_view, exhausted, fail, finder_for, has_match, is_already, not_found, scroll_until,
};

/// How long a feed that says it is busy may take to add its rows.
const LOADING_TIME: Duration = Duration::from_secs(3);

impl Run for verbs::Reveal {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let locator = Locator::parse(&self.selector)?;
        job.on_application(&[&locator], |driver| reveal(driver, &locator))
    }
}

fn reveal(driver: &Driver<'_>, locator: &Locator) -> Attempt<()> {
    let finder = &finder_for(driver, locator);
    // A list that scrolls smoothly may show the row on its way past, so each attempt searches again.
    let search = |retry| match locator {
        Locator::Selector(selector) => search_for(driver, locator, selector, retry),
        _ => Ok(()),
    };
    let found = driver.until(|retry| {
        search(retry).and_then(|()| examine(driver, finder, Actionability::Reachable, retry))
    })?;
    let waiting = driver.at_least(ARRIVAL_TIME);
    let in_view =
        |retry| search(retry).and_then(|()| examine_in_view(driver, finder, Actionability::Reachable, retry));
    driver.until_by(&waiting, in_view)?;
    let is_in_view =
        |_: &_| Ok(driver.on_screen()?.tree().get(found.id).is_some_and(|node| node.visible.is_some()));
    if found.visible.is_none() || driver.job.has_sent() || !is_already(driver, &found, is_in_view)? {
        driver.until_by(&waiting, in_view)?;
        driver.job.report(|outcome| outcome.route = outcome.route.or(Some(Route::Accessibility)));
        driver.job.confirmed();
    }
    Ok(())
}

/// Scrolls each list until the selector matches something.
fn search_for(driver: &Driver<'_>, locator: &Locator, selector: &Selector, retry: Retry) -> Attempt<()> {
    let (is_found, name) = (|| has_match(driver, locator), selector.last_name());
    if is_found()? {
        return Ok(());
    }
    let has_item = ask_containers(driver, &mut driver.lock()?, name, retry)?;
    if (has_item && is_found()?) || (scroll_to_page(driver, locator, selector)? && is_found()?) {
        return Ok(());
    }
    let areas = lists(driver.lock()?.tree(), driver.job.backend.pages().is_some());
    if areas.is_empty() {
        return Err(not_found(driver, &mut driver.lock()?, selector, retry));
    }
    loop {
        let size = driver.lock()?.tree().iter().count();
        if scroll_until(driver, &areas, selector.row_words(), &is_found)? {
            return Ok(());
        }
        if driver.job.backend.pages().is_none() || !has_loaded_more(driver, size)? {
            return Err(exhausted(&selector.to_string()).into());
        }
        if driver.progress.is_overdue() && !is_found()? {
            let message = "The page was still loading more rows when time ran out.";
            return fail(ErrorType::Timeout, message, "Give a longer timeout.");
        }
    }
}

/// A page's feed loads more rows when it is scrolled to its end. `size` is the tree's size from before.
fn has_loaded_more(driver: &Driver<'_>, size: usize) -> Attempt<bool> {
    let is_busy = |node: &Node| node.presence != Presence::Hidden && node.element.is(States::BUSY);
    let is_loaded = |_| Ok(!driver.on_screen()?.tree().iter().any(|(_, node)| is_busy(node)));
    driver.holds_within(LOADING_TIME, ErrorType::Timeout.because("The page is busy."), is_loaded)?;
    Ok(driver.on_screen()?.tree().iter().count() > size)
}

/// The areas to search, fullest first: lists and grids, and then anything else that scrolls.
fn lists(tree: &Tree, is_page: bool) -> Vec<Resolved> {
    const TRIED: usize = 3;
    let shown = tree.iter().filter(|(_, node)| node.visible.is_some());
    let rank = |(id, node): (NodeId, &Node)| {
        let rows = tree.children(id).filter(|(_, child)| child.presence == Presence::OnScreen).count();
        let is_list = node.element.role.holds_items()
            || (node.element.role == Role::Group && rows >= 6 && tree.is_in_document(id));
        (is_list || node.element.supports(Patterns::Scroll))
            .then_some((std::cmp::Reverse((is_list, rows)), id))
    };
    let mut ranked: Vec<_> = shown.filter_map(rank).collect();
    ranked.sort_unstable();
    let mut areas = ranked.into_iter().filter_map(|(_, id)| Resolved::of(tree, id));
    let mut tried: Vec<_> = areas.by_ref().take(TRIED).collect();
    // Most of a page's lists do not scroll, and would crowd out a frame that does.
    tried.extend(areas.filter(|area| is_page && area.element.supports(Patterns::Scroll)).take(TRIED));
    tried
}
