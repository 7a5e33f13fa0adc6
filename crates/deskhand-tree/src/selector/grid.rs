//! The rows and columns of tables. GTK, Qt and Swing have no element for a row, and list the cells row after row.

use deskhand_base::Role;
use rustc_hash::FxHashMap;

use super::Name;
use super::index::Index;
use crate::{Children, NodeId};

/// How far above a table its headers may hang. Swing's are beside it, in its scroll pane.
const HEADER_LEVELS: usize = 4;

impl Index<'_> {
    /// The row that holds the element. Where there is no element for rows, this is its cell.
    pub fn row_of(&self, at: usize) -> Option<usize> {
        let inside = std::iter::once(at)
            .chain(self.ancestors(at))
            .take_while(|&it| !self.element(it).role.holds_items());
        let mut items = inside.filter(|&it| self.element(it).role.is_item());
        let own = items.next()?;
        Some(
            items.fold(
                own,
                |inner, outer| if self.element(inner).role == Role::DataItem { outer } else { inner },
            ),
        )
    }

    /// What makes up a row that `row_of` gave: the row alone, or all the cells that lie beside that one.
    pub fn parts_of_row(&self, row: usize) -> Vec<usize> {
        let is_grid =
            |&grid: &usize| matches!(self.element(grid).role, Role::Table | Role::Tree | Role::DataGrid);
        let Some(grid) = self.entries[row].parent.filter(is_grid) else { return vec![row] };
        let mut known = self.grid_rows.borrow_mut();
        let rows = known.entry(grid).or_insert_with(|| self.rows_in(grid));
        let place = rows.partition_point(|parts| parts[0] <= row);
        rows.get(place.wrapping_sub(1)).cloned().unwrap_or_else(|| vec![row])
    }

    /// A grid's items, row by row. Those that are scrolled away may have no bounds, and then their order decides.
    fn rows_in(&self, grid: usize) -> Vec<Vec<usize>> {
        let (items, listed): (Vec<_>, _) = (self.items_in(grid).collect(), self.rows_by_order(grid));
        let is_same_row = |&one: &usize, &next: &usize| match self.bounds(one).zip(self.bounds(next)) {
            Some((one, next)) => (one.y..one.bottom()).contains(&next.center().y) && one.x != next.x,
            None => listed.get(&self.id(one)) == listed.get(&self.id(next)),
        };
        items.chunk_by(is_same_row).map(<[_]>::to_vec).collect()
    }

    pub fn is_in_row(&self, at: usize, parts: &[usize]) -> bool {
        parts.iter().any(|&part| part == at || self.encloses(part, at))
    }

    fn items_in(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.entries[parent].end;
        let next = move |&child: &usize| Some(self.entries[child].end).filter(|&next| next < end);
        let children = std::iter::successors(Some(parent + 1).filter(|&first| first < end), next);
        children.filter(|&child| self.element(child).role.is_item())
    }

    /// Each child's row. A row ends at a row's header, or after as many cells as there are headers before the first.
    fn rows_by_order(&self, grid: usize) -> FxHashMap<NodeId, usize> {
        let children: Vec<_> =
            self.tree.children(self.id(grid)).map(|(id, node)| (id, node.element.role)).collect();
        let is_header = |(_, role): &(NodeId, Role)| *role == Role::HeaderItem;
        let columns =
            children.iter().take_while(|(_, role)| !role.is_item()).filter(|it| is_header(it)).count();
        // Swing's headers are elsewhere, so the cells in view give the width.
        let columns = if columns > 0 { columns } else { self.most_side_by_side(grid) };
        let rows = children.split(is_header).flat_map(|run| run.chunks(columns.max(1)));
        rows.enumerate().flat_map(|(row, cells)| cells.iter().map(move |(id, _)| (*id, row))).collect()
    }

    fn most_side_by_side(&self, grid: usize) -> usize {
        let places: Vec<_> = self.items_in(grid).filter_map(|cell| self.bounds(cell)).collect();
        places.chunk_by(|one, next| one.y == next.y && one.x < next.x).map(<[_]>::len).max().unwrap_or(0)
    }

    /// The cells of the row that holds the element, from left to right.
    fn cells_beside(&self, at: usize) -> Vec<usize> {
        match self.row_of(at).map(|row| self.parts_of_row(row)).unwrap_or_default()[..] {
            [row] if self.items_in(row).next().is_some() => self.items_in(row).collect(),
            ref cells => cells.to_vec(),
        }
    }

    /// The rows that show these words, or the row of that number in the tables of `near`. Each is given by its parts.
    pub fn rows_named(&self, name: &Name, near: &[usize]) -> Vec<Vec<usize>> {
        let Ok(number @ 1..) = name.folded.parse::<usize>() else {
            let rows = self.showing(name).into_iter().filter_map(|at| self.row_of(at));
            return rows.map(|row| self.parts_of_row(row)).collect();
        };
        let mut grids: Vec<_> = near.iter().filter_map(|&at| self.entries[self.row_of(at)?].parent).collect();
        grids.dedup();
        let nth = |grid: usize| {
            // The first row in view need not be the table's first.
            let mut rows = self.items_in(grid).filter(|_| self.entries[grid].node.listed == Children::All);
            let is_headers =
                |row: usize| self.items_in(row).next().is_none() && self.headers_in(row).next().is_some();
            let mut parts = Vec::new();
            for _ in 0..number {
                parts = self.parts_of_row(rows.find(|row| !parts.contains(row) && !is_headers(*row))?);
            }
            Some(parts)
        };
        grids.into_iter().filter_map(nth).collect()
    }

    fn headers_in(&self, scope: usize) -> impl Iterator<Item = usize> {
        (scope..self.entries[scope].end).filter(|&at| self.element(at).role == Role::HeaderItem)
    }

    /// Tells whether an element lies under the header that shows these words, or in the column of that number.
    pub fn column_named(&self, name: &Name) -> impl Fn(usize) -> bool {
        let header_of = |text: usize| {
            std::iter::once(text)
                .chain(self.ancestors(text))
                .find(|&it| self.element(it).role == Role::HeaderItem)
        };
        let headers: Vec<usize> = self.showing(name).into_iter().filter_map(header_of).collect();
        let number = name.folded.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let all: Vec<usize> =
            (0..self.entries.len()).filter(|&at| self.element(at).role == Role::HeaderItem).collect();
        move |at| {
            let cells = self.cells_beside(at);
            let Some(place) = cells.iter().position(|&cell| self.is_in_row(at, &[cell])) else {
                return false;
            };
            if number.is_some() {
                return number == Some(place);
            }
            let within = |scope: usize| {
                &all[all.partition_point(|&it| it <= scope)
                    ..all.partition_point(|&it| it < self.entries[scope].end)]
            };
            let around = self.ancestors(cells[place]).skip_while(|&it| !self.element(it).role.holds_items());
            let own = around.take(HEADER_LEVELS).map(within).find(|own| !own.is_empty()).unwrap_or_default();
            headers.iter().filter_map(|header| own.binary_search(header).ok()).any(|column| {
                match self.bounds(own[column]).zip(self.bounds(cells[place])) {
                    Some((header, cell)) => (header.x..header.right()).contains(&cell.center().x),
                    None => column == place,
                }
            })
        }
    }
}
