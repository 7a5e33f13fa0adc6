//! Which `NodeId` stands for which element. Windows reuses runtime ids; a `NodeId` is never reused.

use std::sync::{Arc, Mutex};

use deskhand_base::{Error, Result, Role, limits};
use deskhand_os::lock;
use deskhand_tree::{Element, NodeId, Patterns, States};
use rustc_hash::{FxHashMap, FxHashSet};

use super::element::UiElement;
use crate::logic::dotnet;
use crate::logic::properties::{self, Parent, Value};
use crate::win32::window::Handle;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Key {
    Runtime(Vec<i32>),
    Window(Handle),
    /// For an element with no runtime id, or one that a sibling shares.
    Place(NodeId, Place),
}

/// How an element was reached from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Child(usize),
    Cell(u32, u32),
    /// By a search or a hit test.
    Found,
}

/// The part that event handlers read, on threads of their own.
#[derive(Default)]
pub struct Identities {
    ids: FxHashMap<Key, NodeId>,
    keys: FxHashMap<NodeId, Key>,
    /// The element whose children an element was last listed among.
    parents: FxHashMap<NodeId, NodeId>,
    /// How many events have announced a change of structure.
    pub structure_changes: u64,
    /// The elements last read as focused. A focus event names only the element that gains the focus.
    pub focused: FxHashSet<NodeId>,
}

impl Identities {
    /// `element` has its identity cached.
    pub fn find(&self, element: &UiElement) -> Option<NodeId> {
        self.ids.get(&Key::Runtime(runtime_id(element)?)).copied()
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        self.parents.get(&id).copied()
    }

    pub fn runtime_id(&self, id: NodeId) -> &[i32] {
        if let Some(Key::Runtime(runtime_id)) = self.keys.get(&id) { runtime_id } else { &[] }
    }
}

pub struct Entry {
    pub element: UiElement,
    /// The top-level window that contains the element.
    pub window: Handle,
    pub is_root: bool,
    pub role: Role,
    /// The role that it was last reported with, where the provider's is misleading.
    pub mended_role: Role,
    pub name: String,
    pub is_grid: bool,
    /// Whether it was off screen when it was last read.
    pub is_offscreen: bool,
    /// Whether the provider called it on screen then, which is what a request's filter goes by.
    pub passes_filter: bool,
    /// The text of its label, once that was asked for.
    pub label: Option<String>,
    /// What it was last seen to show, where that stands for its name.
    pub caption: Option<String>,
    /// Whether a child has such a caption, by which the provider cannot find it.
    pub holds_captions: bool,
    /// Whether it could take the focus then.
    pub takes_focus: bool,
    /// Whether it had no children when they were last listed.
    pub was_childless: bool,
    /// Whether its children have reached beyond it.
    overflows: bool,
    automation_id: Value,
}

pub struct Registry {
    pub identities: Arc<Mutex<Identities>>,
    entries: FxHashMap<NodeId, Entry>,
    roots: FxHashMap<Handle, NodeId>,
    last_id: u64,
}

impl Registry {
    pub fn new(identities: Arc<Mutex<Identities>>) -> Self {
        Self { identities, entries: FxHashMap::default(), roots: FxHashMap::default(), last_id: 0 }
    }

    pub fn entry(&self, id: NodeId) -> Result<&Entry> {
        let entry = self.entries.get(&id).filter(|entry| entry.window.exists());
        entry.ok_or_else(Error::element_gone)
    }

    pub fn entries(&self) -> impl Iterator<Item = (NodeId, &Entry)> {
        self.entries.iter().map(|(id, entry)| (*id, entry))
    }

    /// The element and its ancestors, as they were last listed.
    pub fn lineage(&self, id: NodeId) -> Vec<NodeId> {
        let identities = lock(&self.identities);
        std::iter::successors(Some(id), |id| identities.parent(*id)).take(limits::TREE_DEPTH).collect()
    }

    pub fn root_of(&self, window: Handle) -> Option<NodeId> {
        self.roots.get(&window).copied().filter(|root| self.entry(*root).is_ok())
    }

    pub fn element(&self, id: NodeId) -> Result<UiElement> {
        Ok(self.entry(id)?.element.clone())
    }

    /// Each `register` method takes an element with its identity cached.
    pub fn register_root(&mut self, element: UiElement, window: Handle) -> NodeId {
        let id =
            self.enter(runtime_id(&element).map_or(Key::Window(window), Key::Runtime), element, window, true);
        self.roots.retain(|window, _| window.exists());
        self.roots.insert(window, id);
        id
    }

    pub fn register(&mut self, element: UiElement, from: NodeId, place: Place, window: Handle) -> NodeId {
        self.enter(runtime_id(&element).map_or(Key::Place(from, place), Key::Runtime), element, window, false)
    }

    pub fn register_children(
        &mut self,
        children: &[UiElement],
        parent: NodeId,
        window: Handle,
    ) -> Vec<NodeId> {
        let mut taken = FxHashSet::from_iter([lock(&self.identities).runtime_id(parent).to_vec()]);
        let mut register = |(index, child): (usize, &UiElement)| {
            let own = runtime_id(child).filter(|runtime_id| taken.insert(runtime_id.clone()));
            let key = own.map_or(Key::Place(parent, Place::Child(index)), Key::Runtime);
            self.enter(key, child.clone(), window, false)
        };
        let ids: Vec<_> = children.iter().enumerate().map(&mut register).collect();
        if let Some(entry) = self.entries.get_mut(&parent) {
            entry.was_childless = ids.is_empty();
        }
        lock(&self.identities).parents.extend(ids.iter().map(|&child| (child, parent)));
        ids
    }

    /// Stores what `element` has cached in full. Returns whether it is still the element that `id` was given to.
    pub fn confirm(&mut self, id: NodeId, element: &UiElement) -> bool {
        let Some(entry) = self.entries.get_mut(&id) else { return false };
        entry.name = element.cached(properties::NAME).text().unwrap_or_default();
        entry.passes_filter = element.cached(properties::IS_OFFSCREEN) != Value::Flag(true);
        if entry.is_root {
            // A window may get its provider later than it shows.
            entry.element = element.clone();
        }
        entry.is_root || entry.role == properties::role(element.cached(properties::CONTROL_TYPE))
    }

    pub fn parent(&self, id: NodeId) -> Parent<'_> {
        let entry = lock(&self.identities).parent(id).and_then(|parent| self.entries.get(&parent));
        entry.map_or_else(Parent::default, |it| Parent {
            role: it.mended_role,
            name: &it.name,
            is_grid: it.is_grid,
            is_offscreen: it.is_offscreen,
        })
    }

    /// Stores what later reads and events need to know of an element as it was reported.
    pub fn remember(&mut self, id: NodeId, element: &Element) {
        if let Some(entry) = self.entries.get_mut(&id) {
            (entry.mended_role, entry.is_offscreen) = (element.role, element.is(States::OFFSCREEN));
            entry.takes_focus = element.is(States::FOCUSABLE)
                && !element.states.intersects(States::DISABLED | States::OFFSCREEN);
        }
        let focused = &mut lock(&self.identities).focused;
        if element.is(States::FOCUSED) {
            focused.insert(id)
        } else {
            focused.remove(&id)
        };
    }

    pub fn note_label(&mut self, id: NodeId, label: &str) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.label = Some(label.to_owned());
        }
    }

    /// Returns the new caption, or else the last one.
    pub fn note_caption(&mut self, id: NodeId, caption: Option<String>) -> Option<String> {
        let entry = self.entries.get_mut(&id)?;
        let caption = caption.or(entry.caption.take())?;
        entry.caption = Some(caption.clone());
        let parent = lock(&self.identities).parent(id).filter(|_| caption != entry.name);
        if let Some(parent) = parent.and_then(|parent| self.entries.get_mut(&parent)) {
            parent.holds_captions = true;
        }
        Some(caption)
    }

    /// A container that has once overflowed counts as scrolling, also when it is read without its children.
    pub fn note_overflow(&mut self, id: NodeId, overflows: bool, element: &mut Element) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.overflows |= overflows;
            element.patterns |= if entry.overflows { Patterns::Scroll } else { Patterns::empty() };
        }
    }

    pub fn forget(&mut self, id: NodeId) {
        let mut identities = lock(&self.identities);
        if let Some(key) = identities.keys.remove(&id) {
            identities.ids.remove(&key);
        }
        identities.focused.remove(&id);
        identities.parents.remove(&id);
        // Releasing an element may wait for its application, which event handlers must not.
        drop(identities);
        self.entries.remove(&id);
    }

    fn enter(&mut self, key: Key, element: UiElement, window: Handle, is_root: bool) -> NodeId {
        let role = properties::role(element.cached(properties::CONTROL_TYPE));
        let mut entry = Entry {
            role,
            mended_role: role,
            name: element.cached(properties::NAME).text().unwrap_or_default(),
            is_grid: element.cached(properties::HAS_GRID) == Value::Flag(true),
            is_offscreen: false,
            passes_filter: true,
            label: None,
            caption: None,
            holds_captions: false,
            takes_focus: false,
            was_childless: false,
            overflows: false,
            automation_id: element.cached(properties::AUTOMATION_ID),
            element,
            window,
            is_root,
        };
        let known = lock(&self.identities).ids.get(&key).copied();
        if let Some(id) = known {
            if let Some(old) = self.entries.get_mut(&id).filter(|old| is_same(old, &entry, &key)) {
                if old.is_root && !is_root {
                    (entry.is_root, entry.window) = (true, old.window);
                }
                old.label.take_if(|_| old.name != entry.name);
                (old.element, old.window, old.is_root) = (entry.element, entry.window, entry.is_root);
                (old.name, old.automation_id, old.is_grid) = (entry.name, entry.automation_id, entry.is_grid);
                return id;
            }
            self.forget(id);
        }
        self.last_id += 1;
        let id = NodeId(self.last_id);
        self.entries.insert(id, entry);
        let mut identities = lock(&self.identities);
        identities.ids.insert(key.clone(), id);
        identities.keys.insert(id, key);
        id
    }
}

/// A different name under a known key means a renamed element or a replacement. The old object still answers only if it
/// was renamed.
fn is_same(old: &Entry, new: &Entry, key: &Key) -> bool {
    let is_unchanged = old.name == new.name && old.automation_id == new.automation_id;
    // WPF makes an id of the element's object, so it passes to no other.
    let keeps_id = || matches!(key, Key::Runtime(_)) && new.element.is_of(dotnet::WPF);
    let was_renamed = || {
        let name_now = old.element.current(properties::NAME).map(|name| name.text().unwrap_or_default());
        // A position can pass to a neighbour while the old element still exists.
        name_now.is_ok_and(|name| !matches!(key, Key::Place(..)) || name == new.name)
    };
    old.role == new.role && (is_unchanged || keeps_id() || was_renamed())
}

pub fn runtime_id(element: &UiElement) -> Option<Vec<i32>> {
    match element.cached(properties::RUNTIME_ID) {
        Value::Integers(id) if !id.is_empty() => Some(id),
        _ => None,
    }
}
