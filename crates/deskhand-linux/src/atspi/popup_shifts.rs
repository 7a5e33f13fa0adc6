//! On Wayland, moves what is in a pop-up to where the compositor shows that. The tree has such elements under their
//! opener, in coordinates that the toolkit has only guessed.

use deskhand_backend::WindowKind;
use deskhand_base::{Point, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::States;

use super::objects::COMPONENT;
use super::partial::PartialElement;
use super::roles::NativeRole;
use super::roots::Placement;
use super::shifts::{Shift, of_popover};
use super::toolkit::{Toolkit, WINDOW_COORDINATES};
use super::{Application, Context};
use crate::wayland::View;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// GTK 3 lists a menu's items and not the menu.
    Item,
    /// It fills its pop-up, but for a margin.
    Content,
}

impl Application {
    /// Returns whether the element is one that a pop-up shows.
    pub(super) fn measure_popup_shift(&self, cx: &mut Context, partial: &PartialElement) -> Result<bool> {
        let Some((wayland, _)) = &self.wayland else { return Ok(false) };
        cx.state.shifts.remove(&partial.id);
        let Some(part) = self.part_of_popup(partial) else { return Ok(false) };
        let shown = self.toolkit.shown_state();
        // Qt calls the list of a closed combo box showing.
        if !partial.states.is_some_and(|states| states.has(shown))
            || partial.visibility(self.toolkit).contains(States::HIDDEN)
        {
            return Ok(true);
        }
        if cx.state.popup_views.is_none() {
            let views = wayland.views_of(self.pid)?.into_iter().rev();
            cx.state.popup_views = Some(views.filter(|view| view.window.kind == WindowKind::Popup).collect());
        }
        // From the bottom, without those that show the element's openers.
        let mut free = cx.state.popup_views.clone().unwrap_or_default();
        let taken: Vec<_> = lock(&self.objects)
            .lineage(partial.id)
            .filter_map(|id| cx.state.shifts.get(&id)?.popup)
            .collect();
        free.retain(|view| !taken.contains(&view.window.bounds));
        let placement = self.placement(cx, partial.id).shifted(Shift::default());
        let shift = match partial.extents.and_then(|extents| placement.to_desktop(extents)) {
            Some(own) if part == Part::Item => {
                let inside = cx.call(&partial.object, COMPONENT, "GetExtents", &WINDOW_COORDINATES)?.rect();
                inside.and_then(|inside| of_item(own, inside, &placement, &free))
            }
            Some(own) => {
                let objects = lock(&self.objects);
                let around = objects.get(partial.id).and_then(|known| objects.get(known.parent?)?.extents);
                let opener =
                    around.and_then(|extents| placement.to_desktop(extents)).filter(|_| partial.is_popover);
                of_content(own, opener, &free)
            }
            None => None,
        };
        cx.state.shifts.insert(partial.id, shift.unwrap_or(Shift { is_nowhere: true, ..Shift::default() }));
        Ok(true)
    }

    fn part_of_popup(&self, partial: &PartialElement) -> Option<Part> {
        let (own, parent) = (partial.native?, partial.parent?.role?);
        let is_content = match self.toolkit {
            Toolkit::Qt => {
                own == NativeRole::POPUP_MENU || (own, parent) == (NativeRole::LIST, NativeRole::COMBO_BOX)
            }
            _ => partial.is_popover,
        };
        let is_item = self.toolkit == Toolkit::Atk && parent == NativeRole::MENU;
        is_content.then_some(Part::Content).or(is_item.then_some(Part::Item))
    }
}

/// `inside` is the item's place in its window. An item is as wide as its menu, or in a table of items it is at least
/// within the menu.
fn of_item(own: Rect, inside: Rect, placement: &Placement, popups: &[View]) -> Option<Shift> {
    let inside = Rect::new(placement.scaled(inside.x), placement.scaled(inside.y), own.width, own.height);
    let placed =
        |view: &View| view.buffer.map(|buffer| (view.window.bounds, inside.moved_by(buffer.x, buffer.y)));
    let all = || popups.iter().filter_map(placed);
    let spanning = all().find(|(menu, item)| menu.x == item.x && menu.width == item.width);
    let (menu, item) =
        spanning.or_else(|| all().rfind(|(menu, item)| menu.x <= item.x && item.right() <= menu.right()))?;
    Some(Shift { by: Point::new(item.x - own.x, item.y - own.y), popup: Some(menu), is_nowhere: false })
}

/// `opener` is for GTK 4, which counts from there. Qt mostly knows the place.
fn of_content(own: Rect, opener: Option<Rect>, popups: &[View]) -> Option<Shift> {
    let buffer = |view: &View| view.buffer.unwrap_or(view.window.bounds);
    let buffers: Vec<_> = popups.iter().rev().map(buffer).collect();
    let nearest = of_popover(own, opener.unwrap_or(own), &buffers)?;
    let view = popups.iter().find(|view| Some(buffer(view)) == nearest.popup)?;
    let is_in_place = opener.is_none() && buffer(view).encloses(own);
    let by = if is_in_place { Point::default() } else { nearest.by };
    Some(Shift { by, popup: Some(view.window.bounds), is_nowhere: false })
}
