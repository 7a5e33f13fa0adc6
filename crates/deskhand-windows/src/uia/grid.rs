//! The Grid and Table patterns.

use std::ops::Range;

use deskhand_backend::GridSize;
use deskhand_base::{ErrorType, Rect, Result};
use windows::Win32::UI::Accessibility::*;

use super::element::{UiElement, com, optional};
use super::patterns::require;
use super::worker::Call;
use crate::logic::{properties, viewport};

/// A grid of more cells than this is read only as far as it is in view.
const HUGE_CELLS: i64 = 5_000;

/// From the cached counts.
pub fn is_huge(element: &UiElement) -> bool {
    let count = |property| i64::from(element.cached(property).integer().unwrap_or(0));
    count(properties::ROW_COUNT) * count(properties::COLUMN_COUNT).max(1) > HUGE_CELLS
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

    fn item(&self, row: u32, column: u32) -> Result<Option<UiElement>> {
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
        Ok(header.current(properties::NAME)?.text().unwrap_or_default())
    };
    headers.iter().map(name).collect()
}
