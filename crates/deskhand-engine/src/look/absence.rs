//! Proves that nothing matches: in the tree, in the ends of long values, and in the rows that are out of view.

use std::borrow::Cow;
use std::time::Duration;

use deskhand_base::{Error, ErrorType};
use deskhand_tree::cell::Address;
use deskhand_tree::selector::{self, Locator, Selector, role_fit};
use deskhand_tree::{NodeId, Presence, Tree};

use super::ocr::text_is_absent;
use super::pages::scroll_through_pages;
use super::paging::{PageAction, Paged, Paging, page_through, search_time};
use super::unlisted::{add_unlisted, add_whole_values, lists_only_its_view};
use super::wait::unmet;
use crate::live::{Scope, TreeGuard, Trust};
use crate::pipeline::{
    Abort, Attempt, Driver, Retry, containers_to_search, describe, if_supported, listed_matches,
};

const LISTED: usize = 8;
const MOST_ITEMS: usize = 50_000;
/// The time to scroll through a list that did not find the name, since its search may be sensitive to spelling.
const RECHECK_TIME: Duration = Duration::from_secs(2);
const ABSENT: &str = "no such element";

/// What a virtual container holds out of view.
enum Finding {
    Nothing,
    /// A match, described.
    Match(String),
    /// The reason why the container cannot be searched.
    Unknown(String),
}

pub fn is_absent(driver: &Driver<'_>, locator: &Locator, retry: Retry) -> Attempt<()> {
    if let Locator::Ocr(text) = locator {
        return text_is_absent(driver, text);
    }
    let mut live = driver.look(Scope::OnScreen, retry.trust())?;
    check_not_listed(driver, &mut live, locator, retry)?;
    // The live tree may have missed a change that sent no event, so only a fresh read proves that nothing matches.
    driver.refresh(&mut live, Scope::Present, Trust::Nothing)?;
    check_not_listed(driver, &mut live, locator, retry)?;
    if let Some(reason) = why_incomplete(driver, &live) {
        return Err(unmet(unproven(&reason), ABSENT, &reason));
    }
    if let Locator::Selector(selector) = locator
        && selector.reads_values()
    {
        let mut tree = Cow::Borrowed(live.tree());
        add_whole_values(driver, &live, &mut tree, None)?;
        if let Some(found) = first_match(&tree, selector) {
            let error = ErrorType::NotApplied.because(format!("{found} is still there."));
            return Err(unmet(error, ABSENT, &found));
        }
    }
    for container in containers_to_search(live.tree(), locator) {
        let error = match search_unlisted(driver, &mut live, locator, container)? {
            Finding::Nothing => continue,
            Finding::Match(found) => ErrorType::NotApplied
                .because(format!("{found} is still there, out of view."))
                .with_mismatch(ABSENT, found)
                .with_hint("`reveal` scrolls to it."),
            Finding::Unknown(reason) => unproven(&reason).with_mismatch(ABSENT, reason).with_hint(
                "For what is no row, give its role, or name what holds it with `>>`. \
                 For a row, filter the list first, or give a longer timeout.",
            ),
        };
        // A search is too slow to be made once more at the deadline.
        return Err(if driver.progress.is_overdue() { Abort::Failed(error) } else { Abort::NotYet(error) });
    }
    Ok(())
}

fn check_not_listed(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    locator: &Locator,
    retry: Retry,
) -> Attempt<()> {
    let mut found = listed_matches(driver, live, locator)?.all;
    found.retain(|id| live.tree().get(*id).is_some_and(|node| node.presence != Presence::Hidden));
    let Some(first) = found.first().and_then(|id| live.tree().element(*id)) else { return Ok(()) };
    let described = describe(first);
    found.truncate(if retry == Retry::Last { LISTED } else { 0 });
    let candidates = if found.is_empty() { Vec::new() } else { selector::candidates(live.tree(), &found) };
    let error = ErrorType::NotApplied.because(format!("{described} is still there."));
    Err(unmet(error.with_candidates(candidates), ABSENT, &described))
}

/// The reason why the tree cannot prove an absence, if there is one.
fn why_incomplete(driver: &Driver<'_>, live: &TreeGuard<'_>) -> Option<String> {
    let own = match () {
        () if live.tree().is_cut() => Some("the tree is cut at a limit"),
        () if live.is_building() => Some("the application is still building its tree"),
        () if !live.tree().iter().any(|(_, node)| node.parent.is_some()) => {
            Some("the application's tree is empty")
        }
        () => None,
    };
    driver.job.backend.pages().and_then(|pages| pages.loading_reason()).or(own.map(str::to_owned))
}

/// Searches the rows out of view in the cheapest way available: by name, by reading every item, or by scrolling.
fn search_unlisted(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    locator: &Locator,
    container: NodeId,
) -> Attempt<Finding> {
    let mut is_ruled_out = false;
    if let Locator::Selector(selector) = locator {
        if let Some(name) = selector.last_name().filter(|_| names_its_rows(live.tree(), container, selector))
        {
            let is_sheet = is_sheet(live.tree(), container);
            if is_sheet && Address::parse(name).is_none() {
                return Ok(Finding::Nothing);
            }
            let searching = driver.progress.with_timeout(search_time(driver));
            match if_supported(live.source().find_item(container, name, &searching))? {
                Some(Some(item)) => {
                    live.add_found_item(container, item);
                    driver.refresh(live, Scope::Present, Trust::Changes)?;
                    if let Some(found) = first_match(live.tree(), selector) {
                        return Ok(Finding::Match(found));
                    }
                    // Other rows may share a name, but no other cell an address.
                    is_ruled_out = is_sheet;
                }
                Some(None) => is_ruled_out = true,
                None => {}
            }
        }
        let mut tree = Cow::Borrowed(live.tree());
        let mut added = Vec::new();
        let is_whole =
            !is_ruled_out && add_unlisted(driver, live, &mut tree, container, MOST_ITEMS, &mut added)?;
        live.source().forget(&added);
        if is_whole {
            return match first_match(&tree, selector) {
                Some(found) => Ok(Finding::Match(found)),
                None => search_pages(driver, live, selector, container),
            };
        }
    }

    let reason = lists_only_its_view(live.tree(), container);
    let is_editor = live.tree().element(container).is_some_and(|element| element.value.is_some());
    if is_editor && matches!(locator, Locator::Selector(_)) {
        // An editor's value spans pages, so matching page by page proves nothing.
        return Ok(Finding::Unknown(reason));
    }
    let mut found = None;
    let reader = &mut |live: &mut TreeGuard<'_>, _| {
        found = match locator {
            Locator::Selector(selector) => first_match(&with_spare_rows(live.tree(), container), selector),
            _ => {
                let first = listed_matches(driver, live, locator)?.all.first().copied();
                first.and_then(|id| live.tree().element(id)).map(describe)
            }
        };
        Ok(if found.is_some() { PageAction::Stop } else { PageAction::Next })
    };
    let time = if is_ruled_out { RECHECK_TIME } else { search_time(driver) };
    let paged = page_through(driver, live, Paging { container, reads_spare_rows: true, time, reader })?;
    Ok(if is_ruled_out && found.is_none() { Finding::Nothing } else { Finding::of(found, paged, reason) })
}

/// Searches a document's pages for elements that its paragraphs do not include.
fn search_pages(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    selector: &Selector,
    container: NodeId,
) -> Attempt<Finding> {
    let mut found = None;
    let paged = scroll_through_pages(driver, live, container, &mut |tree| {
        found = first_match(tree, selector);
        found.is_some()
    })?;
    Ok(Finding::of(found, paged, lists_only_its_view(live.tree(), container)))
}

impl Finding {
    fn of(found: Option<String>, paged: Paged, reason: String) -> Self {
        match (found, paged) {
            (Some(found), _) => Self::Match(found),
            (None, Paged::Done | Paged::AllListed) => Self::Nothing,
            (None, Paged::TooLong) => Self::Unknown(format!("{reason}, and is too long to scroll through")),
            (None, Paged::Impossible) => Self::Unknown(reason),
        }
    }
}

fn unproven(reason: &str) -> Error {
    ErrorType::NotApplied.because(format!("Nothing matches, but that proves nothing: {reason}."))
}

fn first_match(tree: &Tree, selector: &Selector) -> Option<String> {
    selector.matches(tree).all.first().and_then(|id| tree.element(*id)).map(describe)
}

/// Whether every possible match in the visible rows has its row's name, so that a search by name misses nothing.
fn names_its_rows(tree: &Tree, container: NodeId, selector: &Selector) -> bool {
    let mut could_match = tree
        .row_content(container)
        .filter(|(_, node)| !node.element.name.is_empty() && role_fit(selector.last_role(), node).is_some());
    could_match.all(|(id, node)| {
        let mut holders = tree.lineage(id).take_while(|(above, _)| *above != container);
        holders.any(|(_, item)| item.element.role.is_item() && item.element.name == node.element.name)
    })
}

/// Whether the grid's cells are named by address. They must have values too, unlike a list of codes such as `B7`.
fn is_sheet(tree: &Tree, container: NodeId) -> bool {
    let cells =
        || tree.row_content(container).map(|(_, node)| &node.element).filter(|cell| cell.role.is_item());
    tree.element(container).is_some_and(|grid| grid.role.holds_items())
        && cells().any(|cell| cell.value.as_ref().is_some_and(|value| *value != cell.name))
        && cells().all(|cell| Address::parse(&cell.name).is_some())
}

fn with_spare_rows(tree: &Tree, container: NodeId) -> Cow<'_, Tree> {
    let mut whole = Cow::Borrowed(tree);
    for (id, _) in tree.spare_rows(container).into_iter().flat_map(|row| tree.subtree(row)) {
        if let Some(node) = whole.to_mut().get_mut(id) {
            node.presence = Presence::ScrolledAway;
        }
    }
    whole
}
