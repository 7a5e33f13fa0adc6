//! `reveal`: searches lists and documents for an element, and scrolls it into view.

use deskhand_base::Role;
use deskhand_protocol::{Route, verbs};
use deskhand_tree::selector::{Locator, Selector};
use deskhand_tree::{Node, NodeId, Patterns, Presence, Tree};

use crate::look::pages::scroll_to_page;
use crate::pipeline::{
    ARRIVAL_TIME, Actionability, Attempt, Driver, Job, Resolved, Retry, Run, ask_containers, examine,
    examine_in_view, exhausted, finder_for, has_match, is_already, not_found, scroll_until,
};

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
    let areas = lists(driver.lock()?.tree());
    if areas.is_empty() {
        return Err(not_found(driver, &mut driver.lock()?, selector, retry));
    }
    if scroll_until(driver, &areas, selector.row_words(), &is_found)? {
        return Ok(());
    }
    Err(exhausted(&selector.to_string()).into())
}

/// The areas to search, fullest first: lists and grids, and then anything else that scrolls.
fn lists(tree: &Tree) -> Vec<Resolved> {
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
    ranked.into_iter().take(TRIED).filter_map(|(_, id)| Resolved::of(tree, id)).collect()
}
