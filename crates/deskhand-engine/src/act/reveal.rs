//! `reveal`, and scrolling an element into view before acting on it.

use deskhand_base::Role;
use deskhand_protocol::verbs;
use deskhand_tree::selector::{Locator, Selector};
use deskhand_tree::{Node, NodeId, Patterns, Presence, Tree};

use crate::live::{Scope, Trust};
use crate::look::pages::scroll_to_page;
use crate::pipeline::actionable::{examine, examine_in_view};
use crate::pipeline::evidence::is_already;
use crate::pipeline::into_view::{ARRIVAL_TIME, exhausted, scroll_until};
use crate::pipeline::resolve::{ask_containers, find_matches, finder_for, not_found};
use crate::pipeline::{Actionability, Attempt, Driver, Job, Resolved, Run, Turn};

impl Run for verbs::Reveal {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let locator = Locator::parse(&self.selector)?;
        job.on_application(&[&locator], |driver| reveal(driver, &locator))
    }
}

pub fn reveal(driver: &Driver<'_>, locator: &Locator) -> Attempt<()> {
    let finder = &finder_for(driver, locator);
    // A list that scrolls smoothly may show the row on its way past, so each attempt searches again.
    let search = |turn| match locator {
        Locator::Selector(selector) => search_for(driver, locator, selector, turn),
        _ => Ok(()),
    };
    let found = driver
        .until(|turn| search(turn).and_then(|()| examine(driver, finder, Actionability::Reachable, turn)))?;
    let waiting = driver.progress.with_timeout(driver.progress.remaining().max(ARRIVAL_TIME));
    let in_view =
        |turn| search(turn).and_then(|()| examine_in_view(driver, finder, Actionability::Reachable, turn));
    driver.until_by(&waiting, in_view)?;
    let is_in_view = |_: &_| {
        let live = driver.look(Scope::OnScreen, Trust::Changes)?;
        Ok(live.tree().get(found.id).is_some_and(|node| node.visible.is_some()))
    };
    if found.visible.is_none() || driver.job.has_sent() || !is_already(driver, &found, is_in_view)? {
        driver.until_by(&waiting, in_view)?;
        driver.job.report(|outcome| {
            outcome.route = outcome.route.or(Some(deskhand_protocol::Route::Accessibility))
        });
        driver.job.confirmed();
    }
    Ok(())
}

/// Scrolls each list until the selector matches something.
fn search_for(driver: &Driver<'_>, locator: &Locator, selector: &Selector, turn: Turn) -> Attempt<()> {
    let is_found = || -> Attempt<bool> {
        let mut live = driver.look(Scope::OnScreen, Trust::Changes)?;
        Ok(!find_matches(driver, &mut live, locator, Turn::Prompted)?.all.is_empty())
    };
    if is_found()? {
        return Ok(());
    }
    let name = selector.last_name();
    if ask_containers(driver, &mut driver.borrow()?, name, turn)? && is_found()? {
        return Ok(());
    }
    if scroll_to_page(driver, locator, selector)? && is_found()? {
        return Ok(());
    }
    let areas = lists(driver.borrow()?.tree());
    if areas.is_empty() {
        return Err(not_found(driver, &mut driver.borrow()?, selector, turn));
    }
    if scroll_until(driver, &areas, name, &is_found)? {
        return Ok(());
    }
    Err(exhausted(&selector.to_string()).into())
}

/// What may hold more than it lists, the fullest first: lists and grids, and else whatever scrolls.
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
