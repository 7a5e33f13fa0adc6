//! Points in steps: pixels of the last picture become `point:` selectors, and those become offsets in a saved flow.

use deskhand_base::text::fold_key;
use deskhand_base::{Point, Rect, Result};
use deskhand_tree::selector::Locator;
use serde_json::Value;

use super::arguments::invalid;
use super::recording::holds_selector;

/// The last picture that the model was given.
#[derive(Clone, Copy)]
pub struct Picture {
    /// The part of the desktop or the page that it shows.
    pub area: Rect,
    pub scale: f64,
}

/// Replaces each `picture:X,Y` among the steps' selectors and waypoints.
pub fn from_picture(steps: &mut [Value], picture: Option<Picture>) -> Result<()> {
    let members = steps.iter_mut().filter_map(Value::as_object_mut).flatten();
    let places = members.filter(|(key, _)| holds_selector(&fold_key(key)) || fold_key(key) == "via");
    for place in places.flat_map(|(_, value)| each(value)) {
        let Some(pixel) = place.as_str().and_then(|text| text.trim().strip_prefix("picture:")) else {
            continue;
        };
        let pixel = Point::parse(pixel)
            .ok_or_else(|| invalid("picture: takes two whole numbers.", "Write picture:120,40."))?;
        let Picture { area, scale } = picture
            .ok_or_else(|| invalid("No picture has been taken yet.", "Call capture_screenshot first."))?;
        // The middle of the pixel, which stands for several of the screen's.
        let along =
            |start: i32, pixel: i32| start.saturating_add(((f64::from(pixel) + 0.5) / scale).floor() as i32);
        let point = Point::new(along(area.x, pixel.x), along(area.y, pixel.y));
        if !area.contains(point) {
            let [width, height] = [area.width, area.height].map(|length| (f64::from(length) * scale).round());
            return Err(invalid(
                format!("The pixel {pixel} is outside the picture."),
                format!("The last picture is {width}x{height}."),
            ));
        }
        *place = format!("point:{point}").into();
    }
    Ok(())
}

/// The step with each of its points as an offset in an element, so that it holds wherever the window is. `element_at`
/// gives a selector and its bounds, by the key that names the application. `None` if that finds nothing.
pub fn as_offsets(
    step: &Value,
    element_at: &mut impl FnMut(Point, &str) -> Option<(String, Rect)>,
) -> Option<Value> {
    let mut members: serde_json::Map<_, _> = step.as_object()?.clone();
    let key_of = |members: &serde_json::Map<String, Value>, name: &str| {
        members.keys().find(|key| fold_key(key) == name).cloned()
    };
    let action =
        key_of(&members, "action").and_then(|key| members[&key].as_str().map(fold_key)).unwrap_or_default();
    let aims = ["click", "hover", "scroll", "drag"].contains(&action.as_str());
    let (mut origin, mut source) = (None, None);
    for (name, offset_key, app_key) in
        [("selector", "at", "app"), ("from", "at", "app"), ("on", "", "app"), ("to", "toAt", "toApp")]
    {
        let Some((key, base)) =
            key_of(&members, name).and_then(|key| Some((key.clone(), point_in(&members[&key])?)))
        else {
            continue;
        };
        let moved = key_of(&members, &fold_key(offset_key)).and_then(|key| members.shift_remove(&key));
        let moved = moved.as_ref().and_then(Value::as_str).and_then(Point::parse).unwrap_or_default();
        let point = Point::new(base.x.saturating_add(moved.x), base.y.saturating_add(moved.y));
        let (selector, bounds) = element_at(point, app_key)?;
        members[&key] = selector.into();
        if aims {
            members.insert(offset_key.to_owned(), point.relative_to(bounds).to_string().into());
        }
        if name != "to" {
            (origin, source) = (Some(base), Some(bounds));
        }
    }
    for waypoint in key_of(&members, "via").and_then(|key| members.get_mut(&key)).into_iter().flat_map(each) {
        let offset = origin.zip(waypoint.as_str().and_then(Point::parse));
        let point = point_in(waypoint).or(offset
            .map(|(origin, by)| Point::new(origin.x.saturating_add(by.x), origin.y.saturating_add(by.y))));
        if let Some((point, bounds)) = point.zip(source) {
            *waypoint = point.relative_to(bounds).to_string().into();
        }
    }
    Some(members.into())
}

fn point_in(value: &Value) -> Option<Point> {
    if let Ok(Locator::Point(point)) = Locator::parse(value.as_str()?) { Some(point) } else { None }
}

/// The items of a list, or else the value itself.
fn each(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        other => std::slice::from_mut(other),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pixel_of_a_shrunken_picture_is_saved_as_an_offset() {
        let picture = Some(Picture { area: Rect::new(100, 50, 2000, 1000), scale: 0.5 });
        let mut steps = [
            json!({"action": "drag", "from": "picture:10,10", "to": "point:300,200", "via": ["5,5", "picture:0,0"], "text": "picture:1,1"}),
        ];
        from_picture(&mut steps, picture).unwrap();
        let saved = as_offsets(&steps[0], &mut |_, _| Some(("Canvas".into(), Rect::new(100, 40, 500, 500))));
        let wanted = json!({"action": "drag", "from": "Canvas", "to": "Canvas", "at": "21,31", "toAt": "200,160", "via": ["26,36", "1,11"], "text": "picture:1,1"});
        assert_eq!(saved.unwrap(), wanted);
        assert!(from_picture(&mut [json!({"selector": "picture:1000,0"})], picture).is_err());
        assert!(from_picture(&mut [json!({"selector": "picture:1,1"})], None).is_err());
    }
}
