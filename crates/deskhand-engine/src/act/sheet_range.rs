//! `select` in a spreadsheet, where an option is a range such as `A1:C20`.

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, GridSize, Reach};
use deskhand_base::ErrorType;
use deskhand_tree::cell::{Address, CellRange};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Detail, NodeId, States};

use super::cell::is_sheet_cell;
use super::options::option_finder;
use crate::pipeline::{
    Actionability, Attempt, Driver, Resolved, Verdict, fail, point_at_element, read_back, report_element,
};

/// The options as ranges, if they all are and the element is or holds a sheet.
pub fn ranges_in_sheet(
    driver: &Driver<'_>,
    element: &Resolved,
    options: &[String],
) -> Attempt<Option<Vec<CellRange>>> {
    let ranges: Option<Vec<CellRange>> = options.iter().map(|option| option.parse().ok()).collect();
    Ok(if ranges.is_some() && sheet_in(driver, element)?.is_some() { ranges } else { None })
}

fn sheet_in(driver: &Driver<'_>, element: &Resolved) -> Attempt<Option<NodeId>> {
    let live = driver.lock()?;
    let cell = live.tree().subtree(element.id).find(|(_, node)| is_sheet_cell(&node.element));
    Ok(cell.and_then(|(_, cell)| cell.parent))
}

pub fn select_ranges(
    driver: &Driver<'_>,
    locator: &Locator,
    element: &Resolved,
    ranges: &[CellRange],
) -> Attempt<()> {
    let sheet = sheet_in(driver, element)?.unwrap_or(element.id);
    let size = driver.source()?.grid_size(sheet, driver.progress)?;
    if let Some(range) = ranges.iter().find(|range| !is_in(size, range.last)) {
        let last = Address { row: size.rows.saturating_sub(1), column: size.columns.saturating_sub(1) };
        let message = format!("The sheet has no cell {}.", range.last.name());
        return fail(ErrorType::InvalidParameter, message, &format!("Its last is {}.", last.name()));
    }
    let click = |cell: Address, keys: &[Key]| {
        driver.sought_items.borrow_mut().clear();
        let (input, _, hit) =
            point_at_element(driver, &option_finder(driver, locator, &cell.name()), Actionability::Enabled)?;
        input.with_modifiers(keys, &hit, || input.click(&hit, Button::Left, 1))
    };
    let adding = [driver.job.backend.shortcut_key()];
    for (index, range) in ranges.iter().enumerate() {
        click(range.first, if index == 0 { &[] } else { &adding })?;
        if range.last != range.first {
            click(range.last, &[Key::Shift])?;
        }
    }
    report_element(driver, &*driver.lock()?, element.id)?;
    read_back(driver, element, |_| judge(driver, sheet, size, ranges))
}

/// A sheet is too large to ask for all that is selected, so this reads each range's corners and the cells around them.
fn judge(driver: &Driver<'_>, sheet: NodeId, size: GridSize, ranges: &[CellRange]) -> Attempt<Verdict> {
    let edges = |first: u32, last: u32| [first.saturating_sub(1), first, last, last.saturating_add(1)];
    let around = |range: &CellRange| {
        let columns = edges(range.first.column, range.last.column);
        edges(range.first.row, range.last.row)
            .into_iter()
            .flat_map(move |row| columns.map(|column| Address { row, column }))
    };
    let cells: Vec<Address> = ranges.iter().flat_map(around).filter(|cell| is_in(size, *cell)).collect();
    let live = driver.lock()?;
    let places: Vec<_> = cells.iter().map(|cell| (cell.row, cell.column)).collect();
    let ids = live.source().grid_cells(sheet, &places, driver.progress)?;
    let mut known: Vec<NodeId> = ids.iter().flatten().copied().collect();
    known.sort_unstable();
    known.dedup();
    let readings = live.source().read(&known, Detail::Full, Reach::These, driver.progress)?;
    known.retain(|id| live.tree().get(*id).is_none());
    live.source().forget(&known);
    for (cell, id) in cells.iter().zip(ids) {
        let is_selected =
            readings.iter().any(|reading| Some(reading.id) == id && reading.element.is(States::SELECTED));
        if is_selected != ranges.iter().any(|range| range.contains(*cell)) {
            let found =
                format!("{} is {}", cell.name(), if is_selected { "selected too" } else { "not selected" });
            let error = ErrorType::NotApplied.because(format!("After the clicks, the cell {found}."));
            return Ok(Verdict::Wrong(error.with_hint(
                "A merged cell widens a range, and an edit that is under way takes the clicks.",
            )));
        }
    }
    Ok(Verdict::Exact)
}

fn is_in(size: GridSize, cell: Address) -> bool {
    cell.row < size.rows && cell.column < size.columns
}
