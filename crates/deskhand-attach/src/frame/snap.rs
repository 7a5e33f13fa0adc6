//! Which window a frame snaps to, and where a free one may lie.

use deskhand_backend::{Monitor, Window};
use deskhand_base::Rect;

/// A percentage of the frame's area, or of the window's if that is smaller.
const LEAST_OVERLAP_PERCENT: i64 = 20;

/// The window under the frame's middle, or else the topmost that it overlaps enough. `windows` are topmost first.
pub fn choose(frame: Rect, windows: &[Window]) -> Option<&Window> {
    let mut candidates = windows.iter().filter(|window| !window.minimized && window.is_top_level());
    let overlaps = |window: &&Window| {
        let common = window.bounds.intersection(frame).map_or(0, Rect::area);
        common > 0 && common * 100 >= LEAST_OVERLAP_PERCENT * frame.area().min(window.bounds.area())
    };
    let aimed_at = candidates.clone().find(|window| window.bounds.contains(frame.center()));
    aimed_at.filter(overlaps).or_else(|| candidates.find(overlaps))
}

/// Moves the frame entirely onto the monitor that shows most of it, so that its bar can be reached.
pub fn onto_a_monitor(frame: Rect, monitors: &[Monitor]) -> Rect {
    let share = |monitor: &&Monitor| (monitor.bounds.intersection(frame).map(Rect::area), monitor.primary);
    let Some(&Monitor { bounds, .. }) = monitors.iter().max_by_key(share) else { return frame };
    Rect {
        x: frame.x.min(bounds.right() - frame.width).max(bounds.x),
        y: frame.y.min(bounds.bottom() - frame.height).max(bounds.y),
        ..frame
    }
}

#[cfg(test)]
mod tests {
    use deskhand_backend::WindowKind;

    use super::*;

    const FRAME: Rect = Rect::new(0, 0, 500, 350);

    fn window(x: i32, y: i32, width: i32, height: i32) -> Window {
        Window { bounds: Rect::new(x, y, width, height), ..Window::default() }
    }

    fn chosen(windows: &[Window]) -> Option<usize> {
        choose(FRAME, windows).and_then(|chosen| windows.iter().position(|window| window == chosen))
    }

    #[test]
    fn it_snaps_from_a_fifth() {
        assert_eq!(chosen(&[window(400, 0, 800, 600)]), Some(0));
        assert_eq!(chosen(&[window(401, 0, 800, 600)]), None);
        assert_eq!(chosen(&[window(10, 10, 100, 100)]), Some(0));
    }

    #[test]
    fn the_window_under_its_middle_wins() {
        assert_eq!(
            chosen(&[window(300, 0, 800, 600), window(0, 0, 900, 900), window(0, 0, 901, 900)]),
            Some(1)
        );
    }

    #[test]
    fn desktops_panels_menus_and_minimised_windows_are_ignored() {
        let under = window(0, 0, 900, 900);
        let of_kind = |kind| Window { kind, ..under.clone() };
        let minimised = Window { minimized: true, ..under.clone() };
        assert_eq!(chosen(&[of_kind(WindowKind::Popup), minimised, of_kind(WindowKind::Shell)]), None);
    }

    #[test]
    fn a_frame_off_the_screen_comes_back() {
        let monitor =
            |x, primary| Monitor { bounds: Rect::new(x, 0, 1000, 800), primary, ..Monitor::default() };
        let monitors = [monitor(0, true), monitor(-1000, false)];
        assert_eq!(onto_a_monitor(FRAME.moved_by(-1100, -30), &monitors), FRAME.moved_by(-1000, 0));
        assert_eq!(onto_a_monitor(FRAME.moved_by(5000, 700), &monitors), FRAME.moved_by(500, 450));
    }
}
