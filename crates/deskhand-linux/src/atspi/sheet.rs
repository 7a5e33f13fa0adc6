//! Spreadsheets. Cell objects are created for each request and cost a millisecond each. So a cell is identified by its
//! address, and only cells that are not blank on screen are listed.

use std::collections::BTreeMap;

use deskhand_backend::{Capture, Image};
use deskhand_base::{Point, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;
use deskhand_tree::cell::Address;

use super::grid::{across, down};
use super::objects::{ACCESSIBLE, COMPONENT, Object, TABLE};
use super::{Application, Context};

/// Grid lines and the cell cursor reach this far into a cell.
const MARGIN: i32 = 3;

impl Application {
    /// The cells in `area`, in the toolkit's coordinates, that may hold something.
    pub(super) fn filled_cells(&self, cx: &mut Context, sheet: NodeId, area: Rect) -> Result<Vec<NodeId>> {
        let object = self.object(sheet)?;
        let points = down(area).into_iter().chain(across(area, area.y.saturating_add(2))).collect::<Vec<_>>();
        let placement = self.placement(cx, sheet).into_owned();
        let (mut rows, mut columns) = (BTreeMap::new(), BTreeMap::new());
        for (address, extents) in self.edge_cells(cx, &object, &points)? {
            if let Some(bounds) = placement.to_desktop(extents) {
                rows.insert(address.row, (bounds.y, bounds.height));
                columns.insert(address.column, (bounds.x, bounds.width));
            }
        }

        let windows = self.all_windows()?;
        let above = windows.iter().take_while(|window| Some(window.id) != placement.window);
        let covers: Vec<Rect> =
            above.filter(|window| !window.minimized).map(|window| window.bounds).collect();
        let view = placement.to_desktop(area).unwrap_or_default();
        let screen = match &self.wayland {
            Some((wayland, _)) => wayland.screen(view).ok(),
            None => self.display.as_ref().and_then(|display| display.screen(view).ok()),
        };
        let may_hold_something = |cell: Rect| {
            let inside = Rect::from_edges(
                cell.x + MARGIN,
                cell.y + MARGIN,
                cell.right() - MARGIN,
                cell.bottom() - MARGIN,
            );
            let is_unseen = covers.iter().any(|cover| cover.intersection(cell).is_some());
            inside.intersection(view).is_some_and(|inside| {
                is_unseen || !screen.as_ref().is_some_and(|screen| is_blank(screen, inside))
            })
        };
        let mut objects = lock(&self.objects);
        // The corner cells are always listed, to show the visible range even when it is empty.
        let corners =
            [rows.keys().next().zip(columns.keys().next()), rows.keys().last().zip(columns.keys().last())];
        let corners = corners.map(|corner| corner.map(|(row, column)| (*row, *column)));
        let mut filled = Vec::new();
        for (&row, &(y, height)) in &rows {
            for (&column, &(x, width)) in &columns {
                if corners.contains(&Some((row, column)))
                    || may_hold_something(Rect::new(x, y, width, height))
                {
                    filled.push(objects.intern_cell(sheet, &object, Address { row, column }));
                }
            }
        }
        Ok(filled)
    }

    pub(super) fn sheet_cell_at(
        &self,
        cx: &mut Context,
        sheet: NodeId,
        point: Point,
    ) -> Result<Option<NodeId>> {
        if !lock(&self.objects).get(sheet).is_some_and(|known| known.is_sheet) {
            return Ok(None);
        }
        let (object, point) = (self.object(sheet)?, self.placement(cx, sheet).to_toolkit(point));
        let hit = self.edge_cells(cx, &object, &[point])?.pop();
        Ok(hit.map(|(address, _)| lock(&self.objects).intern_cell(sheet, &object, address)))
    }

    /// Whether the element is a sheet, or the document that holds one.
    pub(super) fn is_sheet_view(&self, id: NodeId) -> bool {
        let objects = lock(&self.objects);
        objects.get(id).is_some_and(|known| known.is_sheet)
            || objects.all().any(|known| known.is_sheet && known.parent == Some(id))
    }

    /// The address and extents of each cell that one of the points hits.
    fn edge_cells(
        &self,
        cx: &mut Context,
        sheet: &Object,
        points: &[(i32, i32)],
    ) -> Result<Vec<(Address, Rect)>> {
        let space = self.toolkit.coordinates();
        let hits = points.iter().map(|&(x, y)| sheet.call(COMPONENT, "GetAccessibleAtPoint", &(x, y, space)));
        let hits: Vec<Object> = cx.follow_all(sheet, hits)?.into_iter().flatten().collect();
        let names = cx.ask(sheet, hits.iter().map(|cell| cell.get(ACCESSIBLE, "Name")))?;
        let named = hits
            .iter()
            .zip(names)
            .filter_map(|(cell, name)| Some((Address::parse(&name.property::<String>()?)?, cell)));
        let mut cells: Vec<_> = named.collect();
        cells.dedup_by_key(|(address, _)| *address);
        let extents = cells.iter().map(|(_, cell)| cell.call(COMPONENT, "GetExtents", &space));
        let extents = cx.ask(sheet, extents)?;
        Ok(cells
            .iter()
            .zip(extents)
            .filter_map(|((address, _), extents)| Some((*address, extents.rect()?)))
            .collect())
    }

    /// Fetches a live object for each sheet cell among `ids`.
    pub(super) fn refresh_cells(&self, cx: &mut Context, ids: &[NodeId]) -> Result<()> {
        if self.toolkit.is_swing() {
            return self.refresh_items(cx, ids);
        }
        let cells: Vec<(NodeId, Object, Address)> = {
            let objects = lock(&self.objects);
            let cell = |&id: &NodeId| {
                let known = objects.get(id)?;
                Some((id, known.cell.and(objects.get(known.parent?))?.object.clone(), known.cell?))
            };
            ids.iter().filter_map(cell).collect()
        };
        let Some((_, first, _)) = cells.first() else { return Ok(()) };
        let calls = cells.iter().map(|(_, sheet, at)| {
            sheet.call(TABLE, "GetAccessibleAt", &(at.row.cast_signed(), at.column.cast_signed()))
        });
        let found = cx.follow_all(first, calls)?;
        let mut objects = lock(&self.objects);
        for ((id, ..), object) in cells.iter().zip(found) {
            match object {
                Some(object) => objects.rebind(*id, object),
                None => objects.forget(*id),
            }
        }
        Ok(())
    }
}

/// Whether the picture holds all of `area`, in one colour.
fn is_blank(image: &Image, area: Rect) -> bool {
    if !image.area.encloses(area) {
        return false;
    }
    let (stride, width) = (image.area.width as usize * 4, area.width as usize * 4);
    let start = (area.y - image.area.y) as usize * stride + (area.x - image.area.x) as usize * 4;
    let mut rows = image.pixels[start..].chunks(stride).take(area.height as usize);
    rows.all(|row| row[..width].chunks_exact(4).all(|pixel| pixel == &image.pixels[start..start + 4]))
}
