//! Drags the thumb of a page's slider to a number that lies between the steps of its keys.

use deskhand_base::{Point, Rect};
use deskhand_tree::{NodeId, Range, Tree};

use crate::pipeline::{
    Actionability, Attempt, DragOptions, Driver, Finder, HitTarget, point_at_element, settle,
};

/// A larger slider includes its track, where a press would set another number.
const LARGEST_THUMB: i32 = 64;
const DRAGS: usize = 4;

pub fn drag_thumb(driver: &Driver<'_>, finder: Finder<'_>, wanted: f64) -> Attempt<()> {
    let mut measured = None;
    for _ in 0..DRAGS {
        let (input, thumb, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
        let track = track_of(driver.lock()?.tree(), thumb.id);
        let Some((track, Range { minimum, maximum, current })) = track.zip(thumb.element.range) else {
            break;
        };
        let is_level = track.width > track.height;
        // The track gives a first guess of the pixels for one unit, and each drag corrects it.
        let length = f64::from(if is_level { track.width } else { -track.height });
        let pixels = ((wanted - current) * measured.unwrap_or(length / (maximum - minimum))).round();
        if !(1.0..=length.abs()).contains(&pixels.abs()) {
            break;
        }
        let (across, down) = if is_level { (pixels as i32, 0) } else { (0, pixels as i32) };
        let point = Point::new(hit.point.x + across, hit.point.y + down);
        input.drag(&hit, &HitTarget { point, window: hit.window.clone() }, &DragOptions::default())?;
        drop(input);
        settle(driver);
        match driver.read_now(thumb.id)?.and_then(|now| now.range) {
            Some(now) if now.current != current => measured = Some(pixels / (now.current - current)),
            _ => break,
        }
    }
    Ok(())
}

/// The nearest long and thin box around the thumb.
fn track_of(tree: &Tree, thumb: NodeId) -> Option<Rect> {
    let own = tree.element(thumb)?.bounds?;
    let size = Some(own.width.max(own.height)).filter(|size| *size <= LARGEST_THUMB)?;
    let is_track = |it: &Rect| it.width.max(it.height) >= 3 * it.width.min(it.height).max(size);
    tree.ancestors(thumb).take(3).filter_map(|(_, node)| node.element.bounds).find(is_track)
}
