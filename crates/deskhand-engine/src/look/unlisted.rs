//! Reads what the live tree leaves out, or says what is missing.

use std::borrow::Cow;

use deskhand_backend::Reach;
use deskhand_base::{Result, Role};
use deskhand_tree::cell::Address;
use deskhand_tree::selector::Locator;
use deskhand_tree::{Children, Detail, Node, NodeId, Presence, States, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::live::TreeGuard;
use crate::pipeline::{Attempt, Driver, containers_to_search, describe, if_supported};

/// Marks the result as partial, with a warning that gives the reason.
pub fn report_partial(driver: &Driver<'_>, partial: Option<String>) {
    if let Some(partial) = partial {
        driver.progress.warn(format!("This is only a part: {partial}."));
        driver.job.report(|outcome| outcome.partial = true);
    }
}

/// The tree with whole values and every item under `top`, and the reason if it is still incomplete. A container with
/// over `most` items is left as it is.
pub fn whole_tree<'t>(
    driver: &Driver<'_>,
    live: &'t TreeGuard<'_>,
    top: Option<NodeId>,
    most: usize,
) -> Attempt<(Cow<'t, Tree>, Option<String>)> {
    let mut added = Vec::new();
    let whole = whole_tree_with_ids(driver, live, top, most, &mut added);
    live.source().forget(&added);
    whole
}

/// Like `whole_tree`, but the backend still knows the `added` elements. The caller makes it forget them.
pub fn whole_tree_with_ids<'t>(
    driver: &Driver<'_>,
    live: &'t TreeGuard<'_>,
    top: Option<NodeId>,
    most: usize,
    added: &mut Vec<NodeId>,
) -> Attempt<(Cow<'t, Tree>, Option<String>)> {
    let mut tree = Cow::Borrowed(live.tree());
    let mut partial = None;
    for container in live.tree().virtual_containers(top) {
        if !add_unlisted(driver, live, &mut tree, container, most, added)? {
            partial.get_or_insert_with(|| lists_only_its_view(live.tree(), container));
        }
    }
    add_whole_values(driver, live, &mut tree, top)?;
    let is_cut = match top {
        Some(top) => tree.subtree(top).any(|(_, node)| node.listed == Children::Cut),
        None => tree.is_cut(),
    };
    Ok((tree, partial.or_else(|| is_cut.then(|| "the tree is cut at a limit".to_owned()))))
}

pub fn add_whole_values(
    driver: &Driver<'_>,
    live: &TreeGuard<'_>,
    tree: &mut Cow<'_, Tree>,
    top: Option<NodeId>,
) -> Result<()> {
    let is_cut = |id: NodeId, node: &Node| {
        node.element.may_be_cut()
            && top.is_none_or(|top| tree.is_within(id, top))
            && live.tree().get(id).is_some()
    };
    let cut: Vec<NodeId> = tree.iter().filter(|(id, node)| is_cut(*id, node)).map(|(id, _)| id).collect();
    cut.into_iter().try_for_each(|id| {
        tree.to_mut().get_mut(id).map_or(Ok(()), |node| read_whole_value(driver, live, id, node))
    })
}

fn read_whole_value(driver: &Driver<'_>, live: &TreeGuard<'_>, id: NodeId, node: &mut Node) -> Result<()> {
    if node.element.may_be_cut()
        && let Some(text) = if_supported(live.source().text(id, driver.progress))?.flatten()
    {
        *node.element.value.as_mut().unwrap_or(&mut node.element.name) = text;
    }
    Ok(())
}

/// Adds the items that `container` keeps out of view, and tells whether it gave them. The caller makes the backend
/// forget the `added` elements.
pub fn add_unlisted(
    driver: &Driver<'_>,
    live: &TreeGuard<'_>,
    tree: &mut Cow<'_, Tree>,
    container: NodeId,
    most: usize,
    added: &mut Vec<NodeId>,
) -> Result<bool> {
    let source = live.source();
    let Some(items) = if_supported(source.all_items(container, most, driver.progress))? else {
        return Ok(false);
    };
    let is_new = |id: &NodeId| live.tree().get(*id).is_none();
    let mut wanted: Vec<NodeId> = items.iter().copied().filter(is_new).collect();
    let mut requested: FxHashSet<NodeId> = wanted.iter().copied().collect();
    let (mut read, mut nested) = (FxHashMap::default(), FxHashSet::default());
    while !wanted.is_empty() {
        let readings =
            source.read(&std::mem::take(&mut wanted), Detail::Full, Reach::These, driver.progress)?;
        for reading in readings.into_iter().filter(|reading| is_new(&reading.id)) {
            wanted.extend(reading.children.iter().filter(|child| is_new(child) && requested.insert(**child)));
            nested.extend(reading.children.iter().copied());
            read.insert(reading.id, reading);
        }
    }

    let tree = tree.to_mut();
    let is_added = |id: &&NodeId| is_new(id) && !nested.contains(*id);
    let first_listed = items.iter().position(|id| !is_new(id)).unwrap_or(0);
    let [before, after] = [&items[..first_listed], &items[first_listed..]]
        .map(|part| part.iter().filter(is_added).copied().collect::<Vec<_>>());
    let mut stack: Vec<_> = before.iter().chain(&after).map(|&id| (id, container)).collect();
    let headers =
        tree.children(container).take_while(|(_, node)| node.element.role == Role::HeaderItem).count();
    if let Some(node) = tree.get_mut(container) {
        node.children.splice(headers..headers, before);
        node.children.extend(after);
    }
    while let Some((id, parent)) = stack.pop() {
        let Some(reading) = read.remove(&id) else { continue };
        stack.extend(reading.children.iter().map(|&child| (child, id)));
        let mut node = Node::new(reading.element, Detail::Full, Some(parent));
        read_whole_value(driver, live, id, &mut node)?;
        let above = tree.get(parent).map(Node::states).unwrap_or_default();
        // Only items report reliably whether they are hidden or just out of view.
        let is_hidden =
            node.element.role.is_item() && node.element.is(States::HIDDEN) || above.contains(States::HIDDEN);
        node.presence = if is_hidden { Presence::Hidden } else { Presence::ScrolledAway };
        node.element.states |= above & States::DISABLED;
        node.children = reading.children;
        tree.insert(id, node);
    }
    added.extend(requested);
    Ok(true)
}

/// Why there may be more matches than `found`. A name that was found only outside a list is taken to be no row's.
pub fn unlisted_matches(tree: &Tree, locator: &Locator, found: &[NodeId]) -> Option<String> {
    let name = if let Locator::Selector(selector) = locator { Some(selector.last_name()) } else { None };
    let may_hold_more = |container: &NodeId| match name {
        Some(None) => true,
        Some(Some(name)) if Address::parse(name).is_some() => false,
        _ => found.iter().any(|id| id != container && tree.is_within(*id, *container)),
    };
    let container = containers_to_search(tree, locator).into_iter().find(may_hold_more);
    match container {
        Some(container) => Some(lists_only_its_view(tree, container)),
        None => tree.is_cut().then(|| "the tree is cut at a limit".to_owned()),
    }
}

pub fn lists_only_its_view(tree: &Tree, container: NodeId) -> String {
    // The box around a page's rows seldom has the list's name or role.
    let mut holders = tree.lineage(container).map(|(_, node)| &node.element).take(4);
    let holder = holders.find(|holder| !matches!(holder.role, Role::Group | Role::Pane));
    let holder =
        holder.filter(|holder| holder.role.holds_items() || Some(*holder) == tree.element(container));
    format!("{} gives only what is in view", holder.map_or_else(|| "a virtual list".to_owned(), describe))
}
