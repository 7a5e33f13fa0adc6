//! The Grid and Table patterns.

use std::ops::Range;

use deskhand_backend::GridSize;
use deskhand_base::{ErrorType, Rect, Result};
use windows::Win32::UI::Accessibility::*;

use super::element::{UiElement, com, optional};
use super::patterns::require;
use super::reader::tolerate;
use super::worker::Call;
use crate::logic::{dotnet, properties, viewport};

/// A grid of more cells than this is read only as far as it is in view.
const HUGE_CELLS: i64 = 5_000;

/// Windows Forms lists every row with its cells, and takes about a millisecond for each cell.
const HUGE_FORMS_CELLS: i64 = 400;

/// Rows and columns.
pub fn cached_size(grid: &UiElement) -> (i32, i32) {
    let count = |property| grid.cached(property).integer().unwrap_or(0);
    (count(properties::ROW_COUNT), count(properties::COLUMN_COUNT))
}

fn cached_cells(grid: &UiElement) -> i64 {
    let (rows, columns) = cached_size(grid);
    i64::from(rows) * i64::from(columns.max(1))
}

/// Whether a request for its subtree might be too large. WPF lists only the rows that it has built.
pub fn is_huge(element: &UiElement) -> bool {
    lists_every_row(element) || (cached_cells(element) > HUGE_CELLS && !element.is_of(dotnet::WPF))
}

/// Whether another grid of this size in the same application is not huge either.
pub fn is_small(grid: &UiElement) -> bool {
    cached_cells(grid) <= HUGE_FORMS_CELLS || (cached_cells(grid) <= HUGE_CELLS && !grid.is_of(dotnet::WPF))
}

/// Whether it is a huge grid whose children are all its rows.
pub fn lists_every_row(element: &UiElement) -> bool {
    cached_cells(element) > HUGE_FORMS_CELLS && element.is_of(dotnet::FORMS)
}

/// `row` has its children cached.
pub fn holds_cells(row: &UiElement) -> bool {
    row.cached_children().is_ok_and(|cells| cells.iter().any(is_cell))
}

/// The rows of cells of a list view of Windows Forms, whose Grid pattern gives none. `request` covers a subtree.
pub fn cells_of_list_view(
    grid: &UiElement,
    request: &IUIAutomationCacheRequest,
) -> Result<Option<Vec<Vec<UiElement>>>> {
    if !(grid.is_of(dotnet::FORMS) && grid.window().is_some_and(|it| it.is_of_class("syslistview32"))) {
        return Ok(None);
    }
    let (mut rows, mut stack) = (Vec::new(), vec![grid.fetch(request)?]);
    while let Some(next) = stack.pop() {
        let children = next.cached_children()?.into_iter();
        match holds_cells(&next) {
            true => rows.push(children.filter(is_cell).collect()),
            false => stack.extend(children.rev()),
        }
    }
    Ok(Some(rows))
}

fn is_cell(element: &UiElement) -> bool {
    element.cached(properties::HAS_GRID_ITEM).flag() == Some(true)
}

pub struct Grid(IUIAutomationGridPattern);

impl Grid {
    pub fn of(element: &UiElement) -> Result<Self> {
        require(element.pattern(UIA_GridPatternId)?, "Grid").map(Self)
    }

    pub fn size(&self) -> Result<GridSize> {
        let rows = com!("count the grid's rows", self.0 => CurrentRowCount())?;
        let columns = com!("count the grid's columns", self.0 => CurrentColumnCount())?;
        Ok(GridSize { rows: rows.max(0) as u32, columns: columns.max(0) as u32 })
    }

    /// With `request` cached. `None` outside the grid.
    pub fn cell(
        &self,
        row: u32,
        column: u32,
        request: &IUIAutomationCacheRequest,
    ) -> Result<Option<UiElement>> {
        let Some(cell) = self.item(row, column)? else { return Ok(None) };
        match cell.fetch(request) {
            // A virtual cell's placeholder cannot be read until it is realized.
            Err(error) if error.is(ErrorType::ElementStale) && super::patterns::realize(&cell)? => {
                cell.fetch(request)
            }
            fetched => fetched,
        }
        .map(Some)
    }

    /// Whether a cell of this row can be read, besides the one in `column`.
    pub fn has_other_cell(&self, row: u32, column: u32, request: &IUIAutomationCacheRequest) -> Result<bool> {
        let mut others = (0..self.size()?.columns).filter(|other| *other != column);
        Ok(others.any(|other| self.cell(row, other, request).is_ok_and(|cell| cell.is_some())))
    }

    /// `None` if the provider gives no place to cells that are out of view.
    pub fn cells_within(
        &self,
        view: Rect,
        request: &IUIAutomationCacheRequest,
        call: &Call,
    ) -> Result<Option<Vec<UiElement>>> {
        let size = self.size()?;
        let span = |row, column, along: fn(Rect) -> Range<i32>| {
            call.check()?;
            let Some(cell) = self.item(row, column)? else { return Ok(None) };
            match cell.current(properties::BOUNDS) {
                Err(error) if error.is(ErrorType::ElementStale) => Ok(None),
                bounds => Ok(bounds?.rect().map(along)),
            }
        };
        let (down, across) = (|rect: Rect| rect.y..rect.bottom(), |rect: Rect| rect.x..rect.right());
        let Some(rows) = viewport::in_view(size.rows, down(view), |row| span(row, 0, down))? else {
            return Ok(None);
        };
        let first_row = rows.start.min(size.rows.saturating_sub(1));
        // A hidden column has no bounds either. Then take all columns, if there are few.
        let columns =
            viewport::in_view(size.columns, across(view), |column| span(first_row, column, across))?;
        let columns = columns.unwrap_or(0..size.columns);
        if rows.len() as u64 * columns.len() as u64 > HUGE_CELLS as u64 {
            return Ok(None);
        }
        let mut cells = Vec::new();
        for (row, column) in rows.flat_map(|row| columns.clone().map(move |column| (row, column))) {
            call.check()?;
            cells.extend(self.cell(row, column, request)?);
        }
        Ok(Some(cells))
    }

    /// With nothing cached.
    pub fn item(&self, row: u32, column: u32) -> Result<Option<UiElement>> {
        let (grid, Ok(row), Ok(column)) = (&self.0, i32::try_from(row), i32::try_from(column)) else {
            return Ok(None);
        };
        match optional("get the grid's cell", com!(grid => GetItem(row, column))) {
            // Providers refuse a place outside the grid as a bad argument.
            Err(error) if error.is(ErrorType::NotApplied) => Ok(None),
            cell => Ok(cell?.map(UiElement)),
        }
    }
}

pub fn column_headers(element: &UiElement, call: &Call) -> Result<Vec<String>> {
    let table: IUIAutomationTablePattern = require(element.pattern(UIA_TablePatternId)?, "Table")?;
    let headers = UiElement::list("read the table's headers", com!(table => GetCurrentColumnHeaders()))?;
    let name = |header: &UiElement| {
        call.check()?;
        // A hidden column's header may refuse.
        Ok(tolerate(header.current(properties::NAME))?.and_then(|name| name.text()).unwrap_or_default())
    };
    headers.iter().map(name).collect()
}
