//! Requests that do not return until a dialog closes. Windows Forms runs a click's handler inside `Invoke`, and while
//! that call lasts the application may answer no other request.

use deskhand_backend::{Progress, Window, WindowKind};
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Result, Role};
use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::{BM_CLICK, PostMessageW};

use super::element::UiElement;
use crate::logic::properties;
use crate::win32::session::PhysicalPixels;
use crate::win32::window::Handle;
use crate::win32::{failure, window_list};

const BUTTON_CLASS_START: &str = "windowsforms10.button.";

/// A push button of Windows Forms that has a window of its own.
pub struct FormsButton(Handle);

impl FormsButton {
    pub fn of(element: &UiElement) -> Option<Self> {
        // Check boxes and radio buttons have that class too.
        let is_button = properties::role(element.cached(properties::CONTROL_TYPE)) == Role::Button;
        element
            .window()
            .filter(|window| is_button && window.class().to_lowercase().starts_with(BUTTON_CLASS_START))
            .map(Self)
    }

    /// `ButtonBase` answers `BM_CLICK` with `PerformClick`, as it does `Invoke`. Posted mouse messages would click only
    /// while no other window covers the button.
    pub fn post_click(&self) -> Result<()> {
        // A posted message reaches even a window that a modal dialog has disabled.
        if !self.0.is_enabled() || !self.0.top().is_enabled() {
            return Err(ErrorType::ElementDisabled
                .because("The button or its window is disabled.")
                .with_hint("Answer or close the application's dialog first."));
        }
        // SAFETY: the parameters are plain numbers.
        unsafe { PostMessageW(Some(self.0.raw()), BM_CLICK, WPARAM(0), LPARAM(0)) }
            .map_err(|cause| failure("send the button its click", cause))
    }
}

/// The process's dialogs, topmost first.
pub fn dialogs(pid: u32) -> Vec<Window> {
    let pixels = PhysicalPixels::enter();
    let windows = window_list::windows_of(pid).into_iter().filter_map(|window| window.describe(&pixels));
    windows.filter(|window| window.kind == WindowKind::Dialog).collect()
}

/// Says that a request has not returned, and names the dialog that has opened since `before`.
pub fn report(pid: u32, before: &[Window], progress: &Progress) {
    match dialogs(pid).iter().find(|dialog| before.iter().all(|old| old.id != dialog.id)) {
        Some(dialog) => progress.warn(format!(
            "The request opened the dialog {} (window {}), and the application may answer no other until that \
             closes. To avoid this, leave out `--background`.",
            excerpt(&dialog.title, 80),
            dialog.id
        )),
        None => progress.log("the application is still handling the request"),
    }
}
