//! The positions of the frame's parts, relative to its corner.

use deskhand_backend::{Caption, DisplayMode};
use deskhand_base::Rect;

// In pixels at 96 dots to the inch.
const BAR: i32 = 20;
const HIGHEST_BAR: i32 = 60;
const FREE_RIM: i32 = 4;
const SNAPPED_RIM: i32 = 3;
const RADIUS: i32 = 8;
const CLOSE_BUTTON_WIDTH: i32 = 32;
const HANDLE_WIDTH: i32 = 26;
/// The width of Windows 10's three caption buttons, for a window that does not report it.
const USUAL_BUTTONS_WIDTH: i32 = 140;
const WIDEST_BUTTONS: i32 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Free,
    Snapped(Caption),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub whole: Rect,
    pub display: DisplayMode,
    pub is_free: bool,
    pub rim: i32,
    /// The radius of the top corners.
    pub radius: i32,
    /// The solid part of the bar: all of it, or while snapped a tab with the handle and the button.
    pub plate: Rect,
    /// The close button, which unsnaps while the frame is snapped.
    pub button: Rect,
    /// The dotted drag handle.
    pub handle: Rect,
    /// The part of the window's title bar that is tinted. The caption buttons stay clear.
    pub tint: Rect,
    /// A line along the bottom of the window's title bar.
    pub underline: Rect,
}

impl Layout {
    pub fn new(width: i32, height: i32, mode: Mode, display: DisplayMode) -> Self {
        let px = |length| scaled(length, display);
        let whole = Rect::new(0, 0, width, height);
        let Mode::Snapped(caption) = mode else {
            let plate = Rect::new(0, 0, width, px(BAR));
            let button = Rect::from_edges(width - px(CLOSE_BUTTON_WIDTH), 0, width, plate.height);
            let handle = Rect::new((width - px(2 * HANDLE_WIDTH)) / 2, 0, px(2 * HANDLE_WIDTH), plate.height);
            let (rim, radius, tint, underline) = (px(FREE_RIM), px(RADIUS), Rect::default(), Rect::default());
            return Self {
                whole,
                display,
                is_free: true,
                rim,
                radius,
                plate,
                button,
                handle,
                tint,
                underline,
            };
        };
        let bar = caption.height.unwrap_or(0).clamp(px(BAR), px(HIGHEST_BAR));
        let (rim, button_width) = (px(SNAPPED_RIM), bar.min(px(CLOSE_BUTTON_WIDTH)));
        let buttons = caption.buttons_width.filter(|width| (1..px(WIDEST_BUTTONS)).contains(width));
        let plate_width = px(HANDLE_WIDTH) + button_width;
        // In a narrow window, covering a caption button is better than no way to unsnap.
        let right = (width - buttons.unwrap_or(px(USUAL_BUTTONS_WIDTH)) - px(2)).max(plate_width.min(width));
        let plate = Rect::from_edges(right - plate_width, 0, right, bar);
        // A title bar that the application draws holds its tabs and tools.
        let has_bar = caption.height.is_some();
        Self {
            whole,
            display,
            is_free: false,
            rim,
            // The window's own corner would stick out of a round one.
            radius: 0,
            plate,
            button: Rect::from_edges(right - button_width, 0, right, bar),
            handle: Rect { width: px(HANDLE_WIDTH), ..plate },
            tint: if has_bar && display.blends {
                Rect::new(0, 0, plate.center().x, bar)
            } else {
                Rect::default()
            },
            underline: if has_bar { Rect::new(0, bar - px(1), width, px(1)) } else { Rect::default() },
        }
    }

    /// The bar and the three other edges. Nothing is drawn outside them.
    pub fn strips(&self) -> impl Iterator<Item = Rect> {
        self.edges(self.plate.height)
    }

    pub fn edges(&self, top: i32) -> impl Iterator<Item = Rect> {
        let (Rect { width, height, .. }, rim) = (self.whole, self.rim);
        let edges = [
            Rect::new(0, 0, width, top),
            Rect::from_edges(0, top, rim, height - rim),
            Rect::from_edges(width - rim, top, width, height - rim),
            Rect::from_edges(0, (height - rim).max(top), width, height),
        ];
        edges.into_iter().filter_map(|edge| edge.intersection(self.whole))
    }

    /// The areas that take clicks. A snapped frame leaves the window's borders and the rest of its title bar usable.
    pub fn drag_areas(&self) -> Vec<Rect> {
        match self.is_free {
            true => self.strips().collect(),
            false => self.plate.intersection(self.whole).into_iter().collect(),
        }
    }
}

pub fn scaled(length: i32, display: DisplayMode) -> i32 {
    (length as f32 * display.scale.clamp(1.0, 8.0)).round().max(1.0) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLENDING: DisplayMode = DisplayMode { blends: true, scale: 1.0 };

    fn snapped(width: i32, height: Option<i32>, buttons_width: Option<i32>) -> Layout {
        Layout::new(width, 600, Mode::Snapped(Caption { height, buttons_width }), BLENDING)
    }

    #[test]
    fn the_button_stands_beside_the_caption_buttons_and_leaves_them_free() {
        let layout = snapped(800, Some(31), Some(138));
        assert_eq!(layout.button, Rect::new(629, 0, 31, 31));
        assert!(layout.drag_areas().iter().all(|grip| grip.right() <= 800 - 138));
        assert_eq!(snapped(800, Some(500), Some(5000)).button, Rect::new(626, 0, 32, 60));
    }

    #[test]
    fn an_application_s_own_title_bar_keeps_its_clicks() {
        let layout = snapped(800, None, None);
        assert_eq!(layout.drag_areas(), [layout.plate]);
    }

    #[test]
    fn a_narrow_window_can_still_be_unsnapped() {
        let layout = snapped(60, Some(20), None);
        assert!(layout.whole.encloses(layout.button));
    }
}
