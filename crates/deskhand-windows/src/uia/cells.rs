//! The cells and items of containers that the tree lists only in part.

use deskhand_backend::{GridSize, Operation, Reach};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_tree::{Children, Element, NodeId, States};
use rustc_hash::FxHashSet;

use super::describe::properties_of;
use super::element::UiElement;
use super::grid::{self, Grid};
use super::reader::{Pending, Reader, childless, tolerate};
use super::registry::Place;
use super::worker::Call;
use super::{patterns, scrolling};
use crate::logic::properties::{self, Value};
use crate::logic::{dotnet, qt};
use crate::win32::window::Handle;

/// A huge grid with more children than this lists all its cells, not just those in view.
const VIRTUAL_CHILDREN: usize = 1_000;
/// Each cell that is not listed takes two calls.
const MOST_CELLS: usize = 2_000;

impl Reader {
    pub(super) fn cells_in_view(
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

    /// WPF scrolls to each cell that is asked for, and takes apart those that leave the view. So each is read as it
    /// comes, and the grid is scrolled back.
    pub fn grid_cells(
        &mut self,
        id: NodeId,
        places: &[(u32, u32)],
        call: &Call,
    ) -> Result<Vec<Option<NodeId>>> {
        let entry = self.registry.entry(id)?;
        let (container, window) = (entry.element.clone(), entry.window);
        let (grid, before) = (Grid::of(&container)?, scrolling::percentages(&container)?);
        let request = self.client.bulk.as_ref().map_or(&self.client.full, |bulk| &bulk.subtree).clone();
        let last_row = grid.size()?.rows.saturating_sub(1);
        let listed = grid::cells_of_list_view(&container, &request)?;
        self.fetched_cells.clear();
        let mut cell_at = |&(row, column): &(u32, u32)| {
            call.check()?;
            let cell = match &listed {
                Some(rows) => {
                    Ok(rows.get(row as usize).and_then(|cells| cells.get(column as usize)).cloned())
                }
                None => grid.cell(row, column, &request),
            };
            let cell = match cell {
                // WPF builds no cell for a hidden column.
                Err(error)
                    if error.is(ErrorType::ElementStale) && grid.has_other_cell(row, column, &request)? =>
                {
                    let id = self.registry.register(
                        grid.item(row, column)?.ok_or(error)?,
                        id,
                        Place::Cell(row, column),
                        window,
                    );
                    self.fetched_cells
                        .insert(id, childless(id, Element { states: States::HIDDEN, ..Element::default() }));
                    return Ok(Some(id));
                }
                cell => cell?,
            };
            let Some(cell) = cell else { return Ok(None) };
            let is_placeholder = row == last_row && self.is_in_new_row(&cell, window)?;
            let cell_id = self.registry.register(cell.clone(), id, Place::Cell(row, column), window);
            let pending =
                if self.client.bulk.is_some() { Pending::InSubtree(cell) } else { Pending::Fetched(cell) };
            let mut readings = Vec::new();
            self.read_from(
                (cell_id, pending),
                Reach::Descendants,
                &mut readings,
                &mut FxHashSet::default(),
                call,
            )?;
            if let [cell, parts @ ..] = &mut readings[..]
                && cell.element.framework == dotnet::WPF
                && cell.element.text().is_empty()
                && let Some(text) = dotnet::text_of_template(parts.iter().map(|part| &part.element))
            {
                cell.element.value = Some(text);
                cell.children.clear();
            }
            for mut reading in readings {
                // The row for new items holds no data.
                reading
                    .element
                    .states
                    .set(States::HIDDEN, is_placeholder || reading.element.is(States::HIDDEN));
                self.fetched_cells.insert(reading.id, reading);
            }
            Ok(Some(cell_id))
        };
        let cells = places.iter().map(&mut cell_at).collect();
        tolerate(scrolling::restore(&container, before))?;
        cells
    }

    fn is_in_new_row(&self, cell: &UiElement, window: Handle) -> Result<bool> {
        let Some(row) = tolerate(self.client.parent_with(cell, &self.client.full))?.flatten() else {
            return Ok(false);
        };
        Ok(dotnet::is_new_row(&properties_of(&row, window), &properties_of(cell, window)))
    }

    /// Qt lists a table's cells with no rows between, and gives any of them without scrolling.
    pub fn all_cells(&mut self, id: NodeId, most: usize, call: &Call) -> Result<Vec<NodeId>> {
        let container = self.registry.element(id)?;
        let GridSize { rows, columns } = Grid::of(&container)?.size()?;
        if !container.is_of(qt::QT) || rows as usize * columns as usize > most.min(MOST_CELLS) {
            return Err(ErrorType::PatternNotSupported.because("The grid gives only the rows in view."));
        }
        let places: Vec<_> =
            (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))).collect();
        Ok(self.grid_cells(id, &places, call)?.into_iter().flatten().collect())
    }

    /// A value that is set in WPF's grid reaches the data only when its row is committed. Invoking a row commits its
    /// open editor, or else the row. If neither is being edited, it opens an editor.
    pub fn commit_row(&self, id: NodeId, call: &Call) -> Result<()> {
        const MOST_STEPS: usize = 3;
        let cell = self.registry.element(id)?;
        let Some(bulk) = self.client.bulk.as_ref().filter(|_| cell.is_of(dotnet::WPF)) else { return Ok(()) };
        let is_row = |parent: &UiElement| {
            parent.cached(properties::CLASS_NAME).text().as_deref() == Some("DataGridRow")
        };
        let Some(row) = tolerate(self.client.parent_with(&cell, &self.client.full))?.flatten().filter(is_row)
        else {
            return Ok(());
        };
        let has_editor = || -> Result<bool> {
            let cells = row.fetch(&bulk.subtree)?.cached_children()?;
            let mut parts = cells.iter().flat_map(|cell| cell.cached_children().unwrap_or_default());
            Ok(parts.any(|part| part.cached(properties::HAS_FOCUS) == Value::Flag(true)))
        };
        let mut had_editor = has_editor()?;
        for _ in 0..MOST_STEPS {
            patterns::perform(&row, &Operation::Invoke, call).map_err(|error| match error.kind {
                ErrorType::NotApplied => uncommitted(),
                _ => error,
            })?;
            // A commit may sort the row away.
            let is_open = tolerate(has_editor())?.unwrap_or(false);
            if !std::mem::replace(&mut had_editor, is_open) && !is_open {
                return Ok(());
            }
        }
        Err(uncommitted())
    }

    pub fn find_item(&mut self, id: NodeId, name: &str, call: &Call) -> Result<Option<NodeId>> {
        let entry = self.registry.entry(id)?;
        let has_cells = entry.is_grid && entry.element.is_of(dotnet::WPF);
        let (window, has_other_names) = (entry.window, has_cells || entry.holds_captions);
        match patterns::find_item(&entry.element, name, call)? {
            Some(item) => {
                Ok(Some(self.registry.register(item.fetch(&self.client.identity)?, id, Place::Found, window)))
            }
            None if has_other_names => Err(ErrorType::PatternNotSupported
                .because("It does not find its items by the text that they show.")),
            None => Ok(None),
        }
    }
}

fn uncommitted() -> Error {
    ErrorType::NotApplied
        .because("The cell was given the value, and its row was not seen to be committed.")
        .with_hint("The grid may refuse the value. Take a snapshot; `press Enter` commits the row, and `press Escape` undoes it.")
}
