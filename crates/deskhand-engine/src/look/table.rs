//! `table`: a grid, or a range of it.

use deskhand_backend::{GridSize, Reach, ScrollPosition};
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::{results, verbs};
use deskhand_tree::cell::{Address, CellRange};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Children, Detail, Element, Node, NodeId, Patterns, Presence, States, Tree};
use rustc_hash::FxHashMap;

use super::paging::{PageAction, Paged, Paging, is_spacer, page_through, search_time};
use super::text::inner_text;
use super::unlisted::{lists_only_its_view, report_partial, whole_tree};
use crate::live::{Scope, TreeGuard, Trust};
use crate::pipeline::{
    Actionability, Attempt, Driver, Job, Run, describe, find_element, finder_for, if_supported,
    range_of_names,
};

/// Past this many, a grid is a sheet, nearly all of it empty.
const MOST_CELLS: u64 = 500_000;
const CELLS_AT_ONCE: usize = 2_000;

type Rows = Vec<Vec<String>>;

pub struct Table {
    headers: Vec<String>,
    rows: Rows,
    /// The columns that `rows` hold, where they are not simply the first ones.
    columns: Option<Vec<u32>>,
    /// The reason why the table is incomplete.
    pub partial: Option<String>,
}

impl Table {
    /// A line of text for the headers and for each row.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let shown =
            |column: &usize| self.columns.as_ref().is_none_or(|shown| shown.contains(&(*column as u32)));
        let headers =
            (0..self.headers.len()).filter(shown).map(|column| self.headers[column].clone()).collect();
        let line = |mut cells: Vec<String>| {
            cells.retain(|cell| !cell.is_empty());
            Some(cells.join(" ")).filter(|line| !line.is_empty())
        };
        std::iter::once(headers).chain(self.rows.iter().cloned()).filter_map(line)
    }
}

impl Run for verbs::Table {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Rows> {
        let range = self.range.as_deref().map(str::parse).transpose()?;
        job.on_element(&self.selector, |driver, locator| table_rows(driver, locator, range))
    }
}

fn table_rows(driver: &Driver<'_>, locator: &Locator, range: Option<CellRange>) -> Attempt<results::Rows> {
    let named = find_element(driver, &finder_for(driver, locator), Actionability::Exists)?;
    let live = driver.look(Scope::Present, Trust::Changes)?;
    let is_grid = |node: &Node| node.element.role.holds_items() && node.presence != Presence::Hidden;
    let Some((grid, _)) = live.tree().subtree(named.id).find(|(_, node)| is_grid(node)) else {
        return Err(named.cannot("holds no table or list", "Find one with `find \"Table#*\"`."));
    };
    drop(live);
    let Table { headers, rows, columns, partial } = read_table(driver, grid, range)?;
    let first = range.map_or(0, |range| range.first.column);
    let width = rows.iter().map(Vec::len).max().unwrap_or(headers.len());
    let header = |column: u32| {
        let name = headers.get(column as usize).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| Address::column_name(column))
    };
    let columns = columns.unwrap_or_else(|| (first..).take(width).collect());
    let (width, columns) = (columns.len(), columns.into_iter().map(header).collect());
    let padded = |row: Vec<String>| {
        row.into_iter().chain(std::iter::repeat(String::new())).take(width).map(Into::into).collect()
    };
    report_partial(driver, partial);
    Ok(results::Rows { columns, rows: rows.into_iter().map(padded).collect() })
}

pub fn read_table(driver: &Driver<'_>, grid: NodeId, range: Option<CellRange>) -> Attempt<Table> {
    let mut live = driver.lock()?;
    let container = live.tree().virtual_containers(Some(grid)).first().copied();
    let (headers, listed) = listed_rows(live.tree(), grid);
    // Where cells know their places, the grid says better than its tree what is a cell.
    let has_places = live.tree().subtree(grid).any(|(_, node)| node.element.supports(Patterns::GridItem));
    let has_rows = container.is_none() && !has_places && listed.iter().any(|(_, row)| row.len() > 1);
    if let Some(size) = if_supported(live.source().grid_size(grid, driver.progress))?.filter(|_| !has_rows) {
        let (used, other_part) = (used_range(live.tree(), grid), other_part(driver, &live, grid)?);
        drop(live);
        let is_sheet = range.is_none() && u64::from(size.rows) * u64::from(size.columns) > MOST_CELLS;
        let partial = is_sheet.then(|| {
            "it is too large to read whole, and this is what is in view. Give a range for more".to_owned()
        });
        let headers = driver.source()?.column_headers(grid, driver.progress).unwrap_or_default();
        let cells = range_of(size, range, used)?.map(|range| read_cells(driver, grid, range)).transpose()?;
        let (columns, rows) = cells.map_or((None, Vec::new()), |(columns, rows)| (Some(columns), rows));
        return Ok(Table { headers, rows, columns, partial: partial.or(other_part) });
    }
    let Some(container) = container else {
        let (tree, partial) = whole_tree(driver, &live, Some(grid), 0)?;
        let rows = listed_rows(&tree, grid).1.into_iter().map(|(_, row)| row).collect();
        return Ok(Table { headers, rows: cut(rows, range), columns: None, partial });
    };
    let partial = lists_only_its_view(live.tree(), container);
    let (rows, partial) = match rows_by_paging(driver, &mut live, grid, container, range)? {
        Some(rows) => (rows, None),
        None => (listed.into_iter().map(|(_, row)| row).collect(), Some(partial)),
    };
    Ok(Table { headers, rows: cut(rows, range), columns: None, partial })
}

/// Writer makes a table of each page's rows, and puts the page's number after the name.
fn other_part(driver: &Driver<'_>, live: &TreeGuard<'_>, grid: NodeId) -> Attempt<Option<String>> {
    let stem = |element: &Element| {
        let (stem, page) = element.name.rsplit_once('-').filter(|_| element.role == Role::Table)?;
        page.parse::<u32>().is_ok().then(|| stem.to_owned())
    };
    let is_paged = |above: &Node| above.listed == Children::InView && above.element.role == Role::Document;
    let document = live.tree().ancestors(grid).find(|(_, above)| is_paged(above));
    let Some(((document, _), own)) = document.zip(live.tree().element(grid).and_then(stem)) else {
        return Ok(None);
    };
    let (tree, _) = whole_tree(driver, live, Some(document), MOST_CELLS as usize)?;
    let other =
        tree.subtree(document).find(|(id, node)| *id != grid && stem(&node.element).as_ref() == Some(&own));
    Ok(other.map(|(_, other)| {
        format!("the table has more rows on another page, in {}", describe(&other.element))
    }))
}

/// Reads the rows by scrolling. To be joined, each page must show the previous page's last row at the same offset.
fn rows_by_paging(
    driver: &Driver<'_>,
    live: &mut TreeGuard<'_>,
    grid: NodeId,
    container: NodeId,
    range: Option<CellRange>,
) -> Attempt<Option<Rows>> {
    const ROUNDING: f64 = 2.0;
    let mut rows: Vec<(f64, Vec<String>)> = Vec::new();
    let reader = &mut |live: &mut TreeGuard<'_>, position: ScrollPosition| {
        let placed = |(id, row): (NodeId, Vec<String>)| {
            let place = live.tree().element(id)?.bounds.filter(|_| !is_spacer(live.tree(), id))?;
            let top = position.offset + f64::from(place.y) - f64::from(position.view.y);
            (place.bottom() > position.view.y && place.y < position.view.bottom()).then_some((top, row))
        };
        let mut page: Vec<_> = listed_rows(live.tree(), grid).1.into_iter().filter_map(placed).collect();
        page.sort_by(|one, other| one.0.total_cmp(&other.0));
        let known = match rows.last() {
            Some((top, last)) => page
                .iter()
                .rposition(|(at, row)| (at - top).abs() <= ROUNDING && row == last)
                .map(|at| at + 1),
            None => Some(0),
        };
        let Some(known) = known else { return Ok(PageAction::Wait) };
        rows.extend(page.drain(known..));
        let has_range = range.is_some_and(|range| rows.len() > range.last.row as usize);
        Ok(if has_range { PageAction::Stop } else { PageAction::Next })
    };
    let paging = Paging { container, reads_spare_rows: false, time: search_time(driver), reader };
    let paged = page_through(driver, live, paging)?;
    let rows: Rows = match paged {
        Paged::Done => rows.into_iter().map(|(_, row)| row).collect(),
        Paged::AllListed => listed_rows(live.tree(), grid).1.into_iter().map(|(_, row)| row).collect(),
        Paged::TooLong | Paged::Impossible => Vec::new(),
    };
    Ok(Some(rows).filter(|rows| !rows.is_empty()))
}

/// What to read of a grid: `None` if that is nothing.
fn range_of(
    size: GridSize,
    requested: Option<CellRange>,
    used: Option<CellRange>,
) -> Attempt<Option<CellRange>> {
    let Some(last) = size.rows.checked_sub(1).zip(size.columns.checked_sub(1)) else { return Ok(None) };
    let whole =
        CellRange { first: Address { row: 0, column: 0 }, last: Address { row: last.0, column: last.1 } };
    let range = match requested {
        Some(requested) => requested.intersection(whole),
        None if whole.cells() <= MOST_CELLS => Some(whole),
        None => used,
    };
    if let Some(range) = range.filter(|range| range.cells() > MOST_CELLS) {
        let message = format!("The range has {} cells, past the limit of {MOST_CELLS}.", range.cells());
        return Err(ErrorType::InvalidParameter.because(message).with_hint("Read it in parts.").into());
    }
    Ok(range)
}

/// The columns and rows of a range, without those that are hidden.
fn read_cells(driver: &Driver<'_>, grid: NodeId, range: CellRange) -> Attempt<(Vec<u32>, Rows)> {
    let columns = range.first.column..=range.last.column;
    let places: Vec<_> = (range.first.row..=range.last.row)
        .flat_map(|row| columns.clone().map(move |column| (row, column)))
        .collect();
    let mut texts = Vec::with_capacity(places.len());
    for chunk in places.chunks(CELLS_AT_ONCE) {
        texts.extend(cell_texts(driver, grid, chunk)?);
    }
    let rows = || texts.chunks(columns.clone().count()).filter(|row| row.iter().any(Option::is_some));
    let shown: Vec<usize> =
        (0..columns.clone().count()).filter(|&at| rows().any(|row| row[at].is_some())).collect();
    let cells =
        |row: &[Option<String>]| shown.iter().map(|&at| row[at].clone().unwrap_or_default()).collect();
    Ok((shown.iter().map(|&at| range.first.column + at as u32).collect(), rows().map(cells).collect()))
}

/// The text at each place. `None` for a hidden cell.
fn cell_texts(driver: &Driver<'_>, grid: NodeId, places: &[(u32, u32)]) -> Attempt<Vec<Option<String>>> {
    let live = driver.lock()?;
    let cells = live.source().grid_cells(grid, places, driver.progress)?;
    let ids: Vec<NodeId> = cells.iter().flatten().copied().collect();
    let mut read: FxHashMap<_, _> = FxHashMap::default();
    let mut wanted = ids.clone();
    // A GTK cell with an icon beside its text has an element for each.
    for _ in 0..2 {
        let readings = live.source().read(&wanted, Detail::Full, Reach::These, driver.progress)?;
        wanted = readings
            .iter()
            .filter(|cell| cell.element.text().is_empty() || cell.element.is_named_by_place())
            .flat_map(|cell| cell.children.clone())
            .collect();
        for mut reading in readings {
            if reading.element.may_be_cut() {
                reading.element.value =
                    live.source().text(reading.id, driver.progress)?.or(reading.element.value);
            }
            read.insert(reading.id, reading);
        }
    }
    let text = |cell: &NodeId| {
        let cell = read.get(cell)?;
        let parts = cell.children.iter().filter_map(|part| read.get(part)).map(|part| part.element.text());
        if cell.element.is_named_by_place() && !cell.children.is_empty() {
            return Some(parts.collect::<Vec<_>>().join("\n"));
        }
        let text = parts.chain([cell.element.text()]).find(|text| !text.is_empty());
        text.or_else(|| tick_of(&cell.element)).map(str::to_owned)
    };
    let is_hidden = |cell: &NodeId| read.get(cell).is_some_and(|cell| cell.element.is(States::HIDDEN));
    let texts = cells.iter().map(|cell| {
        (!cell.as_ref().is_some_and(is_hidden)).then(|| cell.as_ref().and_then(text).unwrap_or_default())
    });
    let unlisted: Vec<NodeId> = read.keys().copied().filter(|id| live.tree().get(*id).is_none()).collect();
    live.source().forget(&unlisted);
    Ok(texts.collect())
}

/// The text for a cell that shows only a check box.
fn tick_of(cell: &Element) -> Option<&'static str> {
    if cell.is(States::CHECKED) { Some("true") } else { cell.supports(Patterns::Toggle).then_some("false") }
}

/// The headers and rows that the tree itself holds.
fn listed_rows(tree: &Tree, grid: NodeId) -> (Vec<String>, Vec<(NodeId, Vec<String>)>) {
    let text = |id: NodeId| {
        let holds_field = tree.subtree(id).skip(1).any(|(_, node)| node.element.value.is_some());
        let own = tree.element(id).map(Element::text).filter(|own| !own.is_empty());
        own.filter(|_| !holds_field && !tree.is_named_by_place(id))
            .map_or_else(|| inner_text(tree, id), str::to_owned)
    };
    let scrolls = tree.element(grid).map(|grid| grid.supports(Patterns::Scroll));
    let (mut headers, mut rows) = (Vec::new(), Vec::new());
    let mut stack: Vec<_> = tree.children(grid).rev().collect();
    while let Some((id, node)) = stack.pop() {
        let cells: Vec<_> = tree
            .children(id)
            .filter(|(_, cell)| matches!(cell.element.role, Role::DataItem | Role::HeaderItem))
            .filter(|(_, cell)| cell.presence != Presence::Hidden)
            .collect();
        let is_header = !cells.is_empty()
            && rows.is_empty()
            && cells.iter().all(|(_, cell)| cell.element.role == Role::HeaderItem);
        let holds_rows = cells
            .iter()
            .any(|(cell, _)| tree.children(*cell).any(|(_, inner)| inner.element.role == Role::DataItem));
        let is_one_item =
            cells.is_empty() || (node.element.supports(Patterns::SelectionItem) && cells.len() < 2);
        match node.element.role {
            _ if node.presence == Presence::Hidden => {}
            // GTK 4's row of titles has no cells, and comes before the list of rows.
            Role::DataItem
                if cells.is_empty()
                    && rows.is_empty()
                    && stack.last().is_some_and(|(_, next)| next.element.role == Role::List) =>
            {
                let titles = tree.children(id).filter(|(_, title)| title.presence != Presence::Hidden);
                headers = titles.map(|(title, _)| text(title)).collect();
            }
            _ if is_header => headers = cells.iter().map(|(cell, _)| text(*cell)).collect(),
            role if role.is_item() && is_one_item => rows.push((id, vec![text(id)])),
            role if role.is_item() && !holds_rows && scrolls.is_some_and(|it| !it || cells.len() > 2) => {
                rows.push((id, cells.iter().map(|(cell, _)| text(*cell)).collect()));
            }
            _ => stack.extend(tree.children(id).rev()),
        }
    }
    (headers, rows)
}

/// From the first cell in view to the last one that holds something.
fn used_range(tree: &Tree, grid: NodeId) -> Option<CellRange> {
    let cells = tree.children(grid).map(|(_, cell)| &cell.element);
    let filled = cells.filter(|cell| cell.value.as_ref().is_some_and(|value| !value.is_empty()));
    range_of_names(filled.map(|cell| cell.name.as_str()))
}

fn cut(rows: Rows, range: Option<CellRange>) -> Rows {
    let Some(CellRange { first, last }) = range else { return rows };
    let part = |row: Vec<String>| {
        row.into_iter().take(last.column as usize + 1).skip(first.column as usize).collect()
    };
    rows.into_iter().take(last.row as usize + 1).skip(first.row as usize).map(part).collect()
}
