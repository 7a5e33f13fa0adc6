//! Resolves a locator to elements, and builds the errors for no match and for several.

use std::fmt::Display;

use deskhand_base::text::{excerpt, quote, same_name};
use deskhand_base::{Error, ErrorType, Point, Role};
use deskhand_os::lock;
use deskhand_tree::cell::Address;
use deskhand_tree::selector::{self, Locator, Matches, Selector};
use deskhand_tree::{Node, NodeId, Presence, Tree};

use super::{Abort, Attempt, Driver, Job, Resolved, Retry, fail, query_page, unknown_ref};
use crate::live::{Scope, TreeGuard, Trust};
use crate::view::hit;

const LISTED_TIES: usize = 10;
const LISTED_CHOICES: usize = 25;

/// Picks an element from a tree whose on-screen part is current.
pub(crate) type Finder<'f> = &'f dyn Fn(&mut TreeGuard<'_>, Retry) -> Attempt<NodeId>;

impl Job<'_> {
    pub fn likely_typo(&self) -> Option<String> {
        selector::likely_typo(self.request.command.selector()?)
    }
}

pub fn resolve_one(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    locator: &Locator,
    retry: Retry,
) -> Attempt<NodeId> {
    if let Some(pinned) = driver.job.secret_use.pinned.get() {
        return finder_of_id(pinned)(live, retry);
    }
    let best = find_matches(driver, live, locator, retry)?.best;
    let selector: &dyn Display = match locator {
        Locator::Selector(selector) => selector,
        Locator::Query(query) => query,
        _ => return best.first().copied().ok_or_else(|| missing_error(driver, live, locator, retry)),
    };
    match best[..] {
        [only] => {
            driver.last_match.replace(Some((selector.to_string(), only)));
            Ok(only)
        }
        [] => field_without_caption(driver, live.tree(), selector)
            .ok_or_else(|| missing_error(driver, live, locator, retry)),
        // While a toolkit rebuilds a view, the old and the new are both there for a moment.
        _ if retry == Retry::OnChange && !driver.progress.is_overdue() => {
            Err(Abort::NotYet(ambiguous(selector, best.len())))
        }
        _ => {
            let candidates = selector::candidates(live.tree(), &best[..best.len().min(LISTED_TIES)]);
            Err(ambiguous(selector, best.len()).with_candidates(candidates).into())
        }
    }
}

/// The field that this selector has just named by its caption, if scrolling to the field took the caption out of view.
fn field_without_caption(driver: &Driver<'_>, tree: &Tree, selector: &dyn Display) -> Option<NodeId> {
    let (written, id) = driver.last_match.borrow().clone()?;
    let is_unnamed_field =
        tree.get(id).is_some_and(|node| node.element.name.is_empty() && node.presence == Presence::OnScreen);
    // A row may have been given other content by the scroll.
    let is_in_row = tree.lineage(id).any(|(_, node)| node.element.role.is_item());
    (written == selector.to_string()
        && driver.scrolled_to.get() == Some(id)
        && is_unnamed_field
        && !is_in_row)
        .then_some(id)
}

pub fn has_match(driver: &Driver<'_>, locator: &Locator) -> Attempt<bool> {
    Ok(!find_matches(driver, &mut driver.on_screen()?, locator, Retry::OnChange)?.all.is_empty())
}

/// Reads as much more of the tree as it takes to be sure of the best matches.
pub fn find_matches(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    locator: &Locator,
    retry: Retry,
) -> Attempt<Matches> {
    let matches = listed_matches(driver, live, locator)?;
    let Locator::Selector(selector) = locator else { return Ok(matches) };
    // A bare word is far more often a button that is late than a row, and rows are slow to search.
    let may_be_item =
        |name: &&str| selector.last_role().map_or(Address::parse(name).is_some(), Role::is_item);
    let item = selector.last_name().filter(may_be_item);
    let is_given = matches.all.is_empty() && ask_containers(driver, live, item, retry)?;
    Ok(if is_given { selector.matches(live.tree()) } else { matches })
}

/// Like `find_matches`, without asking virtual containers for items.
pub fn listed_matches(driver: &Driver<'_>, live: &mut TreeGuard<'_>, locator: &Locator) -> Attempt<Matches> {
    let single = |id| Matches { best: Vec::from_iter(id), all: Vec::from_iter(id), settled: true };
    let selector = match locator {
        Locator::Selector(selector) => selector,
        Locator::Ref(number) => {
            return Ok(single(lock(&driver.application.refs).resolve(*number, live.tree())));
        }
        Locator::ElementId(id) => return Ok(single(id.find(live.tree()))),
        Locator::Point(point) => {
            add_cell_at(driver, live, *point)?;
            let windows = driver.windows()?;
            let window = hit::topmost(&windows, *point);
            return Ok(single(window.and_then(|window| hit::element_at(live.tree(), window, *point))));
        }
        Locator::Query(query) => return query_page(driver, live, query),
        Locator::Ocr(_) => {
            let verb = driver.job.request.command.verb();
            let message = format!("`{verb}` needs an element, and an `ocr:` selector finds only text.");
            let hint = "Use it with `click`, `hover`, `drag`, `scroll`, `type`, `find`, `text` or `wait`.";
            return fail(ErrorType::InvalidParameter, message, hint);
        }
    };
    let mut matches = selector.matches(live.tree());
    let is_on_screen =
        |id: &NodeId| live.tree().get(*id).is_some_and(|node| node.presence == Presence::OnScreen);
    if !matches.settled || !matches.best.first().is_some_and(is_on_screen) {
        driver.refresh(live, Scope::Present, Trust::Changes)?;
        matches = selector.matches(live.tree());
    }
    if live.tree().is_cut() {
        driver.progress.warn("The tree is cut at a limit, so an element beyond it cannot be found.");
    }
    Ok(matches)
}

/// A sheet lists an empty cell only when it is asked for it.
fn add_cell_at(driver: &Driver<'_>, live: &mut TreeGuard<'_>, point: Point) -> Attempt<()> {
    for container in live.tree().virtual_containers(None) {
        if live.tree().get(container).and_then(|node| node.visible).is_some_and(|area| area.contains(point))
            && let Some(cell) = live.source().cell_at(container, point, driver.progress)?
        {
            live.add_found_item(container, cell);
            driver.refresh(live, Scope::OnScreen, Trust::Changes)?;
        }
    }
    Ok(())
}

/// Asks each virtual container for an item that is not in view, and tells whether one had it.
pub fn ask_containers(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    name: Option<&str>,
    retry: Retry,
) -> Attempt<bool> {
    let is_new = |name: &&str| !driver.sought_items.borrow().iter().any(|sought| sought == name);
    let Some(name) = name.filter(|name| retry == Retry::Last || is_new(name)) else { return Ok(false) };
    for container in live.tree().virtual_containers(None) {
        driver.sought_items.borrow_mut().push(name.to_owned());
        match live.source().find_item(container, name, driver.progress) {
            Ok(Some(item)) => {
                driver.progress.log("a virtual container gave the item");
                live.add_found_item(container, item);
                driver.refresh(live, Scope::Present, Trust::Changes)?;
                return Ok(true);
            }
            Ok(None) => {}
            Err(error) if error.is(ErrorType::PatternNotSupported) || error.is(ErrorType::ElementStale) => {
                driver.progress.log("a virtual list cannot be searched: only its items in view were seen");
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// The error for a locator that has no match.
pub fn missing_error(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    locator: &Locator,
    retry: Retry,
) -> Abort {
    match locator {
        Locator::Selector(selector) => not_found(driver, live, selector, retry),
        Locator::Query(query) => Abort::NotYet(
            ErrorType::ElementNotFound
                .because(format!("Nothing matches {query}."))
                .with_mismatch(query.to_string(), "no such element")
                .with_hint("Take a snapshot to see what is there."),
        ),
        Locator::Point(point) => Abort::NotYet(
            ErrorType::ElementNotFound
                .because(format!("The application has no element at {point}."))
                .with_hint("`windows` says where its windows are."),
        ),
        _ => stale(locator).into(),
    }
}

pub fn not_found(driver: &Driver<'_>, live: &mut TreeGuard<'_>, selector: &Selector, retry: Retry) -> Abort {
    let mut error = ErrorType::ElementNotFound.because(format!("Nothing matches {selector}."));
    if retry != Retry::Last {
        return Abort::NotYet(error);
    }
    // A hidden element is often the nearest miss.
    if let Err(error) = driver.refresh(live, Scope::All, Trust::Changes) {
        return error.into();
    }
    error.suggestion = selector.repair(live.tree());
    let candidates = selector.nearest_misses(live.tree());
    let hint = match candidates.is_empty() {
        true => {
            "Take a snapshot to see what is there. For a row of a long list, use `reveal`; for text that is \
 drawn but in no element, `ocr:TEXT`."
        }
        false => "A name must match as a whole. If a candidate is the one that you mean, use its selector.",
    };
    let error = error.with_mismatch(selector.to_string(), "no such element").with_candidates(candidates);
    Abort::NotYet(error.with_hint(driver.job.likely_typo().unwrap_or_else(|| hint.to_owned())))
}

/// A finder for an element that is already known.
pub fn finder_of_id(id: NodeId) -> impl Fn(&mut TreeGuard<'_>, Retry) -> Attempt<NodeId> {
    move |live, _| live.tree().get(id).map(|_| id).ok_or_else(|| Error::element_gone().into())
}

/// The item's id, or that of the item that has replaced it: Qt makes a tree's cells anew each time that it lists them.
pub fn current_id(tree: &Tree, item: &Resolved) -> Option<NodeId> {
    if tree.get(item.id).is_some() {
        return Some(item.id);
    }
    let own = &item.element;
    let alike = tree
        .subtree(item.root)
        .filter(|(_, node)| node.element.role == own.role && node.element.name == own.name);
    match alike.collect::<Vec<_>>()[..] {
        [(only, _)] => Some(only),
        ref several => several
            .iter()
            .find(|(_, node)| own.bounds.is_some() && node.element.bounds == own.bounds)
            .map(|(id, _)| *id),
    }
}

pub fn finder_of_item(item: &Resolved) -> impl Fn(&mut TreeGuard<'_>, Retry) -> Attempt<NodeId> {
    move |live, _| current_id(live.tree(), item).ok_or_else(|| Error::element_gone().into())
}

pub fn finder_for<'f>(
    driver: &'f Driver<'_>,
    locator: &'f Locator,
) -> impl Fn(&mut TreeGuard<'_>, Retry) -> Attempt<NodeId> + 'f {
    move |live, retry| resolve_one(driver, live, locator, retry)
}

/// The elements under `top` that are of a `wanted` role and show `name`, themselves or in a text inside.
pub fn named_within(tree: &Tree, top: NodeId, name: &str, wanted: impl Fn(Role) -> bool) -> Vec<NodeId> {
    let mut found = Vec::new();
    for (id, node) in tree.subtree(top).skip(1) {
        let element = &node.element;
        let is_named = |text: &String| !text.is_empty() && same_name(name, text);
        if !(is_named(&element.name) || (element.name.is_empty() && is_named(&element.label))) {
            continue;
        }
        let holders = tree.ancestors(id).take_while(|(above, _)| *above != top && element.role == Role::Text);
        let holder = [(id, node)].into_iter().chain(holders).find(|(_, node)| wanted(node.element.role));
        found.extend(holder.map(|(id, _)| id).filter(|id| found.last() != Some(id)));
    }
    found
}

/// The error for a menu or list that lacks the `wanted` item. `holder` starts a sentence.
pub fn not_among<'t>(
    what: &str,
    wanted: &str,
    holder: &str,
    others: impl Iterator<Item = &'t Node>,
) -> Abort {
    let names = others.map(|node| &node.element.name).filter(|name| !name.is_empty());
    let names = names.take(LISTED_CHOICES).map(|name| excerpt(name, 40)).collect::<Vec<_>>().join(", ");
    let hint = match names.is_empty() {
        true => format!("No {what} is shown at all. Take a snapshot to see what is there."),
        false => format!("{holder} has {names}."),
    };
    let error = ErrorType::ElementNotFound.because(format!("There is no {what} {}.", quote(wanted)));
    Abort::NotYet(error.with_mismatch(wanted, names).with_hint(hint))
}

/// The error for several items of one name.
pub fn one_of_several(what: &str, name: &str, tree: &Tree, found: &[NodeId]) -> Abort {
    ErrorType::MultipleMatches
        .because(format!("{} {what}s are named {}.", found.len(), quote(name)))
        .with_candidates(selector::candidates(tree, &found[..found.len().min(LISTED_TIES)]))
        .with_hint("Click the one that you mean, by its candidate's selector.")
        .into()
}

fn ambiguous(selector: &dyn Display, count: usize) -> Error {
    ErrorType::MultipleMatches
        .because(format!("{count} elements match {selector} equally well."))
        .with_hint("Use a candidate's selector, or narrow it with `>>`, `[has=…]`, `[near=…]` or `[nth=…]`.")
}

fn stale(locator: &Locator) -> Error {
    match locator {
        Locator::Ref(number) => unknown_ref(*number),
        Locator::ElementId(id) => ErrorType::ElementStale
            .because(format!("The element id {} names no element now.", quote(&id.to_string())))
            .with_hint("Find the element again."),
        _ => Error::element_gone(),
    }
}

/// The virtual containers whose items out of view could match.
pub fn containers_to_search(tree: &Tree, locator: &Locator) -> Vec<NodeId> {
    let mut containers = tree.virtual_containers(None);
    containers.retain(|&container| match locator {
        Locator::Selector(selector) => selector.may_match_unlisted(tree, container),
        Locator::Query(query) => query.may_match_unlisted(tree, container),
        _ => false,
    });
    containers
}
