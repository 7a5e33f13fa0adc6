//! Reading many elements in one request, without asking for more than an application can give.

use deskhand_backend::{Reach, Reading};
use deskhand_base::{Result, Role};
use deskhand_os::lock;
use deskhand_tree::{Children, Detail, NodeId};
use windows::Win32::UI::Accessibility::{IUIAutomationCacheRequest, TreeScope_Subtree};

use super::element::UiElement;
use super::grid;
use super::reader::Reader;
use super::registry;
use super::worker::Call;
use crate::logic::dotnet;
use crate::logic::properties::{self, HAS_GRID};

/// With more elements than this out of view, a look asks only for those on screen.
const MANY_OFFSCREEN: usize = 200;
const KEPT_SIZES: usize = 16;

/// An element with all its properties, and with those of the elements below it.
pub enum Subtree {
    Whole(UiElement),
    /// Only its children.
    Family(UiElement),
    /// With these children, each of which has its subtree cached.
    Listed(UiElement, Vec<UiElement>),
}

/// A window's elements on screen, as its last whole read gave them.
pub struct Outline {
    shown: Vec<(NodeId, Vec<NodeId>, Children)>,
    structure_changes: u64,
}

impl Reader {
    /// `None` for a huge grid, and where a request covers only one element. `fetched` has just come with its parent.
    pub(super) fn subtree(
        &mut self,
        id: NodeId,
        fetched: Option<&UiElement>,
        reach: Reach,
        call: &Call,
    ) -> Result<Option<Subtree>> {
        let Some(bulk) = self.client.bulk.clone() else { return Ok(None) };
        match fetched {
            Some(grid) if grid::is_huge(grid) => return Ok(None),
            Some(control) if self.registry.entry(id)?.was_childless && stays_childless(control) => {
                return Ok(Some(Subtree::Listed(control.clone(), Vec::new())));
            }
            _ => {}
        }
        if reach == Reach::Descendants && !self.holds_huge_grid(id, call)? {
            return self.fetch(id, &bulk.subtree).map(|whole| Some(Subtree::Whole(whole)));
        }
        let entry = self.registry.entry(id)?;
        if entry.is_grid && grid::is_huge(&self.client.fetch_in_full(&entry.element)?) {
            return Ok(None);
        }
        self.fetch(id, &bulk.family).map(|family| Some(Subtree::Family(family)))
    }

    fn fetch(&self, id: NodeId, request: &IUIAutomationCacheRequest) -> Result<UiElement> {
        match self.registry.entry(id)? {
            root if root.is_root => self.client.window_element(root.window, request),
            entry => entry.element.fetch(request),
        }
    }

    /// A subtree request has no bound, and a spreadsheet has billions of cells. The search stops at the first grid of
    /// a size that it has not met, before any of its cells.
    fn holds_huge_grid(&mut self, id: NodeId, call: &Call) -> Result<bool> {
        let (client, top) = (&self.client, self.registry.entry(id)?);
        // No grid of WPF is huge, and any other framework's needs a window of its own.
        if top.element.is_of(dotnet::WPF) && top.window.descendants().is_empty() {
            return Ok(false);
        }
        // A grid of Windows Forms is a window.
        if let Some(window) = top.element.window().filter(|_| top.element.is_of(dotnet::FORMS)) {
            let inside: Vec<_> = window.descendants().into_iter().filter(|it| it.is_shown()).collect();
            let mut known = self.rows_in_view.keys().filter_map(|id| self.registry.entry(*id).ok());
            if known.any(|grid| grid.element.window().is_some_and(|grid| inside.contains(&grid))) {
                return Ok(true);
            }
            if inside.is_empty() && !top.is_grid {
                return Ok(false);
            }
        }
        let (mut wanted, mut sizes) = (client.condition(HAS_GRID, true)?, self.harmless_sizes.clone());
        for _ in 0..KEPT_SIZES {
            call.check()?;
            for (rows, columns) in sizes.drain(..) {
                let rows = client.condition(properties::ROW_COUNT, rows)?;
                let size = client.both(&rows, &client.condition(properties::COLUMN_COUNT, columns)?)?;
                wanted = client.except(&wanted, &size)?;
            }
            let Some(found) = top.element.find_first(TreeScope_Subtree, &wanted, &client.full)? else {
                return Ok(false);
            };
            if grid::is_huge(&found) {
                break;
            }
            sizes.push(grid::cached_size(&found));
            if grid::is_small(&found) {
                self.harmless_sizes.insert(0, grid::cached_size(&found));
                self.harmless_sizes.truncate(KEPT_SIZES);
            }
        }
        Ok(true)
    }

    pub(super) fn structure_changes(&self) -> u64 {
        lock(&self.registry.identities).structure_changes
    }

    /// `whole` is a read of `root` that began after this many `structure_changes`.
    pub(super) fn keep_outline(&mut self, root: NodeId, whole: &[Reading], structure_changes: u64) {
        let shown = whole
            .iter()
            .filter(|reading| self.registry.entry(reading.id).is_ok_and(|it| it.is_root || it.passes_filter));
        let shown: Vec<_> = shown.map(|it| (it.id, it.children.clone(), it.listed)).collect();
        match whole.len() - shown.len() > MANY_OFFSCREEN {
            true => self.outlines.insert(root, Outline { shown, structure_changes }),
            false => self.outlines.remove(&root),
        };
    }

    /// The elements on screen, if they are those of the outline and no event has announced new ones elsewhere.
    pub(super) fn read_shown(&mut self, root: NodeId, call: &Call) -> Result<Option<Vec<Reading>>> {
        let outline = self.outlines.get(&root).filter(|it| it.structure_changes == self.structure_changes());
        let Some((shown, bulk)) = outline.map(|it| it.shown.clone()).zip(self.client.bulk.clone()) else {
            return Ok(None);
        };
        if self.holds_huge_grid(root, call)? {
            return Ok(None);
        }
        let (mut stack, mut readings) = (vec![self.fetch(root, &bulk.shown)?], Vec::new());
        for (id, children, listed) in shown {
            let is_it = |next: &UiElement| {
                registry::runtime_id(next)
                    .is_some_and(|own| own == lock(&self.registry.identities).runtime_id(id))
            };
            let Some(next) = stack.pop().filter(is_it) else { return Ok(None) };
            stack.extend(next.cached_children()?.into_iter().rev());
            readings.push(Reading {
                id,
                element: self.describe(id, &next, call)?,
                detail: Detail::Full,
                children,
                listed,
            });
        }
        Ok(stack.is_empty().then_some(readings))
    }
}

/// Whether it is a tab or a simple control of Windows Forms, which gains no children.
fn stays_childless(element: &UiElement) -> bool {
    use Role::*;
    element.is_of(dotnet::FORMS)
        && match properties::role(element.cached(properties::CONTROL_TYPE)) {
            TabItem => true,
            Button | CheckBox | RadioButton | Text | Edit => {
                element.window().is_some_and(|window| window.descendants().is_empty())
            }
            _ => false,
        }
}
