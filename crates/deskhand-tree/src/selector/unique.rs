//! Writes the selector that picks one element, and is the likeliest to pick it again tomorrow.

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
/// Words that so many elements share tell nothing apart.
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
    let mut writer = Writer { index: &index, standings: FxHashMap::default(), common: FxHashMap::default() };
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

/// What a selector finds.
struct Standing {
    /// Its only match, however the window is scrolled.
    sole: Option<usize>,
    /// What `[nth=…]` counts: the equally best, and those with their scrolled-away peers.
    best: Vec<usize>,
    peers: Vec<usize>,
}

struct Writer<'a> {
    index: &'a Index<'a>,
    /// Thousands of like elements try the same selectors, so each is evaluated once.
    standings: FxHashMap<String, Standing>,
    common: FxHashMap<String, bool>,
}

impl Writer<'_> {
    /// Tries its own words, then those inside a named ancestor or a row, then its state, and last its place.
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
            // A sentence there is a notice or a status, which comes and goes.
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
                let texts = self.telling_texts(scope, at);
                steps.extend(
                    texts.into_iter().map(|name| Step { filters: vec![Filter::Has(name)], ..any(element) }),
                );
            }
            steps.into_iter().find_map(|scope| self.if_sole(at, vec![scope, last.clone()]))
        })
    }

    /// The first words in a row that could tell it from the others.
    fn telling_texts(&mut self, row: usize, except: usize) -> Vec<Name> {
        let index = self.index;
        let inside = (row + 1..index.entries[row].end).take(DESCENDANTS_SEARCHED).filter(|&at| at != except);
        let names = inside.filter_map(|at| named(index.element(at))?.name);
        names.filter(|name| !self.is_common(name)).take(TEXTS_TRIED).collect()
    }

    fn is_common(&mut self, name: &Name) -> bool {
        *self
            .common
            .entry(name.folded.clone())
            .or_insert_with(|| self.index.mentioning(name).len() > TOO_COMMON)
    }

    fn standing(&mut self, steps: Vec<Step>) -> (String, &Standing) {
        let selector = Selector { steps };
        let written = selector.to_string();
        let standing = self.standings.entry(written.clone()).or_insert_with(|| {
            let hits = self.index.evaluate(&selector.steps);
            let sole = match self.index.standings(&hits).1[..] {
                [only] => Some(only.at),
                _ => None,
            };
            let (best, peers) = self.index.counted_standings(&hits);
            let [best, peers] = [best, peers].map(|hits| hits.into_iter().map(|hit| hit.at).collect());
            Standing { sole, best, peers }
        });
        (written, standing)
    }

    /// The selector, if it picks the element however the window is scrolled.
    fn if_sole(&mut self, at: usize, steps: Vec<Step>) -> Option<String> {
        let (written, standing) = self.standing(steps);
        (standing.sole == Some(at)).then_some(written)
    }

    fn counted(&mut self, at: usize, steps: Vec<Step>) -> Option<String> {
        let (written, Standing { sole, best, peers }) = self.standing(steps);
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
