//! A window, and the properties that Windows gives to the element that it hosts.

use serde::{Deserialize, Serialize};
use windows::Win32::Foundation::{HWND, RECT};
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::Input::KeyboardAndMouse::IsWindowEnabled;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{GUID, IUnknown, Interface};

use crate::com::{Class, Table, slot};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window(pub i32);

impl Window {
    pub fn new(raw: HWND) -> Option<Self> {
        (!raw.is_invalid()).then_some(Self(raw.0 as i32))
    }

    pub fn raw(self) -> HWND {
        HWND(self.0 as isize as _)
    }

    pub fn exists(self) -> bool {
        call!(IsWindow(Some(self.raw()))).as_bool()
    }

    pub fn process_and_thread(self) -> (u32, u32) {
        let mut process = 0;
        let thread = call!(GetWindowThreadProcessId(self.raw(), Some(&mut process)));
        (process, thread)
    }

    pub fn top(self) -> Self {
        Self::new(call!(GetAncestor(self.raw(), GA_ROOT))).unwrap_or(self)
    }

    /// `None` for a top-level window.
    pub fn parent(self) -> Option<Self> {
        Self::new(call!(GetAncestor(self.raw(), GA_PARENT))).filter(|_| self.top() != self)
    }

    pub fn visible_children(self) -> Vec<Self> {
        let related = |window: Self, relation| Self::new(call!(GetWindow(window.raw(), relation)).ok()?);
        let children = std::iter::successors(related(self, GW_CHILD), |&child| related(child, GW_HWNDNEXT));
        children.filter(|child| child.is_visible()).collect()
    }

    pub fn class(self) -> String {
        let mut name = [0; 257];
        let length = call!(GetClassNameW(self.raw(), &mut name));
        String::from_utf16_lossy(&name[..length as usize])
    }

    pub fn style(self) -> WINDOW_STYLE {
        WINDOW_STYLE(call!(GetWindowLongW(self.raw(), GWL_STYLE)) as u32)
    }

    pub fn property(self, id: UIA_PROPERTY_ID) -> Value {
        match id {
            UIA_BoundingRectanglePropertyId => {
                let mut bounds = RECT::default();
                call!(GetWindowRect(self.raw(), &mut bounds)).map_or(Value::Missing, |()| rectangle(bounds))
            }
            UIA_ControlTypePropertyId if self.style().contains(WS_CAPTION) => {
                Value::Integer(UIA_WindowControlTypeId.0)
            }
            UIA_ControlTypePropertyId => Value::Integer(UIA_PaneControlTypeId.0),
            UIA_NamePropertyId => {
                let mut text = [0; 1024];
                let length = call!(InternalGetWindowText(self.raw(), &mut text));
                Value::Text(text[..length as usize].to_vec())
            }
            UIA_ClassNamePropertyId => Value::text(&self.class()),
            UIA_FrameworkIdPropertyId if self.class().starts_with("WindowsForms") => Value::text("WinForm"),
            UIA_FrameworkIdPropertyId => Value::text("Win32"),
            UIA_HasKeyboardFocusPropertyId => {
                let mut info =
                    GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
                Value::Flag(call!(GetGUIThreadInfo(0, &mut info)).is_ok() && info.hwndFocus == self.raw())
            }
            UIA_IsEnabledPropertyId => Value::Flag(call!(IsWindowEnabled(self.raw())).as_bool()),
            UIA_IsOffscreenPropertyId => Value::Flag(!self.is_visible()),
            UIA_NativeWindowHandlePropertyId => Value::Integer(self.0),
            _ => Value::Missing,
        }
    }

    fn is_visible(self) -> bool {
        call!(IsWindowVisible(self.raw())).as_bool()
    }
}

pub fn rectangle(RECT { left, top, right, bottom }: RECT) -> Value {
    Value::rectangle([left, top, right - left, bottom - top].map(f64::from))
}

/// The provider that `UiaHostProviderFromHwnd` gives.
impl Class for Window {
    const INTERFACES: &[GUID] = &[IRawElementProviderSimple::IID];

    fn define(table: &mut Table<Self>) {
        type Simple = IRawElementProviderSimple;
        table.set(slot!(Simple::ProviderOptions), |_: &Self| Ok(ProviderOptions_ServerSideProvider));
        table.set(slot!(Simple::GetPatternProvider), |_: &Self, _: UIA_PATTERN_ID| Ok(None::<IUnknown>));
        table.set(slot!(Simple::HostRawElementProvider), |_: &Self| Ok(None::<IUnknown>));
        table.set(slot!(Simple::GetPropertyValue), |this: &Self, id: UIA_PROPERTY_ID| {
            Ok(Some(this.property(id))
                .filter(|it| *it != Value::Missing)
                .map(|it| it.to_variant())
                .unwrap_or_default())
        });
    }
}
