//! One application's elements, under one root for each of its windows.

pub mod cell;
pub mod element;
mod layers;
pub mod literal;
mod paragraphs;
mod partial;

use deskhand_base::{Rect, Role};
use rustc_hash::FxHashMap;

use crate::{Element, NodeId, Patterns, States};

/// How much of an element was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Role, name, states, and the patterns that follow from them.
    Outline,
    Full,
}

/// Whether a node's `children` are all that the application has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Children {
    All,
    /// A virtual list, a huge grid, or a document or editor that gives only what is in view.
    InView,
    /// A limit was reached.
    Cut,
}

/// Whether a person can see an element, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    OnScreen,
    /// Scrolling would show the element.
    ScrolledAway,
    /// In a closed menu, on another tab's page, or not shown. Selectors do not match it.
    Hidden,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub element: Element,
    pub detail: Detail,
    pub parent: Option<NodeId>,
    /// Includes children that have not been read, and so are missing from the tree.
    pub children: Vec<NodeId>,
    pub listed: Children,
    pub presence: Presence,
    /// The part of the bounds that is not clipped by scrolling ancestors.
    pub visible: Option<Rect>,
    /// `element` has `DISABLED` only because an ancestor has.
    inherits_disabled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// Boxed, so that the map's spare room and its growth cost little.
    nodes: FxHashMap<NodeId, Box<Node>>,
    roots: Vec<NodeId>,
}

impl Tree {
    pub fn roots(&self) -> &[NodeId] {
        &self.roots
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The ids are in no particular order.
    pub fn ids(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.keys().copied()
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(&id).map(Box::as_ref)
    }

    pub fn element(&self, id: NodeId) -> Option<&Element> {
        self.get(id).map(|node| &node.element)
    }

    /// The children that have been read, in order.
    pub fn children(&self, id: NodeId) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        let listed = self.get(id).map_or(&[][..], |node| &node.children);
        listed.iter().filter_map(move |&child| {
            self.get(child).filter(|node| node.parent == Some(id)).map(|node| (child, node))
        })
    }

    /// The node itself, and then its ancestors.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        self.get(id).map(|node| (id, node)).into_iter().chain(self.ancestors(id))
    }

    /// Whether the element is inside a document, such as a web page.
    pub fn is_in_document(&self, id: NodeId) -> bool {
        self.ancestors(id).any(|(_, above)| above.element.role == Role::Document)
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let parent_of = |node: &Node| node.parent.and_then(|parent| Some((parent, self.get(parent)?)));
        std::iter::successors(self.get(id).and_then(parent_of), move |(_, node)| parent_of(node))
    }

    pub fn root_of(&self, id: NodeId) -> NodeId {
        self.ancestors(id).last().map_or(id, |(root, _)| root)
    }

    /// Whether `id` is `ancestor` or lies under it.
    pub fn is_within(&self, id: NodeId, ancestor: NodeId) -> bool {
        id == ancestor || self.ancestors(id).any(|(above, _)| above == ancestor)
    }

    /// Every node in tree order.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.roots.iter().flat_map(|&root| self.subtree(root))
    }

    /// `top` and all under it, in tree order.
    pub fn subtree(&self, top: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let mut stack: Vec<_> = self.get(top).map(|node| (top, node)).into_iter().collect();
        std::iter::from_fn(move || {
            let (id, node) = stack.pop()?;
            stack.extend(self.children(id).rev());
            Some((id, node))
        })
    }

    /// Adds the states that `id` inherits from its ancestors to a separately read `element`.
    pub fn inherit(&self, id: NodeId, element: &mut Element) {
        let parent = self.ancestors(id).next();
        element.inherit_disabled(parent.is_some_and(|(_, parent)| parent.element.is(States::DISABLED)));
    }

    /// The highest id. Backends count up, so an element with a higher one came later.
    pub fn newest(&self) -> NodeId {
        self.nodes.keys().copied().max().unwrap_or(NodeId(0))
    }

    /// Whether a limit kept elements out.
    pub fn is_cut(&self) -> bool {
        self.nodes.values().any(|node| node.listed == Children::Cut)
    }

    pub fn get_mut(&mut self, id: NodeId) -> Option<&mut Node> {
        self.nodes.get_mut(&id).map(Box::as_mut)
    }

    /// Chromium lists a bubble both as a window and under its parent. It is kept once, under the parent.
    pub fn set_roots(&mut self, mut roots: Vec<NodeId>) {
        roots.retain(|&root| self.get(root).is_none_or(|node| node.parent.is_none()));
        self.roots = roots;
    }

    /// The caller must ensure that `node.parent` lists `id`, and that no node becomes its own ancestor.
    pub fn insert(&mut self, id: NodeId, node: Node) {
        self.nodes.insert(id, Box::new(node));
    }

    pub fn retain(&mut self, mut keep: impl FnMut(NodeId) -> bool) {
        self.nodes.retain(|&id, _| keep(id));
    }
}

/// The state from a node's ancestors that determines its presence.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings {
    is_root: bool,
    hidden: bool,
    disabled: bool,
    /// Whether an undrawn element here could be scrolled into view.
    scrolls: bool,
    /// `None` is no limit.
    clip: Option<Rect>,
    /// Under a combo box: its bounds, and the `clip` and `scrolls` that apply to its field and not to its list.
    combo: Option<(Option<Rect>, Option<Rect>, bool)>,
}

impl Surroundings {
    pub const OF_ROOT: Self =
        Self { is_root: true, hidden: false, disabled: false, scrolls: false, clip: None, combo: None };

    pub fn is_hidden(self) -> bool {
        self.hidden
    }
}

impl Node {
    pub fn new(element: Element, detail: Detail, parent: Option<NodeId>) -> Self {
        let (children, listed) = (Vec::new(), Children::All);
        let (presence, visible) = (Presence::OnScreen, None);
        Self { element, detail, parent, children, listed, presence, visible, inherits_disabled: false }
    }

    /// Replaces the element with a new reading. `place` then adds the inherited states.
    pub fn set_element(&mut self, element: Element) {
        (self.element, self.inherits_disabled) = (element, false);
    }

    /// The element's states, with `OFFSCREEN` and `HIDDEN` set from `presence`, since toolkits differ on those.
    pub fn states(&self) -> States {
        let mut states = self.element.states;
        states.set(States::OFFSCREEN, self.presence != Presence::OnScreen);
        states.set(States::HIDDEN, self.presence == Presence::Hidden);
        states
    }

    /// Sets `presence`, `visible` and the inherited `DISABLED`, and gives the surroundings of its children.
    ///
    /// Toolkits use one flag both for what is scrolled away and for what is closed, so the ancestors decide.
    pub fn place(&mut self, mut around: Surroundings) -> Surroundings {
        let is_itself_disabled = self.element.is(States::DISABLED) && !self.inherits_disabled;
        self.element.states.set(States::DISABLED, is_itself_disabled);
        self.inherits_disabled = self.element.inherit_disabled(around.disabled);
        let element = &self.element;
        if let Some((combo, clip, scrolls)) = around.combo
            && element.role == Role::Edit
            && element.bounds.zip(combo).is_none_or(|(own, combo)| combo.contains(own.center()))
        {
            (around.clip, around.scrolls) = (clip, scrolls);
        }
        // A menu or a drop-down list is a separate window, although it is a child of its opener.
        let pops_up = around.is_root || matches!(element.role, Role::Menu | Role::ToolTip);
        let clip = element.clip.or(around.clip.filter(|_| !pops_up));
        let bounds = element.bounds.filter(|bounds| !bounds.is_empty());
        self.visible = bounds.and_then(|bounds| clip.map_or(Some(bounds), |clip| bounds.intersection(clip)));
        let drawn = !element.is(States::OFFSCREEN) && (bounds.is_none() || self.visible.is_some());
        self.presence = if around.hidden || element.is(States::HIDDEN) {
            Presence::Hidden
        } else if drawn {
            Presence::OnScreen
        } else if element.clip.is_some() || (around.scrolls && !pops_up) {
            Presence::ScrolledAway
        } else {
            Presence::Hidden
        };
        if self.presence != Presence::OnScreen {
            self.visible = None;
        }

        let scrolls = element.supports(Patterns::Scroll);
        let opens = matches!(element.role, Role::MenuItem | Role::ComboBox);
        let closed = match element.role {
            Role::MenuItem | Role::MenuBar | Role::ComboBox => true,
            Role::TabItem => !element.is(States::SELECTED),
            _ => false,
        };
        Surroundings {
            is_root: false,
            combo: (element.role == Role::ComboBox)
                .then_some((bounds, clip, around.scrolls))
                .or(around.combo),
            hidden: self.presence == Presence::Hidden,
            disabled: element.is(States::DISABLED),
            scrolls: !closed && (scrolls || element.role.holds_items() || (around.scrolls && !pops_up)),
            clip: match bounds {
                _ if opens => None,
                Some(bounds) if scrolls && drawn => self.visible.or(Some(bounds)),
                Some(_) if scrolls => Some(Rect::default()),
                _ => clip,
            },
        }
    }
}

/// Builds a tree from the top down, for a tree that is not read from an application.
#[derive(Default)]
pub struct TreeBuilder {
    tree: Tree,
}

impl TreeBuilder {
    /// Adds the next child of `parent`, or the next root. Ids count from 1.
    pub fn add(&mut self, parent: Option<NodeId>, element: Element) -> NodeId {
        let id = NodeId(self.tree.len() as u64 + 1);
        self.tree.insert(id, Node::new(element, Detail::Full, parent));
        match parent.and_then(|parent| self.tree.get_mut(parent)) {
            Some(parent) => parent.children.push(id),
            None => self.tree.roots.push(id),
        }
        id
    }

    /// Computes every node's `presence` and `visible`.
    pub fn finish(mut self) -> Tree {
        let mut stack: Vec<_> = self.tree.roots.iter().map(|&root| (root, Surroundings::OF_ROOT)).collect();
        while let Some((id, around)) = stack.pop() {
            let Some(node) = self.tree.get_mut(id) else { continue };
            let inside = node.place(around);
            stack.extend(self.tree.children(id).map(|(child, _)| (child, inside)));
        }
        self.tree
    }
}
