//! Near misses for a selector that finds nothing.

use deskhand_base::{Candidate, Role, text};
use rustc_hash::FxHashSet;

use super::index::Index;
use super::matching::{fit, shown_name};
use super::ranking::Hit;
use super::{Name, Selector, Step, roles, unique};
use crate::{Node, NodeId, Presence, Tree};

const MISSES: usize = 6;
/// Names that share less than this are not offered as misspellings.
const SIMILARITY: f64 = 0.6;
/// Comparing longer names letter by letter is slow, and nobody misspells those by hand.
const COMPARED_BYTES: usize = 80;

/// Ordered from most to least likely.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    Excluded,
    Hidden,
    OtherRole,
    ByValue,
    RoleAsName,
    Longer,
    /// How many hundredths of the name differ.
    Similar(u8),
    OnlyRole,
}

impl Selector {
    /// The elements that come closest to the first step that finds nothing, the likeliest first.
    pub fn nearest_misses(&self, tree: &Tree) -> Vec<Candidate> {
        let index = Index::new(tree);
        let mut scopes: Option<Vec<Hit>> = None;
        for step in &self.steps {
            let hits = index.step(step, scopes.as_deref());
            if hits.is_empty() {
                return misses_of(step, scopes.as_deref(), &index, tree);
            }
            scopes = Some(hits);
        }
        Vec::new()
    }
}

fn misses_of(step: &Step, scopes: Option<&[Hit]>, index: &Index<'_>, tree: &Tree) -> Vec<Candidate> {
    let (excluded, reason) = excluded(step, scopes, index);
    let mut misses: Vec<_> =
        excluded.iter().map(|hit| (Miss::Excluded, false, index.is_away(hit.at), index.id(hit.at))).collect();
    let found: FxHashSet<NodeId> =
        index.head(step.role, step.name.as_ref()).iter().map(|hit| index.id(hit.at)).collect();
    for (id, node) in tree.iter().filter(|(id, _)| !found.contains(id)) {
        if let Some(miss) = miss(step, node) {
            let other_role = roles::fit(step.role, node).is_none();
            misses.push((miss, other_role, node.presence != Presence::OnScreen, id));
        }
    }
    if misses.iter().any(|&(miss, ..)| miss != Miss::OnlyRole) {
        misses.retain(|&(miss, ..)| miss != Miss::OnlyRole);
    }
    // Rank hidden elements last among weak misses: a large application nearly always hides something similar.
    let is_hidden = |id: NodeId| tree.get(id).is_some_and(|node| node.presence == Presence::Hidden);
    misses.sort_by_key(|&(miss, other_role, away, id)| {
        (miss >= Miss::Longer && is_hidden(id), miss, other_role, away)
    });
    let mut kept: Vec<(Miss, NodeId)> = Vec::new();
    for (miss, _, _, id) in misses {
        let is_caption = tree.get(id).is_some_and(|node| {
            node.element.role == Role::Text && kept.iter().any(|&(_, owner)| node.parent == Some(owner))
        });
        if !is_caption {
            kept.push((miss, id));
        }
        if kept.len() == MISSES {
            break;
        }
    }
    let ids: Vec<NodeId> = kept.iter().map(|&(_, id)| id).collect();
    let mut candidates = unique::candidates(tree, &ids);
    for (candidate, (miss, id)) in candidates.iter_mut().zip(kept) {
        let difference = match miss {
            Miss::Excluded => Some(reason.clone()),
            Miss::Hidden => None,
            Miss::OtherRole => Some("has another role".into()),
            Miss::ByValue => Some("has this as its value, not its name".into()),
            Miss::RoleAsName => Some("has this role, but a bare word is a name".into()),
            Miss::Longer => Some("has a longer name".into()),
            Miss::Similar(_) => Some("has a similar name".into()),
            Miss::OnlyRole => Some("has another name".into()),
        };
        let notes: Vec<String> = difference.into_iter().chain(hiding_place(tree, id)).collect();
        candidate.note = Some(notes.join(", "));
    }
    candidates
}

/// The elements of the right role and name that the scope or a filter excluded, and the reason.
fn excluded(step: &Step, scopes: Option<&[Hit]>, index: &Index<'_>) -> (Vec<Hit>, String) {
    let unfiltered = Step { filters: Vec::new(), ..step.clone() };
    let mut hits = index.step(&unfiltered, scopes);
    if hits.is_empty() {
        let elsewhere = index.without_duplicates(&index.step(&unfiltered, None));
        return (elsewhere, "is not inside the step before".into());
    }
    for filter in &step.filters {
        let passed = index.filter(hits.clone(), filter);
        if passed.is_empty() {
            return (index.without_duplicates(&hits), format!("does not pass {filter}"));
        }
        hits = passed;
    }
    Default::default()
}

fn miss(step: &Step, node: &Node) -> Option<Miss> {
    if fit(node, step.role, step.name.as_ref()).is_some() {
        return Some(Miss::Hidden);
    }
    let name = step.name.as_ref().filter(|name| !name.folded.is_empty())?;
    let element = &node.element;
    let is_shown = node.presence != Presence::Hidden;
    if fit(node, None, Some(name)).is_some() {
        return Some(Miss::OtherRole);
    }
    if element.value.as_deref().is_some_and(|value| name.is_spelling_of(value, &mut String::new())) {
        return Some(Miss::ByValue);
    }
    if is_shown && step.role.is_none() && roles::named(&name.written) == Some(Some(element.role)) {
        return Some(Miss::RoleAsName);
    }
    let words = [shown_name(element), &element.label, &element.automation_id];
    let resembling = words.into_iter().filter_map(|words| resemblance(name, words)).min();
    resembling.or((is_shown && step.role == Some(element.role)).then_some(Miss::OnlyRole))
}

fn resemblance(wanted: &Name, words: &str) -> Option<Miss> {
    let mut buffer = String::new();
    let [_, _, name] = text::spellings(words, &mut buffer);
    let wanted = wanted.folded.as_str();
    let starts_word = |(at, _): (usize, &str)| !name[..at].ends_with(char::is_alphanumeric);
    let without_colon = wanted.strip_suffix(':').filter(|rest| !rest.is_empty()).unwrap_or(wanted);
    if name != without_colon && name.match_indices(without_colon).any(starts_word) {
        return Some(Miss::Longer);
    }
    let (shorter, longer) = (name.len().min(wanted.len()), name.len().max(wanted.len()));
    let comparable = longer <= COMPARED_BYTES && shorter * 2 >= longer;
    let letters = name.chars().count().max(wanted.chars().count());
    let similarity =
        if comparable { 1.0 - strsim::osa_distance(wanted, name) as f64 / letters as f64 } else { 0.0 };
    let is_first_words =
        name.len() > 2 && wanted.strip_prefix(name).is_some_and(|rest| rest.starts_with(' '));
    (similarity >= SIMILARITY || is_first_words).then_some(Miss::Similar((100.0 - similarity * 100.0) as u8))
}

/// Says what to open to show a hidden element.
fn hiding_place(tree: &Tree, id: NodeId) -> Option<String> {
    tree.get(id).filter(|node| node.presence == Presence::Hidden)?;
    let above = || tree.ancestors(id).map(|(_, node)| &node.element);
    let mut menus: Vec<&str> =
        above().filter(|element| element.role == Role::MenuItem).map(|element| element.name.trim()).collect();
    menus.reverse();
    let opener = above().find(|element| matches!(element.role, Role::ComboBox | Role::TabItem));
    Some(match opener {
        _ if !menus.is_empty() => {
            format!("hidden in the closed menu {}", text::excerpt(&menus.join(" > "), 80))
        }
        Some(tab) if tab.role == Role::TabItem => {
            format!("hidden on the tab {}", text::excerpt(tab.name.trim(), 80))
        }
        Some(_) => "hidden in a closed drop-down list".into(),
        None => "hidden".into(),
    })
}
