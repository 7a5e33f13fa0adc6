//! The functions that providers call. On x86-64 a function may leave out the last arguments that it does not read.

#![allow(non_snake_case)]

use std::ffi::c_void;

use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, S_OK, WPARAM};
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::{SendMessageW, WM_GETOBJECT};
use windows::core::{BOOL, HRESULT, IUnknown, Interface, OutRef, Ref};

use super::node::RETURNED;
use super::window::Window;
use super::{events, leases, server};
use crate::com;
use crate::value::{MIXED, NOT_SUPPORTED};

type Provider<'a> = Ref<'a, IUnknown>;

#[unsafe(no_mangle)]
extern "system" fn UiaReturnRawElementProvider(
    _: HWND,
    _: WPARAM,
    object: LPARAM,
    provider: Provider,
) -> LRESULT {
    let Some(provider) = provider.as_ref().filter(|_| object.0 as i32 == UiaRootObjectId) else {
        return LRESULT(0);
    };
    server::start();
    RETURNED.set(provider.cast().ok());
    LRESULT(1)
}

#[unsafe(no_mangle)]
extern "system" fn UiaHostProviderFromHwnd(window: HWND, host: OutRef<IUnknown>) -> HRESULT {
    host.write(Window::new(window).map(com::create)).into()
}

#[unsafe(no_mangle)]
extern "system" fn UiaHasServerSideProvider(window: HWND) -> BOOL {
    (call!(SendMessageW(window, WM_GETOBJECT, None, Some(LPARAM(UiaRootObjectId as isize)))).0 != 0).into()
}

#[unsafe(no_mangle)]
extern "system" fn UiaDisconnectProvider(provider: Provider) -> HRESULT {
    if let Some(Ok(provider)) = provider.as_ref().map(Interface::cast::<IRawElementProviderSimple>) {
        leases::disconnect(&provider.into());
    }
    S_OK
}

#[unsafe(no_mangle)]
extern "system" fn UiaClientsAreListening() -> BOOL {
    events::has_listeners().into()
}

/// Callers differ on whether they release a reserved object, so it always gains a reference.
#[unsafe(no_mangle)]
extern "system" fn UiaGetReservedNotSupportedValue(answer: &mut *mut c_void) -> HRESULT {
    *answer = NOT_SUPPORTED.with(|object| IUnknown::clone(object).into_raw());
    S_OK
}

#[unsafe(no_mangle)]
extern "system" fn UiaGetReservedMixedAttributeValue(answer: &mut *mut c_void) -> HRESULT {
    *answer = MIXED.with(|object| IUnknown::clone(object).into_raw());
    S_OK
}

/// WPF asks only whether an id is known.
#[unsafe(no_mangle)]
extern "system" fn UiaLookupId() -> i32 {
    1
}

fn raise(provider: Provider, event: UIA_EVENT_ID, detail: i32) -> HRESULT {
    provider.as_ref().inspect(|provider| events::raise(provider, event, detail));
    S_OK
}

#[unsafe(no_mangle)]
extern "system" fn UiaRaiseAutomationEvent(provider: Provider, event: UIA_EVENT_ID) -> HRESULT {
    raise(provider, event, 0)
}

#[unsafe(no_mangle)]
extern "system" fn UiaRaiseAutomationPropertyChangedEvent(provider: Provider, property: i32) -> HRESULT {
    raise(provider, UIA_AutomationPropertyChangedEventId, property)
}

#[unsafe(no_mangle)]
extern "system" fn UiaRaiseStructureChangedEvent(provider: Provider, kind: i32) -> HRESULT {
    raise(provider, UIA_StructureChangedEventId, kind)
}

#[unsafe(no_mangle)]
extern "system" fn UiaRaiseAsyncContentLoadedEvent(provider: Provider) -> HRESULT {
    raise(provider, UIA_AsyncContentLoadedEventId, 0)
}

macro_rules! doing_nothing {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "system" fn $name() -> HRESULT {
            S_OK
        }
    )*};
}

// No client can subscribe to these events, and a process that disconnects all its providers is ending.
doing_nothing! {
    UiaRaiseNotificationEvent
    UiaRaiseActiveTextPositionChangedEvent
    UiaRaiseTextEditTextChangedEvent
    UiaDisconnectAllProviders
}
