//! The non-hidden elements of a tree as a flat list, so that a containment test compares two indexes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use deskhand_base::{Role, text};
use rustc_hash::FxHashMap;

use super::Name;
use super::layout::Layout;
use super::ranking::Hit;
use crate::{Element, Node, NodeId, Presence, Tree};

pub struct Entry<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub parent: Option<usize>,
    /// The index after the entry's last descendant.
    pub end: usize,
    /// The index of the entry's window.
    pub root: usize,
    /// 0 outside any dialog or pop-up. The topmost dialog or pop-up has the highest number.
    pub layer: usize,
}

type Head = (Option<Role>, Option<Name>);

pub struct Index<'a> {
    pub tree: &'a Tree,
    /// In tree order. An index into this list is called `at`.
    pub entries: Vec<Entry<'a>>,
    /// Maps every spelling of every text to its entries. Built only for many look-ups, as one is quicker as a scan.
    words: Option<FxHashMap<String, Vec<usize>>>,
    pub heads: RefCell<FxHashMap<Head, Rc<[Hit]>>>,
    /// The rows of each table that has been asked about, each as its parts.
    pub grid_rows: RefCell<FxHashMap<usize, Vec<Vec<usize>>>>,
    layout: OnceCell<Layout>,
}

impl<'a> Index<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let layers: FxHashMap<NodeId, usize> = tree.layers().into_iter().zip(1..).collect();
        let mut entries: Vec<Entry<'a>> = Vec::with_capacity(tree.len());
        let roots = tree.roots().iter().rev().filter_map(|&id| Some((id, tree.get(id)?, None::<usize>, 0)));
        let mut stack: Vec<_> = roots.collect();
        while let Some((id, node, parent, around)) = stack.pop() {
            if node.presence == Presence::Hidden {
                continue;
            }
            let at = entries.len();
            let inside = layers.get(&id).map_or(around, |&layer| layer.max(around));
            // An item that holds its open menu is not itself in that menu.
            let layer = if node.element.role == Role::MenuItem { around } else { inside };
            let root = parent.map_or(at, |parent| entries[parent].root);
            entries.push(Entry { id, node, parent, end: at + 1, root, layer });
            stack.extend(tree.children(id).rev().map(|(child, node)| (child, node, Some(at), inside)));
        }
        for at in (0..entries.len()).rev() {
            if let Some(parent) = entries[at].parent {
                entries[parent].end = entries[parent].end.max(entries[at].end);
            }
        }
        Self {
            tree,
            entries,
            words: None,
            heads: RefCell::default(),
            grid_rows: RefCell::default(),
            layout: OnceCell::new(),
        }
    }

    pub fn for_many_lookups(tree: &'a Tree) -> Self {
        let mut index = Self::new(tree);
        let mut words: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        let mut buffer = String::new();
        for (at, entry) in index.entries.iter().enumerate() {
            for text in texts(&entry.node.element) {
                for spelling in text::spellings(text, &mut buffer) {
                    match words.get_mut(spelling) {
                        Some(places) if places.last() == Some(&at) => {}
                        Some(places) => places.push(at),
                        None => drop(words.insert(spelling.to_owned(), vec![at])),
                    }
                }
            }
        }
        index.words = Some(words);
        index
    }

    pub fn id(&self, at: usize) -> NodeId {
        self.entries[at].id
    }

    pub fn element(&self, at: usize) -> &'a Element {
        &self.entries[at].node.element
    }

    pub fn is_away(&self, at: usize) -> bool {
        self.entries[at].node.presence != Presence::OnScreen
    }

    /// Whether `inner` lies under `outer`.
    pub fn encloses(&self, outer: usize, inner: usize) -> bool {
        outer < inner && inner < self.entries[outer].end
    }

    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.entries[at].parent, |&above| self.entries[above].parent)
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of_labels(self))
    }

    /// The elements that have this name, id, label or value, in tree order.
    pub fn mentioning(&self, name: &Name) -> Vec<usize> {
        if let Some(words) = &self.words {
            return words.get(&name.folded).cloned().unwrap_or_default();
        }
        let mut buffer = String::new();
        let mut is_it = |text: &str| name.is_spelling_of(text, &mut buffer);
        (0..self.entries.len()).filter(|&at| texts(self.element(at)).any(&mut is_it)).collect()
    }

    /// The elements that show these words as their name or value, in tree order.
    pub fn showing(&self, name: &Name) -> Vec<usize> {
        let mut buffer = String::new();
        let mut places = self.mentioning(name);
        places.retain(|&at| {
            let element = self.element(at);
            name.is_spelling_of(&element.name, &mut buffer)
                || name.is_spelling_of(element.text(), &mut buffer)
        });
        places
    }
}

impl Name {
    pub fn is_spelling_of(&self, text: &str, buffer: &mut String) -> bool {
        // Fast path without folding: most texts differ at an ASCII letter that no combining accent follows.
        let theirs = text.as_bytes();
        let differs = |(ours, theirs): (u8, &u8)| ours != theirs.to_ascii_lowercase();
        if let Some(at) = self.folded.bytes().zip(theirs).position(differs)
            && theirs[at].is_ascii_graphic()
            && theirs.get(at + 1).is_none_or(u8::is_ascii)
        {
            return false;
        }
        text::spellings(text, buffer).contains(&self.folded.as_str())
    }
}

fn texts(element: &Element) -> impl Iterator<Item = &str> {
    let value = element.value.as_deref().unwrap_or_default();
    [&element.name, &element.automation_id, &element.label, value].into_iter().filter(|text| !text.is_empty())
}
