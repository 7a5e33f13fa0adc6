//! Measures the title bar that a window manager gives a window.

use deskhand_backend::{Caption, Window};
use deskhand_base::Rect;
use x11rb::protocol::xproto::{ConnectionExt as _, MapState};

use super::connection::{XConnection, XResult, rect, unless_gone, x_window};
use super::stack::frames_of;

/// A smaller gap above the client area is a border, not a title bar.
const LOWEST_BAR: i32 = 10;
/// How deep in its frame a window manager keeps the buttons.
const BUTTON_DEPTH: usize = 3;

pub(super) fn measure(conn: &XConnection, window: &Window) -> XResult<Caption> {
    let bar = Rect { height: window.client.y - window.bounds.y, ..window.bounds };
    if bar.height < LOWEST_BAR {
        return Ok(Caption::default());
    }
    Ok(Caption { height: Some(bar.height), buttons_width: buttons_width(bar, parts(conn, window)?) })
}

/// Openbox, Xfwm, Fluxbox and similar window managers make a window of each button. Others only draw the buttons.
fn parts(conn: &XConnection, window: &Window) -> XResult<Vec<Rect>> {
    let client = x_window(window.id)?;
    let mut level: Vec<_> = frames_of(conn, &[client])?.into_iter().flatten().collect();
    let mut parts = Vec::new();
    for _ in 0..=BUTTON_DEPTH {
        let ask = |part| {
            let origin = conn.translate_coordinates(part, conn.root, 0, 0)?;
            Ok((conn.get_window_attributes(part)?, conn.get_geometry(part)?, origin, conn.query_tree(part)?))
        };
        let asked: Vec<_> =
            level.drain(..).filter(|&part| part != client).map(ask).collect::<XResult<_>>()?;
        for (attributes, size, origin, tree) in asked {
            if unless_gone(attributes)?.is_some_and(|attributes| attributes.map_state == MapState::VIEWABLE)
                && let (Some(size), Some(at), Some(tree)) =
                    (unless_gone(size)?, unless_gone(origin)?, unless_gone(tree)?)
            {
                parts.push(rect(at.dst_x, at.dst_y, size.width, size.height));
                level.extend(tree.children);
            }
        }
    }
    Ok(parts)
}

/// Buttons are the squarish parts that stand in a row from the bar's right end.
fn buttons_width(bar: Rect, mut parts: Vec<Rect>) -> Option<i32> {
    let sizes = bar.height / 2..=bar.height * 2;
    parts.retain(|&part| bar.encloses(part) && sizes.contains(&part.width) && sizes.contains(&part.height));
    parts.sort_by_key(|part| -part.x);
    let follows = |left: i32, part: &Rect| if left - part.right() < bar.height { part.x } else { left };
    Some(bar.right() - parts.iter().fold(bar.right(), follows)).filter(|&width| width > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_icon_and_the_label_are_no_buttons() {
        let bar = Rect::new(100, 50, 400, 20);
        let (icon, label) = (Rect::new(102, 52, 16, 16), Rect::new(120, 52, 320, 16));
        let buttons = [482, 446, 464].map(|x| Rect::new(x, 52, 16, 16));
        assert_eq!(buttons_width(bar, [&[icon, label][..], &buttons].concat()), Some(54));
        assert_eq!(buttons_width(bar, vec![icon, label]), None);
    }
}
