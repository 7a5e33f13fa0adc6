//! What Windows Forms takes from oleacc's objects for the standard controls, which Wine lacks. These answers are not
//! the provider's, so a test proves nothing about them.

use windows::Win32::Foundation::{LPARAM, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Gdi::ClientToScreen;
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::{GetWindowTextW, SendMessageW};

use super::node::Node;
use super::window::{Window, rectangle};
use crate::value::Value;

const TCM_GETITEMRECT: u32 = 0x130A;

/// `own` is the provider's answer.
pub fn supply(node: &Node, id: UIA_PROPERTY_ID, own: &Value) -> Option<Value> {
    match (id, own) {
        (UIA_ControlTypePropertyId, Value::Integer(role)) if *role == UIA_PaneControlTypeId.0 => {
            control(node, "Edit").map(|_| Value::Integer(UIA_EditControlTypeId.0))
        }
        (UIA_ValueValuePropertyId, Value::Text(_)) => {
            let (combo_box, mut text) = (control(node, "ComboBox")?, [0; 1024]);
            let length = call!(GetWindowTextW(combo_box.raw(), &mut text));
            Some(Value::Text(text[..length as usize].to_vec()))
        }
        (UIA_BoundingRectanglePropertyId, Value::Missing) if node.window.is_none() => tab_bounds(node),
        _ => None,
    }
}

fn control(node: &Node, class: &str) -> Option<Window> {
    node.window.filter(|window| window.class().starts_with(&format!("WindowsForms10.{class}.")))
}

fn tab_bounds(tab: &Node) -> Option<Value> {
    let tabs = control(&tab.navigate(NavigateDirection_Parent).ok()??, "SysTabControl32")?;
    let previous = |node: &Node| node.navigate(NavigateDirection_PreviousSibling).ok()?;
    let index = std::iter::successors(previous(tab), previous).take_while(|it| it.window.is_none()).count();
    let (mut bounds, mut origin) = (RECT::default(), POINT::default());
    // SAFETY: the message writes one rectangle, and the window is this thread's.
    unsafe {
        SendMessageW(
            tabs.raw(),
            TCM_GETITEMRECT,
            Some(WPARAM(index)),
            Some(LPARAM(&raw mut bounds as isize)),
        );
        ClientToScreen(tabs.raw(), &mut origin).ok().ok()?;
    }
    let RECT { left, top, right, bottom } = bounds;
    let POINT { x, y } = origin;
    Some(rectangle(RECT { left: left + x, top: top + y, right: right + x, bottom: bottom + y }))
}
