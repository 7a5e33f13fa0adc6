//! An application's windows: which X window shows each, and how its coordinates become desktop pixels.

use deskhand_backend::{Accessibility, Window, WindowKind};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::{NodeId, WindowId};

use super::frames::Frame;
use super::objects::{ACCESSIBLE, Object};
use super::roles::{NativeRole, NativeStates};
use super::shifts::Shift;
use super::surfaces::Surface;
use super::toolkit::Toolkit;
use super::{Application, Context};

/// Toolkits put elements that have no position at `i32::MIN`, plus or minus an offset.
pub(super) const NOWHERE: i32 = i32::MIN / 2;

/// Both sides of the widest border that a toolkit draws around a window.
const BORDERS: i32 = 64;

/// From a toolkit's coordinates to desktop pixels.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Placement {
    pub window: Option<WindowId>,
    pub title: String,
    pub client: Option<Rect>,
    /// The frame reports SHOWING, but no window shows it. Chromium keeps such frames for later use.
    pub lacks_window: bool,
    /// Qt reports modality only to the window manager.
    pub is_modal: bool,
    /// The toolkit had not yet laid the window out at its final size. No signal announces when it has.
    pub is_provisional: bool,
    /// On Wayland, the toolkit may draw the title bar too.
    pub may_have_title_bar: bool,
    /// On Wayland, the offset is only a guess.
    is_guess: bool,
    /// In a pop-up of Wayland whose place is not known, so that nothing has bounds.
    pub is_nowhere: bool,
    /// The bounds of the pop-up window that shows this subtree.
    pub popup: Option<Rect>,
    pub scale: f64,
    offset: Point,
    shift: Point,
    /// The offset of the window's own bounds from those of its contents.
    own_shift: i32,
}

impl Default for Placement {
    fn default() -> Self {
        Self {
            window: None,
            title: String::new(),
            client: None,
            lacks_window: false,
            is_modal: false,
            is_provisional: false,
            may_have_title_bar: false,
            is_guess: false,
            is_nowhere: false,
            popup: None,
            scale: 1.0,
            shift: Point::default(),
            offset: Point::default(),
            own_shift: 0,
        }
    }
}

impl Placement {
    fn of(extents: Rect, window: &Window, window_relative: bool) -> Self {
        // With GDK_SCALE=2 the toolkit's pixels are twice the size. Frames and shadows blur the ratio a little.
        let ratio = f64::from(window.client.width) / f64::from(extents.width.max(1));
        let scale = if (1.6..8.0).contains(&ratio) { ratio.round() } else { 1.0 };
        let mut placement = Self {
            window: Some(window.id),
            title: window.title.clone(),
            client: Some(window.client),
            is_modal: window.modal,
            scale,
            ..Self::default()
        };
        if window_relative {
            // The difference in size is a border, equal on all sides.
            let across = window.client.width.saturating_sub(placement.scaled(extents.width));
            let down = window.client.height.saturating_sub(placement.scaled(extents.height));
            let is_border = (0..=BORDERS).contains(&across);
            placement.is_provisional = !is_border || across.abs_diff(down) > 1;
            let border = if is_border { across / 2 } else { 0 };
            // GTK 4.18 includes the border in the size instead. It reports the window's position as minus the border's
            // width, and subtracts that width from every descendant's position too.
            let inset = placement.scaled(-extents.x.clamp(-32, 0));
            let border = border + 2 * inset;
            placement.offset = Point::new(window.client.x + border, window.client.y + border);
            placement.own_shift = -inset;
        }
        placement
    }

    fn of_surface(Surface { window, offset, scale, is_proven, .. }: &Surface) -> Self {
        Self {
            window: Some(window.id),
            title: window.title.clone(),
            client: Some(window.client),
            is_modal: window.modal,
            // The application may not have drawn at its new size yet.
            is_provisional: !is_proven,
            may_have_title_bar: window.is_top_level() && window.bounds == window.client,
            is_guess: !is_proven,
            is_nowhere: !is_proven && !window.is_top_level(),
            scale: f64::from(*scale),
            offset: *offset,
            ..Self::default()
        }
    }

    /// Qt goes on placing a frameless window at 0,0 after the window manager has put it elsewhere. Java, which
    /// `may_be_anywhere`, learns of no move at all under a window manager that adds no frame windows.
    fn checked_against(mut self, extents: Rect, client: Rect, may_be_anywhere: bool) -> Self {
        let is_suspect = may_be_anywhere || (extents.x, extents.y) == (0, 0);
        if self.offset == Point::default()
            && is_suspect
            && (extents.width, extents.height) == (client.width, client.height)
        {
            self.offset = Point::new(client.x.saturating_sub(extents.x), client.y.saturating_sub(extents.y));
        }
        self
    }

    pub fn shifted(&self, shift: Shift) -> Self {
        Self {
            shift: shift.by,
            popup: shift.popup,
            is_nowhere: self.is_nowhere || shift.is_nowhere,
            ..self.clone()
        }
    }

    pub fn scaled(&self, length: i32) -> i32 {
        (f64::from(length) * self.scale).round() as i32
    }

    pub fn to_desktop(&self, extents: Rect) -> Option<Rect> {
        let Rect { x, y, width, height } = extents;
        let scaled = Rect::new(self.scaled(x), self.scaled(y), self.scaled(width), self.scaled(height));
        (x > NOWHERE && y > NOWHERE && width >= 0 && height >= 0)
            .then(|| scaled.moved_by(self.offset.x, self.offset.y).moved_by(self.shift.x, self.shift.y))
    }

    /// Like `to_desktop`, for the window's own extents.
    pub fn own_to_desktop(&self, extents: Rect) -> Option<Rect> {
        self.to_desktop(extents).map(|bounds| bounds.moved_by(self.own_shift, self.own_shift))
    }

    pub fn to_toolkit(&self, point: Point) -> (i32, i32) {
        let unscaled =
            |place: i32, offset: i32| (f64::from(place.saturating_sub(offset)) / self.scale) as i32;
        let (x, y) = (point.x.saturating_sub(self.shift.x), point.y.saturating_sub(self.shift.y));
        (unscaled(x, self.offset.x), unscaled(y, self.offset.y))
    }
}

impl Application {
    /// Bottom to top.
    pub(super) fn read_roots(&self, cx: &mut Context) -> Result<Vec<NodeId>> {
        let application = cx.state.client.root.clone();
        let mut objects = cx.children(&application)?;
        let mut windows = if self.wayland.is_some() { Vec::new() } else { self.all_windows()? };
        windows.retain(|window| window.pid == self.pid);
        let listed = objects.len();
        let may_have_popup =
            self.display.is_none() || windows.iter().any(|window| window.kind == WindowKind::Popup);
        if self.toolkit.omits_popups() && may_have_popup {
            let unlisted = self.events.unlisted().into_iter().filter(|object| !objects.contains(object));
            objects.extend(unlisted.collect::<Vec<_>>());
        }
        let queries = objects.iter().flat_map(|object| Frame::queries(object, self.toolkit.coordinates()));
        let answers = cx.ask(&application, queries)?;
        let mut frames = Frame::all(objects, &answers);
        if self.toolkit.is_swing() {
            self.measure_swing_frames(cx, &mut frames)?;
        }
        let unlisted = frames.split_off(listed);
        for frame in unlisted.into_iter().filter(|frame| frame.states.has(NativeStates::SHOWING)) {
            let is_own_root = match self.toolkit {
                Toolkit::Qt => frame.role == NativeRole::POPUP_MENU,
                _ => frame.role == NativeRole::MENU && belongs_to_button(cx, &frame.object)?,
            };
            frames.extend(is_own_root.then_some(frame));
        }

        let mut surfaces = Vec::new();
        let shown_in = if let Some((wayland, finder)) = &self.wayland {
            surfaces =
                finder.locate(&wayland.views_of(self.pid)?, cx.progress.reply_timeout(), cx.progress)?;
            windows = surfaces.iter().map(|surface| surface.window.clone()).collect();
            frames.iter().map(|frame| surfaces.iter().position(|it| it.object == frame.object)).collect()
        } else if self.display.is_some() {
            pair(&frames, &windows, self.toolkit)
        } else {
            windows = Frame::windows(&frames, self.pid).into_iter().map(|listed| listed.window).collect();
            frames
                .iter()
                .map(|frame| windows.iter().position(|window| window.id == frame.window_id()))
                .collect()
        };
        let unclaimed = windows.iter().enumerate().filter(|(index, _)| !shown_in.contains(&Some(*index)));
        let unclaimed: Vec<&Window> = unclaimed.map(|(_, window)| window).collect();
        let mut roots = Vec::new();
        let mut placements = rustc_hash::FxHashMap::default();
        for (frame, window) in frames.into_iter().zip(shown_in) {
            if window.is_none() && self.toolkit.lists_bubbles_twice() {
                let parent = cx.follow(&frame.object, frame.object.get(ACCESSIBLE, "Parent"))?;
                if parent.is_some_and(|parent| parent != application) {
                    continue;
                }
            }
            let known = lock(&self.objects).find(&frame.object);
            if known.is_none() && self.toolkit.needs_waking() {
                self.wake(cx, &frame.object)?;
            }
            let id = lock(&self.objects).intern(frame.object, None);
            let place = |index: usize| {
                if let Some(surface) = surfaces.get(index) {
                    return Placement::of_surface(surface);
                }
                let placement =
                    Placement::of(frame.extents, &windows[index], self.toolkit.is_window_relative());
                placement.checked_against(frame.extents, windows[index].client, self.toolkit.is_swing())
            };
            let may_show_it = |window: &&Window| {
                window.kind != WindowKind::Popup || window.bounds.intersection(frame.extents).is_some()
            };
            // Bounds within an unknown window would send a click to another place.
            let lacks_window = !unclaimed.iter().any(may_show_it) || self.toolkit.is_window_relative();
            let unplaced = || Placement { lacks_window, ..Placement::default() };
            placements.insert(id, window.map_or_else(unplaced, place));
            roots.push((std::cmp::Reverse(window), id));
        }
        cx.state.placements = placements;
        roots.sort_by_key(|(depth, _)| *depth);
        Ok(roots.into_iter().map(|(_, id)| id).collect())
    }

    /// Refuses to aim the pointer at a window whose place is a guess, or while GTK 4 shows a pop-over whose place is unknown.
    pub(super) fn check_places_proven(&self, cx: &mut Context, root: NodeId) -> Result<()> {
        let is_guess = cx.state.placements.get(&root).is_some_and(|placement| placement.is_guess);
        let unplaced = cx
            .state
            .shifts
            .iter()
            .filter(|(_, shift)| shift.is_nowhere && self.toolkit.is_gtk4() && !self.places_popups());
        let mut has_popup = false;
        for popup in Vec::from_iter(unplaced.flat_map(|(id, _)| self.object(*id))) {
            let states = cx.call(&popup, ACCESSIBLE, "GetState", &())?.states();
            has_popup |= states.is_some_and(|states| states.has(self.toolkit.shown_state()));
        }
        if !is_guess && !has_popup {
            return Ok(());
        }
        Err(ErrorType::InputUnavailable
            .because("On this Wayland desktop, deskhand cannot tell where the window or its open pop-up is.")
            .with_hint("Use keys or `--background`, or close the pop-up with `press Escape`."))
    }

    pub(super) fn wake(&self, cx: &mut Context, object: &Object) -> Result<()> {
        let calls = ["GetAttributes", "GetRelationSet"].map(|method| object.call(ACCESSIBLE, method, &()));
        cx.ask(object, calls).map(drop)
    }
}

fn belongs_to_button(cx: &mut Context, menu: &Object) -> Result<bool> {
    let Some(parent) = cx.follow(menu, menu.get(ACCESSIBLE, "Parent"))? else { return Ok(false) };
    let role = cx.call(&parent, ACCESSIBLE, "GetRole", &())?.value().map(NativeRole);
    Ok(matches!(role, Some(NativeRole::PUSH_BUTTON | NativeRole::TOGGLE_BUTTON)))
}

/// For each frame, the index of the window that shows it. AT-SPI does not say, so the likeliest pairs go first.
fn pair(frames: &[Frame], windows: &[Window], toolkit: Toolkit) -> Vec<Option<usize>> {
    let window_relative = toolkit.is_window_relative();
    let shown = toolkit.shown_state();
    let mut pairs = Vec::new();
    for (frame_index, frame) in frames.iter().enumerate() {
        for (window_index, window) in windows.iter().enumerate() {
            let is_popup = matches!(window.kind, WindowKind::Popup | WindowKind::ToolTip);
            let same_title = !frame.name.is_empty() && frame.name == window.title && !is_popup;
            let Some(bounds) =
                Placement::of(frame.extents, window, window_relative).own_to_desktop(frame.extents)
            else {
                continue;
            };
            let overlap_percent = |area: Rect| {
                let common = bounds.intersection(area).map_or(0, Rect::area);
                common.saturating_mul(100) / bounds.union(area).area().max(1)
            };
            let overlap = overlap_percent(window.bounds).max(overlap_percent(window.client));
            let showing = frame.states.has(shown) || window.minimized;
            if showing && (same_title || overlap >= 50) {
                // Of two windows with the same title and position, the active one is on top.
                let active = frame.states.has(NativeStates::ACTIVE) == (window_index == 0);
                let score = overlap + i64::from(same_title) * 60 + i64::from(active);
                pairs.push((std::cmp::Reverse(score), frame_index, window_index));
            }
        }
    }
    pairs.sort_unstable();
    let mut shown_in = vec![None; frames.len()];
    for (_, frame, window) in pairs {
        if shown_in[frame].is_none() && !shown_in.contains(&Some(window)) {
            shown_in[frame] = Some(window);
        }
    }
    shown_in
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(client: Rect) -> Window {
        Window { client, bounds: client, ..Window::default() }
    }

    #[test]
    fn window_relative_bounds_gain_the_origin_and_the_border() {
        let placement = Placement::of(Rect::new(0, 0, 590, 390), &window(Rect::new(100, 50, 600, 400)), true);
        assert_eq!(placement.to_desktop(Rect::new(10, 10, 20, 20)), Some(Rect::new(115, 65, 20, 20)));
        assert_eq!(placement.to_toolkit(Point::new(115, 65)), (10, 10));
    }

    #[test]
    fn a_window_that_is_not_laid_out_yet_has_no_border_and_is_measured_again() {
        let shown = window(Rect::new(100, 50, 600, 400));
        let unsized_yet = Placement::of(Rect::default(), &shown, true);
        assert_eq!(unsized_yet.to_desktop(Rect::new(10, 10, 20, 20)), Some(Rect::new(110, 60, 20, 20)));
        assert!(unsized_yet.is_provisional);
        assert!(Placement::of(Rect::new(0, 0, 560, 400), &shown, true).is_provisional);
        assert!(!Placement::of(Rect::new(0, 0, 590, 390), &shown, true).is_provisional);
    }

    #[test]
    fn a_window_that_does_not_know_its_place_takes_the_system_s() {
        let (own, client) = (Rect::new(0, 0, 280, 90), Rect::new(500, 300, 280, 90));
        let placement = Placement::of(own, &window(client), false).checked_against(own, client, false);
        assert_eq!(placement.to_desktop(own), Some(client));
    }

    #[test]
    fn a_border_that_is_counted_in_is_put_back() {
        let (own, client) = (Rect::new(-5, -5, 600, 400), Rect::new(100, 50, 600, 400));
        let placement = Placement::of(own, &window(client), true);
        assert_eq!(placement.own_to_desktop(own), Some(client));
        assert_eq!(placement.to_desktop(Rect::new(5, 5, 20, 20)), Some(Rect::new(115, 65, 20, 20)));
    }

    #[test]
    fn logical_pixels_are_scaled_and_nowhere_is_no_place() {
        let placement =
            Placement::of(Rect::new(49, 14, 302, 212), &window(Rect::new(100, 50, 600, 400)), false);
        assert_eq!(placement.to_desktop(Rect::new(60, 30, 20, 10)), Some(Rect::new(120, 60, 40, 20)));
        assert_eq!(placement.to_desktop(Rect::new(i32::MIN, i32::MIN, 1, 1)), None);
    }
}
