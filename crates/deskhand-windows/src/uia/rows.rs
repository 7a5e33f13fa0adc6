//! The rows in view of a huge grid of Windows Forms, which lists all its rows and is slow to give them.

use deskhand_base::{Error, Result};
use deskhand_tree::NodeId;
use windows::Win32::UI::Accessibility::{IUIAutomationCacheRequest, TreeScope_Children};

use super::element::UiElement;
use super::grid::{self, Grid};
use super::reader::{Reader, tolerate};
use super::registry::runtime_id;
use super::row_changes::{self, Row};
use super::worker::Call;
use crate::logic::properties::{self, IS_OFFSCREEN};
use crate::win32::scroll_bars;

const MOST_ROWS: usize = 1_000;

/// A grid as it was last read. Each run of rows ends with the first that is off screen, if there is one.
#[derive(Default)]
pub struct RowsInView {
    size: (i32, i32),
    /// From the grid's first child: its headers, and its rows unless it is scrolled.
    first: Vec<Row>,
    /// From the row that it is scrolled to.
    later: Vec<Row>,
}

impl Reader {
    /// The children of a grid that are on screen.
    pub(super) fn rows_in_view(&mut self, id: NodeId, grid: &UiElement, call: &Call) -> Result<Vec<Row>> {
        let size = grid::cached_size(grid);
        let old = self.rows_in_view.remove(&id).filter(|old| old.size == size).unwrap_or_default();
        // A search for a row on screen would visit them all, and keep the application busy for minutes.
        if grid.window().is_some_and(|window| !window.is_shown() || window.top().is_minimized()) {
            return Ok(Vec::new());
        }
        let (client, request) = (&self.client, self.subtree_request()?);
        let known = tolerate(row_changes::from_start(client, grid, old.first, request, call))?.flatten();
        let first = match known {
            Some(known) => self.complete(grid, known, call)?,
            None => self.run_from(grid, client.next_child(grid, None, request)?, call)?,
        };
        let mut rows: Vec<_> = first.iter().filter(|row| row.is_shown()).cloned().collect();
        let share = grid.window().and_then(scroll_bars::share_above);
        // Frozen rows stay in view when it is scrolled.
        let has_cells = || rows.iter().any(|row| grid::holds_cells(&row.element));
        let later = match share.map_or_else(has_cells, |share| share == 0.0) {
            true => Vec::new(),
            false => match tolerate(row_changes::from_own_start(client, old.later, request, call))?.flatten()
            {
                Some(known) => self.complete(grid, known, call)?,
                None => self.run_from(grid, self.first_row_in_view(grid, share, &rows)?, call)?,
            },
        };
        let is_new = |row: &&Row| first.iter().all(|it| runtime_id(&it.element) != runtime_id(&row.element));
        rows.extend(later.iter().filter(|row| row.is_shown()).filter(is_new).cloned());
        self.rows_in_view.insert(id, RowsInView { size, first, later });
        Ok(rows)
    }

    fn subtree_request(&self) -> Result<&IUIAutomationCacheRequest> {
        Ok(&self.client.bulk.as_ref().ok_or_else(Error::element_gone)?.subtree)
    }

    fn run_from(&self, grid: &UiElement, start: Option<UiElement>, call: &Call) -> Result<Vec<Row>> {
        self.complete(grid, Vec::from_iter(start.map(Row::of).transpose()?), call)
    }

    /// Adds rows, with one call for each, until one is off screen.
    fn complete(&self, grid: &UiElement, mut run: Vec<Row>, call: &Call) -> Result<Vec<Row>> {
        while let Some(last) = run.last().filter(|last| last.is_shown() && run.len() < MOST_ROWS) {
            call.check()?;
            let Some(next) = self.client.next_child(grid, Some(&last.element), self.subtree_request()?)?
            else {
                break;
            };
            run.push(Row::of(next)?);
        }
        Ok(run)
    }

    /// The scroll bar's `share` says where to look. A search is the last resort, because each step of it walks all
    /// earlier rows.
    fn first_row_in_view(
        &self,
        grid: &UiElement,
        share: Option<f64>,
        headers: &[Row],
    ) -> Result<Option<UiElement>> {
        const NEARBY: u32 = 3;
        let (client, request, cells) = (&self.client, self.subtree_request()?, Grid::of(grid)?);
        let guess = (share.unwrap_or_default() * f64::from(grid::cached_size(grid).0)) as u32;
        let mut was_above = guess <= NEARBY;
        for index in guess.saturating_sub(NEARBY)..=guess + NEARBY {
            let Some(cell) = cells.item(index, 0)? else { break };
            let Some(row) = client.parent_with(&cell, request)? else { break };
            let is_frozen = headers.iter().any(|it| runtime_id(&it.element) == runtime_id(&row));
            match is_frozen || row.cached(IS_OFFSCREEN).flag() == Some(true) {
                true => was_above = true,
                false if was_above => return Ok(Some(row)),
                false => break,
            }
        }
        let mut is_it = client.condition(IS_OFFSCREEN, false)?;
        for name in headers.iter().filter_map(|row| row.element.cached(properties::NAME).text()) {
            is_it = client.except(&is_it, &client.condition(properties::NAME, name.as_str())?)?;
        }
        grid.find_first(TreeScope_Children, &is_it, &client.identity)?
            .map(|row| row.fetch(request))
            .transpose()
    }
}
