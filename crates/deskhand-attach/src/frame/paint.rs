//! Draws the frame. Each pixel's colour comes from its distance to a few shapes, so that any patch can be drawn alone.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use deskhand_backend::{Patch, Picture};
use deskhand_base::Rect;

use super::layout::{Layout, scaled};

type Colour = [f32; 3];

const BAR_TOP: Colour = [125.0, 130.0, 141.0];
const BAR_FOOT: Colour = [103.0, 108.0, 118.0];
const SIDE: Colour = [100.0, 105.0, 115.0];
const BOTTOM: Colour = [80.0, 85.0, 95.0];
const HIGHLIGHT: Colour = [200.0, 205.0, 215.0];
const SHADOW: Colour = [50.0, 55.0, 65.0];
const LIGHT: Colour = [240.0, 246.0, 255.0];
const ICON: Colour = [244.0, 245.0, 248.0];
const CLOSE: Colour = [204.0, 62.0, 58.0];

const OPACITY: f32 = 180.0 / 255.0;
/// The buttons must stand out against anything, and the window's title must stay readable.
const PLATE_OPACITY: f32 = 0.9;
const TINT_OPACITY: f32 = 0.25;

const LAP: Duration = Duration::from_secs(3);
const LIGHT_LENGTH: i32 = 120;

/// The moving highlight: the distance of its centre along the edge, clockwise from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light(f32);

impl Light {
    pub fn after(time: Duration, layout: &Layout) -> Self {
        Self((time.as_millis() % LAP.as_millis()) as f32 / LAP.as_millis() as f32 * perimeter(layout))
    }

    /// A square that encloses the light.
    fn reach(self, layout: &Layout) -> Rect {
        let (along, Rect { width, height, .. }) = (self.0 as i32, layout.whole);
        let x = along.min(width) - (along - width - height).clamp(0, width);
        let y = (along - width).clamp(0, height) - (along - 2 * width - height).max(0);
        let half = scaled(LIGHT_LENGTH, layout.display) / 2 + layout.radius + 1;
        Rect::new(x - half, y - half, 2 * half, 2 * half)
    }

    fn strength(self, layout: &Layout, x: f32, y: f32) -> f32 {
        let (width, height, lap) = (layout.whole.width as f32, layout.whole.height as f32, perimeter(layout));
        let edges = [(y, x), (width - x, width + y), (height - y, lap - height - x), (x, lap - y)];
        let along = edges.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, along)| along);
        let apart = (along - self.0).abs();
        let apart = apart.min(lap - apart) * 2.0 / scaled(LIGHT_LENGTH, layout.display) as f32;
        if apart < 1.0 { (apart * FRAC_PI_2).cos().powi(2) } else { 0.0 }
    }
}

pub fn picture(layout: &Layout, light: Option<Light>) -> Picture {
    let patches: Vec<_> = layout.strips().map(|strip| patch(layout, strip, light)).collect();
    Picture { shape: patches.iter().flat_map(shape).collect(), drag_areas: layout.drag_areas(), patches }
}

/// Redraws only the pixels that the light leaves and enters.
pub fn move_light(layout: &Layout, from: Light, to: Light) -> Vec<Patch> {
    let changed = from.reach(layout).union(to.reach(layout));
    let parts = layout.edges(layout.radius).filter_map(|edge| edge.intersection(changed));
    parts.map(|part| patch(layout, part, Some(to))).collect()
}

fn perimeter(layout: &Layout) -> f32 {
    2.0 * (layout.whole.width as f32 + layout.whole.height as f32)
}

fn patch(layout: &Layout, area: Rect, light: Option<Light>) -> Patch {
    let mut pixels = Vec::with_capacity(area.area() as usize);
    for y in area.y..area.bottom() {
        for x in area.x..area.right() {
            let ([red, green, blue], alpha) = shade(layout, x as f32 + 0.5, y as f32 + 0.5, light);
            let byte = |value: f32| (value * alpha + 0.5) as u8;
            pixels.push([byte(blue), byte(green), byte(red), byte(255.0)]);
        }
    }
    Patch { area, pixels }
}

/// Covers the visible pixels with few rectangles.
fn shape(patch: &Patch) -> Vec<Rect> {
    let (mut parts, mut last_row) = (Vec::<Rect>::new(), 0);
    for (y, row) in (patch.area.y..).zip(patch.pixels.chunks(patch.area.width as usize)) {
        let (mut x, mut runs) = (patch.area.x, Vec::new());
        for run in row.chunk_by(|a, b| (a[3] == 0) == (b[3] == 0)) {
            runs.extend((run[0][3] != 0).then_some(Rect::new(x, y, run.len() as i32, 1)));
            x += run.len() as i32;
        }
        let span = |part: &Rect| (part.x, part.width);
        if parts[last_row..].iter().map(span).eq(runs.iter().map(span)) {
            parts[last_row..].iter_mut().for_each(|part| part.height += 1);
        } else {
            last_row = parts.len();
            parts.append(&mut runs);
        }
    }
    parts
}

/// The colour at a point, and its opacity.
fn shade(layout: &Layout, x: f32, y: f32, light: Option<Light>) -> (Colour, f32) {
    let (unit, rim) = (scaled(1, layout.display) as f32, layout.rim as f32);
    let depth = depth_in(layout.whole, layout.radius as f32, layout.radius as f32 / 2.0, x, y);
    let foot_radius = if layout.is_free { 0.0 } else { 5.0 * unit };
    let plate_depth = depth_in(layout.plate, 0.0, foot_radius, x, y);
    let holds = |area: Rect| area.contains(deskhand_base::Point::new(x as i32, y as i32));
    let in_line = if holds(layout.underline) { 1.0 } else { 0.0 };
    let (on_plate, on_rim) = (cover(plate_depth), cover(rim - depth).max(in_line));

    let height = layout.whole.height as f32;
    let mut colour = mix(SIDE, BOTTOM, (y / height).powi(2));
    if holds(layout.tint) {
        colour = mix(SHADOW, colour, on_rim);
    }
    if on_plate > 0.0 {
        let plate = mix(BAR_TOP, BAR_FOOT, y / layout.plate.height as f32);
        colour = mix(colour, with_marks(layout, plate, x, y), on_plate);
    }
    // Lit from above: a bright line along the top, and a dark one along the other edges.
    let is_top = y < rim.max(layout.radius as f32) && y <= x.min(layout.whole.width as f32 - x) + unit;
    colour = mix(colour, if is_top { HIGHLIGHT } else { SHADOW }, 0.55 * cover(unit - depth));
    if on_plate > 0.0 && depth > rim {
        colour = mix(colour, SHADOW, 0.45 * cover(unit - plate_depth));
    }
    let glow = match light {
        Some(light) if on_rim > 0.0 => {
            light.strength(layout, x, y) * on_rim * (1.0 - 0.3 * depth / rim).min(1.0)
        }
        _ => 0.0,
    };
    colour = mix(colour, LIGHT, glow);

    if !layout.display.blends {
        return (colour, (cover(depth) * on_plate.max(on_rim)).round());
    }
    let is_solid = !layout.is_free || holds(layout.button);
    let plate_opacity = on_plate * if is_solid { PLATE_OPACITY } else { OPACITY };
    let opacity =
        plate_opacity.max(on_rim * OPACITY).max(if holds(layout.tint) { TINT_OPACITY } else { 0.0 });
    (colour, cover(depth) * (opacity + (1.0 - opacity) * glow))
}

/// Adds the handle's dots and the button.
fn with_marks(layout: &Layout, plate: Colour, x: f32, y: f32) -> Colour {
    let scale = scaled(100, layout.display) as f32 / 100.0;
    let from_middle = |area: Rect| {
        let (middle_x, middle_y) = (area.center().x as f32, area.center().y as f32);
        (((x - middle_x) / scale).abs(), ((y - middle_y) / scale).abs())
    };
    if x < layout.button.x as f32 {
        let (across, down) = from_middle(layout.handle);
        if across > if layout.is_free { 16.0 } else { 8.0 } {
            return plate;
        }
        let from_dot = (across % 4.0 - 2.0).hypot(down - 2.0);
        return mix(plate, ICON, 0.7 * cover((1.1 - from_dot) * scale));
    }
    let (across, down) = from_middle(layout.button);
    let stroke = |distance: f32| cover((0.7 - distance) * scale);
    let cross = |arm: f32| {
        let along = f32::midpoint(across, down).min(arm);
        stroke((across - along).hypot(down - along))
    };
    match layout.is_free {
        true => mix(CLOSE, ICON, cross(3.8)),
        false => mix(plate, ICON, cross(2.3).max(stroke((across.hypot(down) - 6.4).abs()))),
    }
}

/// How far inside a rectangle with rounded corners a point lies. Negative outside.
fn depth_in(area: Rect, top_radius: f32, foot_radius: f32, x: f32, y: f32) -> f32 {
    let (from_top, from_foot) = (y - area.y as f32, area.bottom() as f32 - y);
    let radius = if from_top < from_foot { top_radius } else { foot_radius };
    let (across, down) = ((x - area.x as f32).min(area.right() as f32 - x), from_top.min(from_foot));
    if across < radius && down < radius {
        radius - (radius - across).hypot(radius - down)
    } else {
        across.min(down)
    }
}

/// How much of a pixel a shape covers, when the pixel's middle lies this deep in it.
fn cover(depth: f32) -> f32 {
    (depth + 0.5).clamp(0.0, 1.0)
}

fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    let channel = |index: usize| from[index] + (to[index] - from[index]) * share;
    [channel(0), channel(1), channel(2)]
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use deskhand_backend::{Caption, DisplayMode};
    use deskhand_base::Point;

    use super::super::layout::Mode;
    use super::*;

    fn layout(mode: Mode, blends: bool) -> Layout {
        Layout::new(300, 200, mode, DisplayMode { blends, scale: 1.0 })
    }

    fn pixels(patches: &[Patch]) -> impl Iterator<Item = (Point, [u8; 4])> {
        patches.iter().flat_map(|Patch { area, pixels }| {
            let place = |index: i32| Point::new(area.x + index % area.width, area.y + index / area.width);
            (0..).map(place).zip(pixels.iter().copied())
        })
    }

    #[test]
    fn the_shape_is_what_shows_and_is_opaque_where_nothing_blends() {
        let snapped = Mode::Snapped(Caption { height: Some(24), buttons_width: Some(60) });
        for (mode, blends) in [(Mode::Free, true), (Mode::Free, false), (snapped, true), (snapped, false)] {
            let picture = picture(&layout(mode, blends), None);
            let shows = |point| picture.shape.iter().any(|part| part.contains(point));
            for (point, [.., alpha]) in pixels(&picture.patches) {
                assert_eq!(shows(point), alpha > 0, "{point}");
                assert!(if blends { alpha < 255 } else { alpha == 0 || alpha == 255 }, "{point}");
            }
            assert_eq!(shows(Point::new(0, 0)), mode != Mode::Free);
            assert!(!shows(Point::new(150, 100)) && shows(Point::new(1, 100)));
            let (title, caption_button) = (Point::new(60, 12), Point::new(270, 12));
            assert_eq!(
                (shows(title), shows(caption_button)),
                (blends || mode == Mode::Free, mode == Mode::Free)
            );
        }
    }

    #[test]
    fn moving_the_light_redraws_little_and_leaves_no_trace() {
        let layout = layout(Mode::Free, true);
        let light = |step: u64| Light::after(Duration::from_millis(step * 170), &layout);
        let mut screen: HashMap<_, _> = pixels(&picture(&layout, Some(light(0))).patches).collect();
        for step in 1..20 {
            let (before, patches) = (screen.clone(), move_light(&layout, light(step - 1), light(step)));
            assert!(pixels(&patches).count() < 2500);
            screen.extend(pixels(&patches));
            let whole = picture(&layout, Some(light(step)));
            assert!(pixels(&whole.patches).all(|(point, pixel)| screen[&point] == pixel), "step {step}");
            assert!(screen != before);
        }
    }

    #[test]
    fn any_size_can_be_drawn() {
        for (width, height) in [(0, 0), (1, 1), (2, 500), (500, 2), (-5, 10)] {
            let display = DisplayMode { blends: true, scale: f32::NAN };
            let layout = Layout::new(width, height, Mode::Snapped(Caption::default()), display);
            assert!(picture(&layout, None).patches.iter().all(|patch| layout.whole.encloses(patch.area)));
        }
    }
}
