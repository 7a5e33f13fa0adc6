//! A stand-in for `uiautomationcore.dll`, because Wine's has no patterns, subtree requests, hit test or events.
//!
//! The application and the client both load it. In the application it takes the providers that `WM_GETOBJECT` returns,
//! and calls them on their own thread. In the client it is the class `CUIAutomation8`, as far as deskhand uses it.
//!
//! It only carries the providers' answers. It adds the properties that Microsoft documents for a hosting window, and
//! what `app/oleacc.rs` lists. It has the raw view only, and no proxies for Win32 controls or MSAA.
//!
//! If `UIA_CALL_LOG` names a file, the client adds a line to it for each call that crosses to the application.

#![cfg(all(windows, target_arch = "x86_64"))]
#![allow(unsafe_code, non_upper_case_globals)]

/// Calls a provider, a handler or the system, with arguments that hold no raw pointer.
macro_rules! call {
    ($($call:tt)+) => {
        // SAFETY: an interface is alive while it is borrowed, and the arguments are references and numbers.
        unsafe { $($call)+ }
    };
}

mod app;
mod client;
mod com;
mod request;
mod value;
mod wire;
