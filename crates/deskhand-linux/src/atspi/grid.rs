//! Reads large tables through the Table interface. Listing a sheet's billions of children would end its program.

use std::collections::BTreeSet;

use deskhand_backend::GridSize;
use deskhand_base::{Error, Rect, Result, text};
use deskhand_os::lock;
use deskhand_tree::NodeId;
use deskhand_tree::cell::Address;

use super::objects::{ACCESSIBLE, COMPONENT, Object, Reference, TABLE};
use super::operations::{cannot, require};
use super::{Application, Context};
use crate::bus::Call;

/// Hit-test steps, smaller than any row's height and any readable column's width.
const ROW_STEP: usize = 12;
const COLUMN_STEP: usize = 20;
/// Further out than any monitor.
const FAR: i32 = 16_384;
/// A long list is most often sorted by one of its first columns.
const SORTED_COLUMNS: u32 = 6;
/// A linear search may cover this many cells for each remaining second, clamped to `SEARCHED_CELLS`.
const CELLS_A_SECOND: u64 = 5_000;
const SEARCHED_CELLS: (u64, u64) = (20_000, 200_000);
const ROWS_AT_ONCE: usize = 500;

/// Points down the left side of an area.
pub(super) fn down(area: Rect) -> Vec<(i32, i32)> {
    let ys = area.y.saturating_add(2).max(-FAR)..area.bottom().min(FAR);
    ys.step_by(ROW_STEP).map(|y| (area.x.saturating_add(8), y)).collect()
}

pub(super) fn across(area: Rect, y: i32) -> Vec<(i32, i32)> {
    (area.x.saturating_add(8).max(-FAR)..area.right().min(FAR)).step_by(COLUMN_STEP).map(|x| (x, y)).collect()
}

impl Application {
    pub(super) fn size_of_grid(&self, cx: &mut Context, grid: &Object) -> Result<GridSize> {
        require(cx, grid, TABLE, "is not a table")?;
        let counts = cx.ask(grid, ["NRows", "NColumns"].map(|count| grid.get(TABLE, count)))?;
        let count =
            |index: usize| counts[index].property::<i32>().and_then(|n| n.try_into().ok()).unwrap_or(0);
        Ok(GridSize { rows: count(0), columns: count(1) })
    }

    pub(super) fn cells_of(
        &self,
        cx: &mut Context,
        id: NodeId,
        places: &[(u32, u32)],
    ) -> Result<Vec<Option<NodeId>>> {
        let grid = self.object(id)?;
        if self.is_sheet(id) {
            let mut objects = lock(&self.objects);
            return Ok(places
                .iter()
                .map(|&(row, column)| Some(objects.intern_cell(id, &grid, Address { row, column })))
                .collect());
        }
        if self.toolkit.is_swing() {
            let columns = self.size_of_grid(cx, &grid)?.columns;
            let index = |&(row, column): &(u32, u32)| {
                row.saturating_mul(columns).saturating_add(column).cast_signed()
            };
            return Ok(places
                .iter()
                .map(|place| Some(lock(&self.objects).intern_item(id, index(place))))
                .collect());
        }
        let places = places.iter().map(|&(row, column)| (row.cast_signed(), column.cast_signed()));
        let cells = cx.follow_all(&grid, places.map(|place| cell_at(&grid, place)))?;
        Ok(cells.into_iter().map(|cell| cell.map(|cell| lock(&self.objects).find_or_add(cell, id))).collect())
    }

    pub(super) fn all_cells(&self, cx: &mut Context, id: NodeId, most: usize) -> Result<Vec<NodeId>> {
        let GridSize { rows, columns } = self.size_of_grid(cx, &self.object(id)?)?;
        if u64::from(rows) * u64::from(columns) > most as u64 {
            return Err(cannot("is too large to be read whole"));
        }
        let places: Vec<_> =
            (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))).collect();
        Ok(self.cells_of(cx, id, &places)?.into_iter().flatten().collect())
    }

    pub(super) fn header_names(&self, cx: &mut Context, id: NodeId) -> Result<Vec<String>> {
        let grid = self.object(id)?;
        if self.toolkit.is_swing() {
            let headers = self.swing_headers(cx, id)?;
            return names_of(cx, &grid, headers.iter());
        }
        let columns = if self.is_sheet(id) { 0 } else { self.size_of_grid(cx, &grid)?.columns };
        let columns = 0..columns.min(FAR as u32).cast_signed();
        let headers = cx.follow_all(&grid, columns.map(|column| header(&grid, column)))?;
        let mut names = names_of(cx, &grid, headers.iter().flatten())?.into_iter();
        Ok(headers
            .iter()
            .map(|header| header.as_ref().and_then(|_| names.next()).unwrap_or_default())
            .collect())
    }

    /// The first cell of this name, in view or not.
    pub(super) fn search(&self, cx: &mut Context, id: NodeId, name: &str) -> Result<Option<NodeId>> {
        let grid = self.object(id)?;
        let size = self.size_of_grid(cx, &grid)?;
        if self.is_sheet(id) {
            let address = Address::parse(name).filter(|at| at.row < size.rows && at.column < size.columns);
            return Ok(address.map(|address| lock(&self.objects).intern_cell(id, &grid, address)));
        }
        for column in 0..size.columns.min(SORTED_COLUMNS) {
            if let Some(cell) = bisect(cx, &grid, size.rows.cast_signed(), column.cast_signed(), name)? {
                return self.id_of_cell(cx, id, cell).map(Some);
            }
        }
        let most = cx.progress.remaining().as_secs().saturating_mul(CELLS_A_SECOND);
        if u64::from(size.rows) * u64::from(size.columns) > most.clamp(SEARCHED_CELLS.0, SEARCHED_CELLS.1) {
            return Err(cannot("is too large to be searched"));
        }
        let (rows, columns) = (size.rows.cast_signed(), size.columns.cast_signed());
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            let places = (first..rows)
                .take(ROWS_AT_ONCE)
                .flat_map(|row| (0..columns).map(move |column| (row, column)));
            let cells: Vec<Object> = cx
                .follow_all(&grid, places.map(|place| cell_at(&grid, place)))?
                .into_iter()
                .flatten()
                .collect();
            let mut names: Vec<_> = cells.iter().zip(names_of(cx, &grid, cells.iter())?).collect();
            // A GTK cell with an icon beside its text has a child for each, and no name.
            let unnamed: Vec<&Object> =
                names.iter().filter(|(_, name)| name.is_empty()).map(|(cell, _)| *cell).collect();
            let parts =
                cx.ask(&grid, unnamed.iter().map(|cell| cell.call(ACCESSIBLE, "GetChildren", &())))?;
            let parts = unnamed.iter().zip(parts).flat_map(|(cell, reply)| {
                let parts: Vec<Reference> = reply.value().unwrap_or_default();
                parts.into_iter().filter_map(|part| Some((*cell, cell.follow(part)?)))
            });
            let (owners, parts): (Vec<&Object>, Vec<Object>) = parts.unzip();
            names.extend(owners.into_iter().zip(names_of(cx, &grid, parts.iter())?));
            if let Some((cell, _)) = names.into_iter().find(|(_, own)| text::same_name(name, own)) {
                return self.id_of_cell(cx, id, cell.clone()).map(Some);
            }
        }
        Ok(None)
    }

    fn id_of_cell(&self, cx: &mut Context, grid: NodeId, cell: Object) -> Result<NodeId> {
        if !self.toolkit.is_swing() {
            return Ok(lock(&self.objects).find_or_add(cell, grid));
        }
        let index =
            cx.call(&cell, ACCESSIBLE, "GetIndexInParent", &())?.value().ok_or_else(Error::element_gone)?;
        Ok(lock(&self.objects).intern_item(grid, index))
    }

    /// The headers and cells that show in `area`, which is in the toolkit's coordinates. Hit tests down one side
    /// and across find the rows and columns, frozen and filtered ones included.
    pub(super) fn cells_in_view(&self, cx: &mut Context, id: NodeId, area: Rect) -> Result<Vec<NodeId>> {
        let grid = &self.object(id)?;
        if !cx.offers(grid, TABLE).unwrap_or(false) {
            return Ok(Vec::new());
        }
        let mut rows = Vec::new();
        // Row headers may lie along the side.
        for indent in [0, 64, area.width / 2] {
            if rows.is_empty() {
                rows = self.places_at(cx, grid, &down(area.moved_by(indent, 0)), "GetRowAtIndex")?;
            }
        }
        let Some(y) = rows.get(rows.len() / 2).map(|((_, y), _)| *y) else { return Ok(Vec::new()) };
        let columns = self.places_at(cx, grid, &across(area, y), "GetColumnAtIndex")?;

        let rows: BTreeSet<i32> = rows.into_iter().map(|(_, row)| row).collect();
        let columns: BTreeSet<i32> = columns.into_iter().map(|(_, column)| column).collect();
        let mut found = cx.follow_all(grid, columns.iter().map(|&column| header(grid, column)))?;
        let places = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        found.extend(cx.follow_all(grid, places.map(|place| cell_at(grid, place)))?);
        Ok(found.into_iter().flatten().map(|cell| lock(&self.objects).find_or_add(cell, id)).collect())
    }

    /// How far down its table a cell is, from 0 to 1.
    pub(super) fn depth_in_grid(&self, cx: &mut Context, cell: NodeId) -> Result<Option<f64>> {
        let lineage: Vec<_> = {
            let objects = lock(&self.objects);
            objects.lineage(cell).take(3).filter_map(|id| objects.get(id).cloned()).collect()
        };
        let holds_cells = |known: &super::objects::Known| {
            known.role.is_some_and(|role| role.role().holds_items()) && !known.is_sheet
        };
        let Some([cell, grid]) = lineage.windows(2).find(|pair| holds_cells(&pair[1])) else {
            return Ok(None);
        };
        let (cell, grid) = (&cell.object, &grid.object);
        let rows = self.size_of_grid(cx, grid)?.rows;
        let index = cx.call(cell, ACCESSIBLE, "GetIndexInParent", &())?;
        let row = cx.call(grid, TABLE, "GetRowAtIndex", &index.value::<i32>().unwrap_or(-1))?;
        Ok(row
            .value::<i32>()
            .filter(|row| *row >= 0 && rows > 1)
            .map(|row| f64::from(row) / f64::from(rows - 1)))
    }

    fn is_sheet(&self, id: NodeId) -> bool {
        lock(&self.objects).get(id).is_some_and(|known| known.is_sheet)
    }

    /// The row or column at each point that has a cell of its own.
    fn places_at(
        &self,
        cx: &mut Context,
        grid: &Object,
        points: &[(i32, i32)],
        method: &str,
    ) -> Result<Vec<((i32, i32), i32)>> {
        let space = self.toolkit.coordinates();
        let hits = points.iter().map(|&(x, y)| grid.call(COMPONENT, "GetAccessibleAtPoint", &(x, y, space)));
        let hits = cx.follow_all(grid, hits)?;
        let mut cells: Vec<_> =
            points.iter().zip(hits).filter_map(|(point, hit)| Some((*point, hit?))).collect();
        cells.dedup_by(|(_, one), (_, other)| one == other);
        let indexes = cells.iter().map(|(_, cell)| cell.call(ACCESSIBLE, "GetIndexInParent", &()));
        let indexes = cx.ask(grid, indexes)?;
        let indexes =
            cells.iter().zip(indexes).filter_map(|((point, _), reply)| Some((*point, reply.value::<i32>()?)));
        let indexes: Vec<_> = indexes.filter(|(_, index)| *index >= 0).collect();
        let places = cx.ask(grid, indexes.iter().map(|(_, index)| grid.call(TABLE, method, index)))?;
        let places = indexes
            .iter()
            .zip(places)
            .filter_map(|((point, _), reply)| Some((*point, reply.value::<i32>()?)));
        Ok(places.filter(|(_, place)| *place >= 0).collect())
    }
}

/// Binary search for a name in a column sorted in ascending order. Usually finds nothing in an unsorted column.
fn bisect(cx: &mut Context, grid: &Object, rows: i32, column: i32, name: &str) -> Result<Option<Object>> {
    let (mut low, mut high) = (0, rows);
    while low < high {
        let middle = low.midpoint(high);
        let Some(cell) = cx.follow(grid, cell_at(grid, (middle, column)))? else {
            break;
        };
        let own = names_of(cx, grid, [&cell].into_iter())?.concat();
        if text::same_name(name, &own) {
            return Ok(Some(cell));
        }
        if sort_key(&own) < sort_key(name) { low = middle + 1 } else { high = middle }
    }
    Ok(None)
}

/// Puts "Row 9" before "Row 10".
fn sort_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let folded = text::fold(name);
    let runs = folded.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}

fn cell_at(grid: &Object, place: (i32, i32)) -> Call {
    grid.call(TABLE, "GetAccessibleAt", &place)
}

fn header(grid: &Object, column: i32) -> Call {
    grid.call(TABLE, "GetColumnHeader", &column)
}

fn names_of<'o>(
    cx: &mut Context,
    grid: &Object,
    cells: impl Iterator<Item = &'o Object>,
) -> Result<Vec<String>> {
    let replies = cx.ask(grid, cells.map(|cell| cell.get(ACCESSIBLE, "Name")))?;
    Ok(replies.iter().map(|reply| reply.property().unwrap_or_default()).collect())
}
