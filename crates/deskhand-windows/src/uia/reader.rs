//! Reading elements: a subtree in one request where that is safe, and else level by level.

use std::sync::{Arc, Mutex};

use deskhand_backend::{Reach, Reading};
use deskhand_base::{Error, ErrorType, Point, Result, Role, limits};
use deskhand_os::lock;
use deskhand_tree::{Children, Detail, Element, NodeId, Patterns, States};
use rustc_hash::FxHashSet;

use super::client::Client;
use super::element::UiElement;
use super::grid::{self, Grid};
use super::patterns;
use super::registry::{self, Identities, Place, Registry};
use super::worker::Call;
use crate::logic::properties::{self, Value};
use crate::win32::session::PhysicalPixels;
use crate::win32::window::Handle;

/// A huge grid with more children than this lists all its cells, not just those in view.
const VIRTUAL_CHILDREN: usize = 1_000;
const MANY_ELEMENTS: usize = 8;
const SHARE_OF_TREE: usize = 4;

pub struct Reader {
    pub client: Client,
    pub registry: Registry,
    /// Huge grids known to list every cell, so that their children are not walked again.
    exhaustive_grids: FxHashSet<NodeId>,
    /// The number of elements in the last read of the whole tree.
    tree_size: usize,
}

/// An element that is queued for reading, with any data already fetched.
enum Pending {
    Unread,
    Fetched(UiElement),
    /// The element's descendants are cached too.
    InSubtree(UiElement),
}

impl Reader {
    pub fn new(client: Client, identities: Arc<Mutex<Identities>>) -> Self {
        Self {
            client,
            registry: Registry::new(identities),
            exhaustive_grids: FxHashSet::default(),
            tree_size: 0,
        }
    }

    pub fn read(&mut self, ids: &[NodeId], reach: Reach, call: &Call) -> Result<Vec<Reading>> {
        let is_root = |id: &NodeId| self.registry.entry(*id).is_ok_and(|entry| entry.is_root);
        let (roots, others): (Vec<_>, Vec<_>) = ids.iter().copied().partition(is_root);
        // Each element by itself costs two round trips, so past some share of the tree it is cheaper to read all.
        let wants_much = ids.len() >= MANY_ELEMENTS && ids.len() * SHARE_OF_TREE >= self.tree_size;
        let root_reach = if wants_much && self.client.bulk.is_some() { Reach::Descendants } else { reach };
        let mut stack: Vec<_> = others.iter().rev().map(|&id| (id, Pending::Unread, reach, 0)).collect();
        stack.extend(roots.iter().rev().map(|&id| (id, Pending::Unread, root_reach, 0)));
        let (mut readings, mut visited) = (Vec::new(), FxHashSet::default());
        while let Some((id, pending, reach, depth)) = stack.pop() {
            if !visited.insert(id) {
                continue;
            }
            call.check()?;
            match self.read_one(id, pending, reach, call) {
                Ok((reading, below)) => {
                    // At a limit the children stay listed and unread, and the engine says that the tree is cut.
                    let has_room =
                        depth < limits::TREE_DEPTH && readings.len() + stack.len() < limits::TREE_ELEMENTS;
                    if reach == Reach::Descendants && has_room {
                        let children = reading.children.iter().zip(below).rev();
                        stack.extend(children.map(|(&child, pending)| (child, pending, reach, depth + 1)));
                    }
                    readings.push(reading);
                }
                Err(error) if is_fatal(&error) => return Err(error),
                Err(error) => readings.extend(self.fallback_reading(id, &error, call)),
            }
        }
        if root_reach == Reach::Descendants && !roots.is_empty() {
            self.tree_size = readings.len();
        }
        Ok(readings)
    }

    /// A minimal reading of an element that failed, so that it neither fails the whole read nor seems absent.
    fn fallback_reading(&mut self, id: NodeId, error: &Error, call: &Call) -> Option<Reading> {
        let Some(entry) = self.registry.entry(id).ok().filter(|_| !error.is(ErrorType::ElementStale)) else {
            self.registry.forget(id);
            self.exhaustive_grids.remove(&id);
            return None;
        };
        call.progress.log(error.message.clone());
        tracing::debug!(kind = %error.kind, "an element cannot be read: listing it without children");
        let window = entry.is_root.then(|| entry.window.id());
        let element = Element { window, ..Element::new(entry.role, &entry.name) };
        Some(Reading { id, element, detail: Detail::Full, children: Vec::new(), listed: Children::Cut })
    }

    fn read_one(
        &mut self,
        id: NodeId,
        pending: Pending,
        reach: Reach,
        call: &Call,
    ) -> Result<(Reading, Vec<Pending>)> {
        let entry = self.registry.entry(id)?;
        let (window, is_root) = (entry.window, entry.is_root);
        let (fetched, mut has_subtree) = match pending {
            Pending::Unread => (self.client.fetch_in_full(&entry.element)?, false),
            Pending::Fetched(element) => (element, false),
            Pending::InSubtree(element) => (element, true),
        };
        if !self.registry.confirm(id, &fetched) {
            return Err(ErrorType::ElementStale.because("Another element has taken its place."));
        }
        let mut element = self.describe(id, &fetched)?;
        if is_root {
            describe_window(&mut element, window);
        }

        let mut source = fetched;
        let is_huge = !has_subtree && grid::is_huge(&source);
        if reach == Reach::Descendants
            && !(has_subtree || is_huge)
            && let Some(subtree) = self.subtree(&source, &element)?
        {
            (source, has_subtree) = (subtree, true);
        }
        let (mut children, mut listed, wrap): (_, _, fn(UiElement) -> Pending) = if has_subtree {
            (source.cached_children()?, Children::All, Pending::InSubtree)
        } else if is_huge {
            let (cells, listed) = self.cells_in_view(id, &source, &element, call)?;
            (cells, listed, |_| Pending::Unread)
        } else if let Some(bulk) = &self.client.bulk {
            (source.fetch(&bulk.children)?.cached_children()?, Children::All, |_| Pending::Unread)
        } else {
            let (children, listed) = self.walk(&source, reach, limits::TREE_ELEMENTS, call)?;
            (children, listed, Pending::Fetched)
        };
        if listed == Children::All && is_virtual(&element, &source) {
            listed = Children::InView;
        }
        // UI Automation hangs owned dialogs and pop-ups under their owners. Here each is a root.
        children.retain(|child| !is_other_window(child, window));
        let ids = self.registry.register_children(&children, id, window);
        let reading = Reading { id, element, detail: Detail::Full, children: ids, listed };
        Ok((reading, children.into_iter().map(wrap).collect()))
    }

    /// A subtree request has no bound, and a spreadsheet has billions of cells. The search stops at the first
    /// grid, before any of its cells.
    fn subtree(&self, top: &UiElement, element: &Element) -> Result<Option<UiElement>> {
        let Some(bulk) = &self.client.bulk else { return Ok(None) };
        let attempt = || {
            let is_safe = element.supports(Patterns::Grid)
                || top.find_first(&bulk.is_grid, &self.client.identity)?.is_none();
            is_safe.then(|| top.fetch(&bulk.subtree)).transpose()
        };
        // An element that vanishes meanwhile fails the whole request. Smaller ones then get the rest.
        Ok(tolerate(attempt())?.flatten())
    }

    fn walk(
        &self,
        parent: &UiElement,
        reach: Reach,
        most: usize,
        call: &Call,
    ) -> Result<(Vec<UiElement>, Children)> {
        let request = if reach == Reach::Descendants { &self.client.full } else { &self.client.identity };
        let (mut children, mut seen, mut may_restart) = (Vec::new(), FxHashSet::default(), true);
        while children.len() < most {
            call.check()?;
            match self.client.next_child(parent, children.last(), request) {
                Ok(None) => return Ok((children, Children::All)),
                Ok(Some(child)) => {
                    // A faulty provider's siblings can form a cycle.
                    let identity =
                        registry::runtime_id(&child).map(|id| (id, child.cached(properties::NAME).text()));
                    if identity.is_some_and(|identity| !seen.insert(identity)) {
                        break;
                    }
                    children.push(child);
                }
                Err(error) if is_fatal(&error) || children.is_empty() && !may_restart => {
                    return Err(error);
                }
                // A child vanished during the walk, so its siblings cannot be reached. Restart once.
                Err(_) if std::mem::take(&mut may_restart) => (children, seen) = Default::default(),
                Err(_) => break,
            }
        }
        Ok((children, Children::Cut))
    }

    fn cells_in_view(
        &mut self,
        id: NodeId,
        source: &UiElement,
        element: &Element,
        call: &Call,
    ) -> Result<(Vec<UiElement>, Children)> {
        let mut first_children = None;
        if !self.exhaustive_grids.contains(&id) {
            match self.walk(source, Reach::These, VIRTUAL_CHILDREN, call)? {
                (children, Children::All) => return Ok((children, Children::InView)),
                walked => first_children = Some(walked),
            }
            self.exhaustive_grids.insert(id);
        }
        let view = element.bounds.unwrap_or_default();
        match Grid::of(source)?.cells_within(view, &self.client.identity, call)? {
            Some(cells) => Ok((cells, Children::InView)),
            None => {
                first_children.map_or_else(|| self.walk(source, Reach::These, VIRTUAL_CHILDREN, call), Ok)
            }
        }
    }

    /// The cached properties, and the few things that take a request of their own.
    fn describe(&self, id: NodeId, source: &UiElement) -> Result<Element> {
        let mut element = properties::to_element(&|property| source.cached(property));
        if let Some(label) = self.client.label_of(source, element.role)
            && let Some(Value::Text(text)) = tolerate(label.current(properties::NAME))?
            && !text.is_empty()
        {
            element.label = text;
        }
        let is_editor = matches!(element.role, Role::Edit | Role::Document);
        if is_editor && element.supports(Patterns::Text) && !element.supports(Patterns::Value) {
            let limit = if element.is(States::PASSWORD) { 0 } else { 2 * limits::VALUE_CHARS as i32 };
            if let Some(document) = tolerate(patterns::document(source, limit))?.flatten() {
                let read_only = document.read_only.unwrap_or(element.is(States::READONLY));
                element.states.set(States::EDITABLE, !read_only);
                element.states.set(States::READONLY, read_only && element.role == Role::Edit);
                element
                    .states
                    .set(States::MULTILINE, element.role == Role::Document || element.is(States::MULTILINE));
                properties::set_value(&mut element, Some(document.text));
            }
        } else if element.role == Role::ComboBox
            && element.value.is_none()
            && element.supports(Patterns::Selection)
        {
            properties::set_value(&mut element, tolerate(patterns::selected_name(source))?.flatten());
        }
        let focused = &mut lock(&self.registry.identities).focused;
        if element.is(States::FOCUSED) {
            focused.insert(id)
        } else {
            focused.remove(&id)
        };
        Ok(element)
    }

    pub fn text(&self, id: NodeId) -> Result<Option<String>> {
        let element = self.client.fetch_in_full(&self.registry.element(id)?)?;
        let is_password = element.cached(properties::IS_PASSWORD) == Value::Flag(true);
        let value = properties::value(&|property| element.cached(property));
        // The Value pattern's answer may be cut short, and editors often have only the Text pattern.
        let is_editor =
            matches!(properties::role(element.cached(properties::CONTROL_TYPE)), Role::Edit | Role::Document);
        let may_be_longer =
            value.as_ref().is_none_or(|value| is_editor && value.len() >= limits::VALUE_CHARS);
        let document = if may_be_longer && !is_password { patterns::document(&element, -1)? } else { None };
        let text = match document.map(|document| document.text).or(value) {
            None => patterns::selected_name(&element)?,
            text => text,
        };
        Ok(text.and_then(|text| properties::shown(text, is_password)))
    }

    pub fn element_at(&mut self, root: NodeId, point: Point, call: &Call) -> Result<Vec<NodeId>> {
        let hit = self.client.element_at(point)?;
        self.path_to_root(hit, root, call)
    }

    /// `hit` and its ancestors, up to `root`.
    pub fn path_to_root(&mut self, hit: UiElement, root: NodeId, call: &Call) -> Result<Vec<NodeId>> {
        let window = self.registry.entry(root)?.window;
        let (mut path, mut next) = (Vec::new(), Some(hit));
        // An element with no runtime id could not be matched with the tree's.
        while let Some(element) = next.filter(|element| registry::runtime_id(element).is_some()) {
            call.check()?;
            if lock(&self.registry.identities).find(&element) == Some(root) {
                let below = path
                    .into_iter()
                    .map(|element| self.registry.register(element, root, Place::Found, window));
                return Ok(below.chain([root]).collect());
            }
            if is_other_window(&element, window) || path.len() == limits::TREE_DEPTH {
                break;
            }
            next = self.client.parent(&element)?;
            path.push(element);
        }
        Err(ErrorType::PatternNotSupported.because("The hit test named no element of this window."))
    }

    pub fn grid_cells(
        &mut self,
        id: NodeId,
        places: &[(u32, u32)],
        call: &Call,
    ) -> Result<Vec<Option<NodeId>>> {
        let entry = self.registry.entry(id)?;
        let (grid, window) = (Grid::of(&entry.element)?, entry.window);
        let mut cell_at = |&(row, column): &(u32, u32)| {
            call.check()?;
            let cell = grid.cell(row, column, &self.client.identity)?;
            Ok(cell.map(|cell| self.registry.register(cell, id, Place::Cell(row, column), window)))
        };
        places.iter().map(&mut cell_at).collect()
    }

    pub fn find_item(&mut self, id: NodeId, name: &str, call: &Call) -> Result<Option<NodeId>> {
        let entry = self.registry.entry(id)?;
        let window = entry.window;
        let Some(item) = patterns::find_item(&entry.element, name, call)? else { return Ok(None) };
        Ok(Some(self.registry.register(item.fetch(&self.client.identity)?, id, Place::Found, window)))
    }
}

fn is_fatal(error: &Error) -> bool {
    matches!(error.kind, ErrorType::AppUnresponsive | ErrorType::Stopped)
}

/// Turns a non-fatal error into `None`.
fn tolerate<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if is_fatal(&error) { Err(error) } else { Ok(None) })
}

/// Adds the system's data about a window, which its provider may omit.
fn describe_window(element: &mut Element, window: Handle) {
    element.window = Some(window.id());
    let Some(shown) = window.describe(&PhysicalPixels::enter()) else { return };
    if shown.modal {
        element.states |= States::MODAL;
    }
    element.bounds.get_or_insert(shown.bounds);
    element.label = shown.title;
}

/// Frameworks give `ItemContainer` to every list and menu. Only a scrollable one is virtualized.
fn is_virtual(container: &Element, source: &UiElement) -> bool {
    let scrolls = |axis| source.cached(axis).number().is_some_and(|percent| percent >= 0.0);
    container.supports(Patterns::ItemContainer)
        && (scrolls(properties::VERTICAL_SCROLL) || scrolls(properties::HORIZONTAL_SCROLL))
}

fn is_other_window(element: &UiElement, own: Handle) -> bool {
    let handle = element.cached(properties::WINDOW_HANDLE).integer().and_then(Handle::from_bits);
    handle.is_some_and(|handle| {
        let is_root = || handle.top() == handle && handle.describe(&PhysicalPixels::enter()).is_some();
        handle != own && is_root() && handle.pid() == own.pid()
    })
}
