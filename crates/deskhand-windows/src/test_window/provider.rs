//! The self-test window's UI Automation provider: a fragment root, and a fragment for each control.

// The bindings' constants are matched under their own names.
#![allow(non_upper_case_globals)]

use deskhand_base::{Point, Rect, Role};
use deskhand_os::lock;
use windows::Win32::Foundation::{E_INVALIDARG, S_OK};
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Ole::{SafeArrayCreateVector, SafeArrayPutElement};
use windows::Win32::System::Variant::{VARIANT, VT_I4};
use windows::Win32::UI::Accessibility::*;
use windows::core::{
    BOOL, BSTR, Error, HRESULT, IUnknown, IUnknownImpl, Interface, PCWSTR, Result, implement,
};

use super::form::{Control, View};
use super::interfaces::*;
use super::{FORM, WINDOW, update};
use crate::logic::hresult;
use crate::win32::session::PhysicalPixels;
use crate::win32::window::Handle;

pub fn root() -> Option<IRawElementProviderSimple> {
    IUnknown::from(Root).cast().ok()
}

/// Raises an event for each difference.
pub fn announce(before: &View, after: &View) {
    const ANNOUNCED: [UIA_PROPERTY_ID; 4] = [
        UIA_NamePropertyId,
        UIA_ValueValuePropertyId,
        UIA_ToggleToggleStatePropertyId,
        UIA_RangeValueValuePropertyId,
    ];
    for control in Control::ALL {
        let Ok(provider) = IUnknown::from(Part(control)).cast::<IRawElementProviderSimple>() else {
            continue;
        };
        for property in ANNOUNCED {
            let [old, new] = [before, after].map(|view| value_of(control, property, view));
            if old != new {
                // SAFETY: all three outlive the call.
                let _ = unsafe { UiaRaiseAutomationPropertyChangedEvent(&provider, property, &old, &new) };
            }
        }
        if after.focus == control && before.focus != control {
            // SAFETY: the provider outlives the call.
            let _ = unsafe { UiaRaiseAutomationEvent(&provider, UIA_AutomationFocusChangedEventId) };
        }
    }
}

fn refusal(code: u32) -> Error {
    HRESULT(code as i32).into()
}

fn window() -> Result<Handle> {
    WINDOW
        .get()
        .copied()
        .filter(|window| window.exists())
        .ok_or_else(|| refusal(hresult::ELEMENT_NOT_AVAILABLE))
}

fn client_area() -> Result<Rect> {
    Ok(window()?.client_bounds(&PhysicalPixels::enter()))
}

fn view() -> View {
    lock(&FORM).view.clone()
}

fn fragment(control: Option<Control>) -> Option<IFragment> {
    control.map(|control| Part(control).into())
}

fn value_of(control: Control, property: UIA_PROPERTY_ID, view: &View) -> VARIANT {
    let role = control.role();
    match (property, role) {
        (UIA_ControlTypePropertyId, _) => (UIA_ButtonControlTypeId.0 + role as i32).into(),
        (UIA_NamePropertyId, _) => view.caption(control).as_str().into(),
        (UIA_AutomationIdPropertyId, _) => format!("{control:?}").as_str().into(),
        (UIA_IsEnabledPropertyId, _) => (control != Control::Locked).into(),
        (UIA_IsKeyboardFocusablePropertyId, _) => control.takes_focus().into(),
        (UIA_HasKeyboardFocusPropertyId, _) => {
            (view.focus == control && Handle::foreground() == window().ok()).into()
        }
        (UIA_IsPasswordPropertyId, _) => (control == Control::Password).into(),
        (UIA_IsOffscreenPropertyId, _) => window().is_ok_and(Handle::is_minimized).into(),
        (UIA_LabeledByPropertyId, Role::Edit) => {
            IUnknown::from(Part(Control::ALL[control as usize - 1])).into()
        }
        (UIA_ValueValuePropertyId, Role::Edit) => view.text(control).as_str().into(),
        (UIA_ToggleToggleStatePropertyId, Role::CheckBox) => i32::from(view.agreed).into(),
        (UIA_RangeValueValuePropertyId, Role::Slider) => f64::from(view.volume).into(),
        // The same facts once more, as a browser gives them, for a client that cannot read patterns.
        (UIA_AriaPropertiesPropertyId, Role::CheckBox) => format!("checked={}", view.agreed).as_str().into(),
        (UIA_AriaPropertiesPropertyId, Role::Slider) => format!("valuetext={}", view.volume).as_str().into(),
        (UIA_AriaPropertiesPropertyId, Role::Edit) => {
            let escaped = view.text(control).replace('\\', r"\\").replace(';', r"\;").replace('=', r"\=");
            format!("valuetext={escaped}").as_str().into()
        }
        _ => VARIANT::default(),
    }
}

/// The window itself. Its host provider supplies its name, place and identity.
#[implement(ISimple, IFragment, IFragmentRoot)]
struct Root;

impl ISimple_Impl for Root_Impl {
    unsafe fn ProviderOptions(&self, out: Out<ProviderOptions>) -> HRESULT {
        out.give(ProviderOptions_ServerSideProvider)
    }

    unsafe fn GetPatternProvider(&self, _: UIA_PATTERN_ID, out: Out<Option<IUnknown>>) -> HRESULT {
        out.give(None)
    }

    unsafe fn GetPropertyValue(&self, property: UIA_PROPERTY_ID, out: Out<VARIANT>) -> HRESULT {
        out.give(if property == UIA_ControlTypePropertyId {
            UIA_WindowControlTypeId.0.into()
        } else {
            VARIANT::default()
        })
    }

    unsafe fn HostRawElementProvider(&self, out: Out<Option<IRawElementProviderSimple>>) -> HRESULT {
        // SAFETY: takes no pointer.
        out.answer(window().and_then(|window| unsafe { UiaHostProviderFromHwnd(window.raw()) }).map(Some))
    }
}

impl IFragment_Impl for Root_Impl {
    unsafe fn Navigate(&self, direction: NavigateDirection, out: Out<Option<IFragment>>) -> HRESULT {
        out.give(fragment(match direction {
            NavigateDirection_FirstChild => Control::ALL.first().copied(),
            NavigateDirection_LastChild => Control::ALL.last().copied(),
            _ => None,
        }))
    }

    unsafe fn GetRuntimeId(&self, out: Out<*mut SAFEARRAY>) -> HRESULT {
        out.give(std::ptr::null_mut())
    }

    unsafe fn BoundingRectangle(&self, out: Out<UiaRect>) -> HRESULT {
        out.give(UiaRect::default())
    }

    unsafe fn GetEmbeddedFragmentRoots(&self, out: Out<*mut SAFEARRAY>) -> HRESULT {
        out.give(std::ptr::null_mut())
    }

    unsafe fn SetFocus(&self) -> HRESULT {
        S_OK
    }

    unsafe fn FragmentRoot(&self, out: Out<Option<IFragmentRoot>>) -> HRESULT {
        out.give(Some(self.to_interface()))
    }
}

impl IFragmentRoot_Impl for Root_Impl {
    unsafe fn ElementProviderFromPoint(&self, x: f64, y: f64, out: Out<Option<IFragment>>) -> HRESULT {
        let inside = |area: Rect| Point::new((x - f64::from(area.x)) as i32, (y - f64::from(area.y)) as i32);
        out.answer(client_area().map(|area| fragment(Control::at(inside(area)))))
    }

    unsafe fn GetFocus(&self, out: Out<Option<IFragment>>) -> HRESULT {
        out.give(fragment(Some(view().focus)))
    }
}

#[implement(ISimple, IFragment, IInvokeProvider, IToggleProvider, IValueProvider, IRangeValueProvider)]
struct Part(Control);

impl Part {
    fn control(&self) -> Control {
        self.0
    }

    fn activate(&self) -> Result<()> {
        if self.0 == Control::Locked {
            return Err(refusal(hresult::ELEMENT_NOT_ENABLED));
        }
        update(|form| form.activate(self.0));
        Ok(())
    }
}

impl ISimple_Impl for Part_Impl {
    unsafe fn ProviderOptions(&self, out: Out<ProviderOptions>) -> HRESULT {
        out.give(ProviderOptions_ServerSideProvider)
    }

    unsafe fn GetPatternProvider(&self, pattern: UIA_PATTERN_ID, out: Out<Option<IUnknown>>) -> HRESULT {
        const PATTERNS: [(UIA_PATTERN_ID, Role); 4] = [
            (UIA_InvokePatternId, Role::Button),
            (UIA_TogglePatternId, Role::CheckBox),
            (UIA_ValuePatternId, Role::Edit),
            (UIA_RangeValuePatternId, Role::Slider),
        ];
        out.give(PATTERNS.contains(&(pattern, self.control().role())).then(|| self.to_interface()))
    }

    unsafe fn GetPropertyValue(&self, property: UIA_PROPERTY_ID, out: Out<VARIANT>) -> HRESULT {
        out.answer(window().map(|_| value_of(self.control(), property, &view())))
    }

    unsafe fn HostRawElementProvider(&self, out: Out<Option<IRawElementProviderSimple>>) -> HRESULT {
        out.give(None)
    }
}

impl IFragment_Impl for Part_Impl {
    unsafe fn Navigate(&self, direction: NavigateDirection, out: Out<Option<IFragment>>) -> HRESULT {
        let index = self.control() as usize;
        out.give(match direction {
            NavigateDirection_Parent => Some(Root.into()),
            NavigateDirection_NextSibling => fragment(Control::ALL.get(index + 1).copied()),
            NavigateDirection_PreviousSibling => {
                fragment(index.checked_sub(1).map(|index| Control::ALL[index]))
            }
            _ => None,
        })
    }

    unsafe fn GetRuntimeId(&self, out: Out<*mut SAFEARRAY>) -> HRESULT {
        let id = [UiaAppendRuntimeId as i32, self.control() as i32 + 1];
        // SAFETY: the array has room for both integers, and the caller frees it.
        unsafe {
            let array = SafeArrayCreateVector(VT_I4, 0, id.len() as u32);
            let put = |(index, part): (i32, &i32)| {
                SafeArrayPutElement(array, &index, std::ptr::from_ref(part).cast())
            };
            out.answer((0..).zip(&id).try_for_each(put).map(|()| array))
        }
    }

    unsafe fn BoundingRectangle(&self, out: Out<UiaRect>) -> HRESULT {
        out.answer(client_area().map(|area| {
            let Rect { x, y, width, height } = self.control().place().moved_by(area.x, area.y);
            UiaRect { left: x.into(), top: y.into(), width: width.into(), height: height.into() }
        }))
    }

    unsafe fn GetEmbeddedFragmentRoots(&self, out: Out<*mut SAFEARRAY>) -> HRESULT {
        out.give(std::ptr::null_mut())
    }

    unsafe fn SetFocus(&self) -> HRESULT {
        if !self.control().takes_focus() {
            return refusal(hresult::INVALID_OPERATION).code();
        }
        update(|form| form.set_focus(self.control()));
        S_OK
    }

    unsafe fn FragmentRoot(&self, out: Out<Option<IFragmentRoot>>) -> HRESULT {
        out.give(Some(Root.into()))
    }
}

impl IInvokeProvider_Impl for Part_Impl {
    fn Invoke(&self) -> Result<()> {
        self.activate()
    }
}

impl IToggleProvider_Impl for Part_Impl {
    fn Toggle(&self) -> Result<()> {
        self.activate()
    }

    fn ToggleState(&self) -> Result<ToggleState> {
        Ok(if view().agreed { ToggleState_On } else { ToggleState_Off })
    }
}

impl IValueProvider_Impl for Part_Impl {
    fn SetValue(&self, text: &PCWSTR) -> Result<()> {
        // SAFETY: a caller passes null or a zero-ended string.
        let units = if text.is_null() { &[] } else { unsafe { text.as_wide() } };
        let text = String::from_utf16_lossy(units);
        update(|form| form.set_text(self.control(), text));
        Ok(())
    }

    fn Value(&self) -> Result<BSTR> {
        Ok(view().text(self.control()).into())
    }

    fn IsReadOnly(&self) -> Result<BOOL> {
        Ok(false.into())
    }
}

impl IRangeValueProvider_Impl for Part_Impl {
    fn SetValue(&self, volume: f64) -> Result<()> {
        if !(0.0..=100.0).contains(&volume) {
            return Err(E_INVALIDARG.into());
        }
        update(|form| form.set_volume(volume.round() as i32));
        Ok(())
    }

    fn Value(&self) -> Result<f64> {
        Ok(view().volume.into())
    }

    fn IsReadOnly(&self) -> Result<BOOL> {
        Ok(false.into())
    }

    fn Maximum(&self) -> Result<f64> {
        Ok(100.0)
    }

    fn Minimum(&self) -> Result<f64> {
        Ok(0.0)
    }

    fn LargeChange(&self) -> Result<f64> {
        Ok(10.0)
    }

    fn SmallChange(&self) -> Result<f64> {
        Ok(1.0)
    }
}
