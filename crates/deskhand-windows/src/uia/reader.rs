//! Reading elements: a subtree in one request where that is safe, and else level by level.

use std::sync::{Arc, Mutex};

use deskhand_backend::{Reach, Reading};
use deskhand_base::{Error, ErrorType, Result, Role, limits};
use deskhand_tree::{Children, Detail, Element, NodeId, Patterns};
use rustc_hash::{FxHashMap, FxHashSet};

use super::client::Client;
use super::element::UiElement;
use super::grid;
use super::registry::{self, Identities, Registry};
use super::row_changes::Row;
use super::rows::RowsInView;
use super::subtree::{Outline, Subtree};
use super::worker::Call;
use crate::logic::window_kind::XAML_POPUPS;
use crate::logic::{dotnet, properties, qt};
use crate::win32::empty_popups;
use crate::win32::session::PhysicalPixels;
use crate::win32::window::Handle;

pub struct Reader {
    pub client: Client,
    pub registry: Registry,
    /// Huge grids known to list every cell, so that their children are not walked again.
    pub(super) exhaustive_grids: FxHashSet<NodeId>,
    /// The huge grids of Windows Forms.
    pub(super) rows_in_view: FxHashMap<NodeId, RowsInView>,
    /// The rows and columns of grids that a subtree request may cover.
    pub(super) harmless_sizes: Vec<(i32, i32)>,
    /// For each root that has much out of view.
    pub(super) outlines: FxHashMap<NodeId, Outline>,
    /// What `grid_cells` has read, for the `read` that follows it.
    pub(super) fetched_cells: FxHashMap<NodeId, Reading>,
}

/// An element that is queued for reading, with any data already fetched.
pub(super) enum Pending {
    Unread,
    Fetched(UiElement),
    /// The element's descendants are cached too.
    InSubtree(UiElement),
    Row(Row),
}

impl Reader {
    pub fn new(client: Client, identities: Arc<Mutex<Identities>>) -> Self {
        let (exhaustive_grids, rows_in_view, harmless_sizes, outlines, fetched_cells) = Default::default();
        Self {
            client,
            registry: Registry::new(identities),
            exhaustive_grids,
            rows_in_view,
            harmless_sizes,
            outlines,
            fetched_cells,
        }
    }

    pub fn read(&mut self, ids: &[NodeId], reach: Reach, call: &Call) -> Result<Vec<Reading>> {
        let entry = |id: &NodeId| self.registry.entry(*id).ok();
        let (roots, others): (Vec<_>, Vec<_>) =
            ids.iter().partition(|id| entry(id).is_some_and(|it| it.is_root));
        let wants_shown =
            reach == Reach::These && !ids.iter().filter_map(entry).any(|it| it.is_offscreen && !it.is_root);
        // An element by itself costs as many calls as its whole window.
        let root_reach = if self.client.bulk.is_some() { Reach::Descendants } else { reach };
        let (mut readings, mut visited) = (Vec::new(), FxHashSet::default());
        for &root in &roots {
            self.fetched_cells.clear();
            let (first, changes) = (readings.len(), self.structure_changes());
            if wants_shown && let Some(shown) = tolerate(self.read_shown(root, call))?.flatten() {
                visited.extend(shown.iter().map(|reading| reading.id));
                readings.extend(shown);
                continue;
            }
            self.read_from((root, Pending::Unread), root_reach, &mut readings, &mut visited, call)?;
            self.note_if_empty(root, &readings[first..]);
            self.keep_outline(root, &readings[first..], changes);
        }
        for id in others {
            match self.fetched_cells.remove(&id) {
                Some(cell) => readings.push(cell),
                None if !visited.contains(&id) && self.has_left(id, &visited) => {}
                None => self.read_from((id, Pending::Unread), reach, &mut readings, &mut visited, call)?,
            }
        }
        Ok(readings)
    }

    /// Whether an element that this read has not `visited` is in a control that is now hidden, or is a row that has left
    /// the view of a huge grid. Either would still answer.
    fn has_left(&self, id: NodeId, visited: &FxHashSet<NodeId>) -> bool {
        self.registry.lineage(id).into_iter().any(|above| {
            let control =
                self.registry.entry(above).ok().filter(|it| !it.is_root && it.element.is_of(dotnet::FORMS));
            match visited.contains(&above) {
                true => self.rows_in_view.contains_key(&above),
                false => control.and_then(|it| it.element.window()).is_some_and(|it| !it.is_shown()),
            }
        })
    }

    /// `tree` is the read of `root`. Elements that an earlier root has listed are missing from it, but are its children.
    fn note_if_empty(&self, root: NodeId, tree: &[Reading]) {
        let Ok(window) = self.registry.entry(root).map(|entry| entry.window) else { return };
        if self.client.bulk.is_some() && XAML_POPUPS.contains(&window.class().as_str()) {
            let mut inside = tree
                .iter()
                .flat_map(|reading| &reading.children)
                .filter_map(|&id| self.registry.entry(id).ok());
            let is_content =
                |role: Role| !matches!(role, Role::Window | Role::Pane | Role::Group | Role::Unknown);
            empty_popups::note(window, !inside.any(|entry| is_content(entry.role) && !entry.is_offscreen));
        }
    }

    /// The element without its children, in one call.
    pub fn read_alone(&mut self, id: NodeId, call: &Call) -> Result<Option<Reading>> {
        let fetched = self.registry.element(id).and_then(|element| self.client.fetch_in_full(&element));
        match fetched.and_then(|fetched| self.describe(id, &fetched, call)) {
            Ok(element) => Ok(Some(childless(id, element))),
            Err(error) if is_fatal(&error) => Err(error),
            Err(error) => Ok(self.fallback_reading(id, &error, call)),
        }
    }

    pub fn forget(&mut self, id: NodeId) {
        self.registry.forget(id);
        self.exhaustive_grids.remove(&id);
        self.rows_in_view.remove(&id);
        self.outlines.remove(&id);
        self.fetched_cells.remove(&id);
    }

    /// Adds the readings of `top`, and of what `reach` covers, in the order of the tree.
    pub(super) fn read_from(
        &mut self,
        top: (NodeId, Pending),
        reach: Reach,
        readings: &mut Vec<Reading>,
        visited: &mut FxHashSet<NodeId>,
        call: &Call,
    ) -> Result<()> {
        let mut stack = vec![(top, 0)];
        while let Some(((id, pending), depth)) = stack.pop() {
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
                        stack.extend(
                            reading.children.iter().copied().zip(below).rev().map(|it| (it, depth + 1)),
                        );
                    }
                    readings.push(reading);
                }
                Err(error) if is_fatal(&error) => return Err(error),
                Err(error) => readings.extend(self.fallback_reading(id, &error, call)),
            }
        }
        Ok(())
    }

    /// A minimal reading of an element that failed, so that it neither fails the whole read nor seems absent.
    fn fallback_reading(&mut self, id: NodeId, error: &Error, call: &Call) -> Option<Reading> {
        let Some(entry) = self.registry.entry(id).ok().filter(|_| !error.is(ErrorType::ElementStale)) else {
            self.forget(id);
            return None;
        };
        call.progress.log(error.message.clone());
        tracing::debug!(kind = %error.kind, "an element cannot be read: listing it without children");
        let window = entry.is_root.then(|| entry.window.id());
        Some(childless(id, Element { window, ..Element::new(entry.role, &entry.name) }))
    }

    fn read_one(
        &mut self,
        id: NodeId,
        pending: Pending,
        reach: Reach,
        call: &Call,
    ) -> Result<(Reading, Vec<Pending>)> {
        let window = self.registry.entry(id)?.window;
        // An element that vanishes meanwhile fails a whole request. Smaller ones then get the rest.
        let subtree = match &pending {
            Pending::InSubtree(element) => Some(Subtree::Whole(element.clone())),
            Pending::Row(row) => Some(Subtree::Listed(row.element.clone(), row.cells.clone())),
            Pending::Fetched(element) => tolerate(self.subtree(id, Some(element), reach, call))?.flatten(),
            Pending::Unread => tolerate(self.subtree(id, None, reach, call))?.flatten(),
        };
        let source = match (&subtree, pending) {
            (Some(Subtree::Whole(source) | Subtree::Family(source) | Subtree::Listed(source, _)), _) => {
                source.clone()
            }
            (None, Pending::Fetched(source)) => source,
            _ => self.client.fetch_in_full(&self.registry.element(id)?)?,
        };
        let mut element = self.describe(id, &source, call)?;
        if !grid::lists_every_row(&source) {
            self.rows_in_view.remove(&id);
        }
        let queued = |children: Vec<UiElement>, wrap: fn(UiElement) -> Pending| {
            children.into_iter().map(|child| (child.clone(), wrap(child))).collect()
        };
        let (mut below, mut listed): (Vec<(UiElement, Pending)>, _) = match (subtree, &self.client.bulk) {
            (Some(Subtree::Whole(_)), _) => {
                (queued(source.cached_children()?, Pending::InSubtree), Children::All)
            }
            (Some(Subtree::Listed(_, children)), _) => (queued(children, Pending::InSubtree), Children::All),
            (Some(Subtree::Family(_)), _) => {
                (queued(source.cached_children()?, Pending::Fetched), Children::All)
            }
            (None, Some(_)) if grid::lists_every_row(&source) => {
                let rows = self.rows_in_view(id, &source, call)?.into_iter();
                (rows.map(|row| (row.element.clone(), Pending::Row(row))).collect(), Children::InView)
            }
            (None, _) if grid::is_huge(&source) => {
                let (cells, listed) = self.cells_in_view(id, &source, &element, call)?;
                (queued(cells, |_| Pending::Unread), listed)
            }
            (None, Some(bulk)) => {
                (queued(source.fetch(&bulk.children)?.cached_children()?, |_| Pending::Unread), Children::All)
            }
            (None, None) => {
                let (children, listed) = self.walk(&source, reach, limits::TREE_ELEMENTS, call)?;
                (queued(children, Pending::Fetched), listed)
            }
        };
        let is_placed = |(child, _): &(UiElement, _)| {
            child.cached(properties::BOUNDS).rect().filter(|_| element.framework == qt::QT)
        };
        let places: Vec<_> = below.iter().filter_map(is_placed).collect();
        if listed == Children::All && (is_virtual(&element, &source) || qt::may_have_more(&element, &places))
        {
            listed = Children::InView;
        }
        self.registry.note_overflow(id, qt::overflows(&element, &places), &mut element);
        // UI Automation hangs owned dialogs and pop-ups under their owners. Here each is a root.
        below.retain(|(child, _)| !is_other_window(child, window));
        let (children, pending): (Vec<_>, _) = below.into_iter().unzip();
        let ids = self.registry.register_children(&children, id, window);
        let reading = Reading { id, element, detail: Detail::Full, children: ids, listed };
        Ok((reading, pending))
    }

    pub(super) fn walk(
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
}

pub(super) fn childless(id: NodeId, element: Element) -> Reading {
    Reading { id, element, detail: Detail::Full, children: Vec::new(), listed: Children::Cut }
}

fn is_fatal(error: &Error) -> bool {
    matches!(error.kind, ErrorType::AppUnresponsive | ErrorType::Stopped)
}

/// Turns a non-fatal error into `None`.
pub(super) fn tolerate<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if is_fatal(&error) { Err(error) } else { Ok(None) })
}

/// Frameworks give `ItemContainer` to every list and menu. Only a scrollable one is virtualized.
fn is_virtual(container: &Element, source: &UiElement) -> bool {
    let scrolls = |axis| source.cached(axis).number().is_some_and(|percent| percent >= 0.0);
    container.supports(Patterns::ItemContainer)
        && (scrolls(properties::VERTICAL_SCROLL) || scrolls(properties::HORIZONTAL_SCROLL))
}

pub(super) fn is_other_window(element: &UiElement, own: Handle) -> bool {
    element.window().is_some_and(|handle| {
        let is_root = || handle.top() == handle && handle.describe(&PhysicalPixels::enter()).is_some();
        handle != own && is_root() && handle.pid() == own.pid()
    })
}
