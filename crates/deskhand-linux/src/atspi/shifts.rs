//! Corrects the bounds under an element that its toolkit puts in the wrong place.

use std::borrow::Cow;

use deskhand_base::{Point, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::partial::PartialElement;
use super::roles::NativeRole;
use super::roots::Placement;
use super::{Application, Context};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shift {
    /// In desktop pixels.
    pub by: Point,
    /// The bounds of the pop-up window that shows the element.
    pub popup: Option<Rect>,
    /// It is in a pop-up of Wayland whose place is not known, or not yet.
    pub is_nowhere: bool,
}

impl Application {
    pub(super) fn measure_shift(&self, cx: &mut Context, partial: &PartialElement) -> Result<()> {
        if self.wayland.is_some() && self.measure_popup_shift(cx, partial)? {
            return Ok(());
        }
        if !partial.is_popover && (partial.native != Some(NativeRole::ROOT_PANE) || self.toolkit.is_swing()) {
            return Ok(());
        }
        cx.state.shifts.remove(&partial.id);
        let placement = self.placement(cx, partial.id).shifted(Shift::default());
        let objects = lock(&self.objects);
        let around = objects.get(partial.id).and_then(|known| objects.get(known.parent?)?.extents);
        let [own, around] = [partial.extents, around].map(|extents| placement.to_desktop(extents?));
        let taken: Vec<Rect> =
            objects.lineage(partial.id).filter_map(|id| cx.state.shifts.get(&id)?.popup).collect();
        drop(objects);

        let shift = if partial.is_popover {
            let mut free = self.popups()?;
            free.retain(|area| !taken.contains(area));
            // Keep a pop-over whose window has not appeared yet, so that it is measured again.
            Some(own.and_then(|own| of_popover(own, around.unwrap_or(own), &free)).unwrap_or_default())
        } else {
            own.zip(around).and_then(|(own, around)| of_root_pane(own, around))
        };
        cx.state.shifts.extend(shift.map(|shift| (partial.id, shift)));
        Ok(())
    }

    /// The placement of the element's window, with any shift applied.
    pub(super) fn placement<'a>(&self, cx: &'a Context, id: NodeId) -> Cow<'a, Placement> {
        let mut shift = None;
        for above in lock(&self.objects).lineage(id) {
            shift = shift.or(cx.state.shifts.get(&above));
            if let Some(placement) = cx.state.placements.get(&above) {
                return shift.map_or(Cow::Borrowed(placement), |shift| Cow::Owned(placement.shifted(*shift)));
            }
        }
        Cow::default()
    }
}

/// Until the pointer first enters the window, LibreOffice places its content as if there were no menu bar. The GTK box
/// around the root pane has the correct position.
fn of_root_pane(own: Rect, around: Rect) -> Option<Shift> {
    let is_off = (own.width, own.height) == (around.width, around.height) && own != around;
    (is_off && own.intersection(around).is_some())
        .then(|| Shift { by: Point::new(around.x - own.x, around.y - own.y), ..Shift::default() })
}

/// Matches a pop-over to the window nearest in size: they differ only by margins. `popups` are topmost first. A tie
/// goes to the lowest, because a menu opens before its submenus.
pub(super) fn of_popover(own: Rect, opener: Rect, popups: &[Rect]) -> Option<Shift> {
    let spare =
        |window: &Rect| (window.width.saturating_sub(own.width), window.height.saturating_sub(own.height));
    let misfit =
        |window: &&Rect| spare(window).0.saturating_abs().saturating_add(spare(window).1.saturating_abs());
    let window = *popups.iter().rev().filter(|_| !own.is_empty()).min_by_key(misfit)?;
    let (across, down) = spare(&window);
    // The margin is the pop-over's distance from its opener's corner. A correctly placed pop-over gets no shift.
    let by = |window: i32, own: i32, opener: i32, spare: i32| {
        let margins = 0..=spare.max(0);
        let margin = [own.saturating_sub(opener), own.saturating_sub(window)]
            .into_iter()
            .find(|at| margins.contains(at));
        window.saturating_add(margin.unwrap_or(spare / 2)).saturating_sub(own)
    };
    let by = Point::new(by(window.x, own.x, opener.x, across), by(window.y, own.y, opener.y, down));
    Some(Shift { by, popup: Some(window), is_nowhere: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_popover_is_moved_into_the_window_of_its_size() {
        let (opener, own) = (Rect::new(100, 200, 300, 34), Rect::new(100, 206, 306, 120));
        let popups = [Rect::new(400, 260, 90, 60), Rect::new(97, 234, 306, 126)];
        let shift = of_popover(own, opener, &popups).unwrap();
        assert_eq!((shift.by, shift.popup), (Point::new(-3, 34), Some(popups[1])));
    }

    #[test]
    fn one_that_is_in_its_place_stays() {
        let (opener, own) = (Rect::new(100, 200, 300, 34), Rect::new(97, 240, 306, 120));
        assert_eq!(of_popover(own, opener, &[Rect::new(97, 234, 306, 126)]).unwrap().by, Point::default());
    }
}
