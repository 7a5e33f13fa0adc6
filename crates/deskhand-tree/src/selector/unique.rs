//! Generates a selector that matches one element, and is the likeliest to match it in later runs.

use deskhand_base::{Candidate, Role, text};
use rustc_hash::FxHashMap;

use super::index::Index;
use super::matching::shown_name;
use super::{ElementId, Filter, Name, Selector, Step, roles};
use crate::{Element, NodeId, States, Tree};

/// Longer words make a selector that nobody would write, and are mostly content that changes.
const NAME_CHARS: usize = 120;
const ID_CHARS: usize = 40;
/// These bound the work for one element.
const ANCESTORS_TRIED: usize = 12;
const TEXTS_TRIED: usize = 3;
const DESCENDANTS_SEARCHED: usize = 40;
/// A text that more elements than this share is not used to distinguish them.
const TOO_COMMON: usize = 16;

pub fn unique(tree: &Tree, id: NodeId) -> String {
    unique_many(tree, &[id]).remove(0)
}

/// For a hidden element, the selector is one that would find it once it is shown.
pub fn unique_many(tree: &Tree, ids: &[NodeId]) -> Vec<String> {
    // Listing every word costs about as much as this many scans.
    let index = if ids.len() > 8 { Index::for_many_lookups(tree) } else { Index::new(tree) };
    let mut places: FxHashMap<NodeId, Option<usize>> = ids.iter().map(|&id| (id, None)).collect();
    for (at, entry) in index.entries.iter().enumerate() {
        places.entry(entry.id).and_modify(|place| *place = Some(at));
    }
    let mut writer = Writer { index: &index, rankings: FxHashMap::default(), common: FxHashMap::default() };
    let write = |&id: &NodeId| {
        let written = match places[&id] {
            Some(at) => writer.write(at),
            None => {
                tree.element(id).map(|element| named(element).unwrap_or_else(|| any(element)).to_string())
            }
        };
        written.unwrap_or_else(|| ElementId::of(tree, id).to_string())
    };
    ids.iter().map(write).collect()
}

pub fn candidate(tree: &Tree, id: NodeId) -> Candidate {
    candidates(tree, &[id]).remove(0)
}

pub fn candidates(tree: &Tree, ids: &[NodeId]) -> Vec<Candidate> {
    let describe = |(&id, selector): (&NodeId, String)| {
        let element = tree.element(id).cloned().unwrap_or_default();
        Candidate {
            selector,
            control_type: element.role,
            name: shown_name(&element).trim().to_owned(),
            automation_id: element.automation_id,
            bounding_rect: element.bounds.filter(|bounds| !bounds.is_empty()),
            note: None,
        }
    };
    ids.iter().zip(unique_many(tree, ids)).map(describe).collect()
}

/// The matches of a selector.
struct Ranking {
    /// The only match, however the window is scrolled.
    sole: Option<usize>,
    /// The lists that `[nth=…]` counts in: the best matches, and the same with their scrolled-away peers.
    best: Vec<usize>,
    peers: Vec<usize>,
}

struct Writer<'a> {
    index: &'a Index<'a>,
    /// Thousands of like elements try the same selectors, so each is evaluated once.
    rankings: FxHashMap<String, Ranking>,
    common: FxHashMap<String, bool>,
}

impl Writer<'_> {
    /// Tries the element's own texts, then those within a named ancestor or a row, then its state, and last its
    /// position.
    fn write(&mut self, at: usize) -> Option<String> {
        let element = self.index.element(at);
        let own = self.own_steps(at);
        if let Some(written) = own.iter().find_map(|step| self.if_sole(at, vec![step.clone()])) {
            return Some(written);
        }
        let mut last = named(element).or_else(|| own.into_iter().next()).unwrap_or_else(|| any(element));
        if let Some(written) = self.if_sole(at, vec![last.clone()]).or_else(|| self.scoped(at, &last)) {
            return Some(written);
        }
        if element.is(States::DISABLED) {
            last.filters.push(Filter::With(States::DISABLED));
        }
        let root = self.index.entries[at].root;
        let window = named(self.index.element(root)).filter(|_| root != at);
        self.counted(at, vec![last.clone()]).or_else(|| self.counted(at, vec![window?, last]))
    }

    fn own_steps(&self, at: usize) -> Vec<Step> {
        let element = self.index.element(at);
        let id = element.automation_id.as_str();
        let beside = (roles::is_field(element) && text::is_blank(&element.name))
            .then(|| self.index.label_beside(at))
            .flatten()
            .map(|label| shown_name(self.index.element(label)))
            // A sentence beside a field is a temporary notice or status, not a label.
            .filter(|words| !words.trim_end().ends_with(['.', '!']))
            .unwrap_or_default();
        let (first, last) = if looks_chosen(id) { (id, "") } else { ("", id) };
        let words = [first, shown_name(element), &element.label, beside, last];
        words.into_iter().filter_map(|words| step(element.role, words)).collect()
    }

    fn scoped(&mut self, at: usize, last: &Step) -> Option<String> {
        let index = self.index;
        let root = index.entries[at].root;
        let mut above: Vec<usize> = index.ancestors(at).take(ANCESTORS_TRIED).collect();
        if at != root && above.last() != Some(&root) {
            above.push(root);
        }
        above.into_iter().find_map(|scope| {
            let element = index.element(scope);
            let by_id =
                looks_chosen(&element.automation_id).then(|| step(element.role, &element.automation_id));
            let mut steps: Vec<Step> = by_id.flatten().into_iter().chain(named(element)).collect();
            steps.retain(|step| step.name.as_ref().is_some_and(|name| !self.is_common(name)));
            if element.role.is_item() || element.role == Role::Group {
                let having = |name| Step { filters: vec![Filter::Has(name)], ..any(element) };
                steps.extend(self.distinguishing_texts(scope, at).into_iter().map(having));
            }
            steps.into_iter().find_map(|scope| self.if_sole(at, vec![scope, last.clone()]))
        })
    }

    /// The first texts in a row that could distinguish it from other rows.
    fn distinguishing_texts(&mut self, row: usize, except: usize) -> Vec<Name> {
        let index = self.index;
        let inside = (row + 1..index.entries[row].end).take(DESCENDANTS_SEARCHED).filter(|&at| at != except);
        let names = inside.filter_map(|at| named(index.element(at))?.name);
        names.filter(|name| !self.is_common(name)).take(TEXTS_TRIED).collect()
    }

    fn is_common(&mut self, name: &Name) -> bool {
        let is_common = || self.index.mentioning(name).len() > TOO_COMMON;
        *self.common.entry(name.folded.clone()).or_insert_with(is_common)
    }

    fn ranking(&mut self, steps: Vec<Step>) -> (String, &Ranking) {
        let selector = Selector { steps };
        let written = selector.to_string();
        let ranking = self.rankings.entry(written.clone()).or_insert_with(|| {
            let hits = self.index.evaluate(&selector.steps);
            let sole = match self.index.rankings(&hits).1[..] {
                [only] => Some(only.at),
                _ => None,
            };
            let (best, peers) = self.index.nth_rankings(&hits);
            let [best, peers] = [best, peers].map(|hits| hits.into_iter().map(|hit| hit.at).collect());
            Ranking { sole, best, peers }
        });
        (written, ranking)
    }

    /// The selector, if it picks the element however the window is scrolled.
    fn if_sole(&mut self, at: usize, steps: Vec<Step>) -> Option<String> {
        let (written, ranking) = self.ranking(steps);
        (ranking.sole == Some(at)).then_some(written)
    }

    fn counted(&mut self, at: usize, steps: Vec<Step>) -> Option<String> {
        let (written, Ranking { sole, best, peers }) = self.ranking(steps);
        let beyond = || peers.binary_search(&at).ok().filter(|&place| place >= best.len());
        let place = best.binary_search(&at).ok().or_else(beyond)?;
        Some(if *sole == Some(at) { written } else { format!("{written}{}", Filter::Nth(place + 1)) })
    }
}

fn step(role: Role, words: &str) -> Option<Step> {
    let words = words.trim();
    (!text::is_blank(words) && words.chars().nth(NAME_CHARS).is_none()).then(|| Step {
        role: Some(role),
        name: Some(Name::new(words)),
        filters: Vec::new(),
    })
}

fn named(element: &Element) -> Option<Step> {
    step(element.role, shown_name(element)).or_else(|| step(element.role, &element.label))
}

fn any(element: &Element) -> Step {
    Step { role: Some(element.role), ..Step::default() }
}

/// Whether a programmer chose this id. Generated ones, such as `:r1:` or `view_4711`, change between runs.
fn looks_chosen(id: &str) -> bool {
    let has_serial = id.as_bytes().windows(3).any(|run| run.iter().all(u8::is_ascii_digit));
    id.len() <= ID_CHARS && id.starts_with(char::is_alphabetic) && !has_serial
}
