//! What Windows Forms takes from oleacc's objects for the standard controls, which Wine lacks. These answers are not
//! the provider's, so a test proves nothing about them.

use windows::Win32::Foundation::{LPARAM, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Gdi::ClientToScreen;
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::{LB_GETSEL, LBS_EXTENDEDSEL, LBS_MULTIPLESEL, SendMessageW};

use super::node::Node;
use super::window::{Window, rectangle};
use crate::value::Value;

const LBS_MULTIPLE: u32 = (LBS_MULTIPLESEL | LBS_EXTENDEDSEL) as u32;
const TCM_GETITEMRECT: u32 = 0x130A;

/// `own` is the provider's answer.
pub fn supply(node: &Node, id: UIA_PROPERTY_ID, own: &Value) -> Option<Value> {
    match (id, own) {
        (UIA_ControlTypePropertyId, Value::Integer(role)) if *role == UIA_PaneControlTypeId.0 => {
            control(node, "Edit").map(|_| Value::Integer(UIA_EditControlTypeId.0))
        }
        (UIA_BoundingRectanglePropertyId, Value::Missing) if node.window.is_none() => tab_bounds(node),
        (UIA_SelectionItemIsSelectedPropertyId, Value::Flag(_)) if node.window.is_none() => {
            let list = parent_control(node, "ListBox").filter(|list| list.style().0 & LBS_MULTIPLE != 0)?;
            Some(Value::Flag(
                call!(SendMessageW(list.raw(), LB_GETSEL, Some(WPARAM(index_of(node))), None)).0 > 0,
            ))
        }
        _ => None,
    }
}

fn parent_control(item: &Node, class: &str) -> Option<Window> {
    control(&item.navigate(NavigateDirection_Parent).ok()??, class)
}

fn index_of(item: &Node) -> usize {
    let previous = |node: &Node| node.navigate(NavigateDirection_PreviousSibling).ok()?;
    std::iter::successors(previous(item), previous).take_while(|it| it.window.is_none()).count()
}

fn control(node: &Node, class: &str) -> Option<Window> {
    node.window.filter(|window| window.class().starts_with(&format!("WindowsForms10.{class}.")))
}

fn tab_bounds(tab: &Node) -> Option<Value> {
    let tabs = parent_control(tab, "SysTabControl32")?;
    let index = index_of(tab);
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
