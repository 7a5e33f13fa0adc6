//! A small window with a UI Automation provider of its own, for `deskhand doctor --self-test` and for tests.
//!
//! The window logs each event on a line, so that tests need not trust deskhand's own reports: `click left Press`, `key
//! ctrl+shift+0x24 extended`, `wheel vertical -120`, `pressed 1`, `Name = Grüße`.

pub mod controls;
mod dialogs;
mod form;
mod interfaces;
mod paint;
pub mod person;
mod provider;

use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use deskhand_base::{Point, Result};
use deskhand_os::lock;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, RECT, WPARAM};
use windows::Win32::System::Com::{COINIT_APARTMENTTHREADED, CoInitializeEx};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::Accessibility::UiaReturnRawElementProvider;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, w};

use self::form::Form;
use crate::win32::window::Handle;
use crate::win32::{failure, session};

pub const TITLE: &str = "deskhand self-test";
const LOG_CHECK_MS: u32 = 500;

/// A process shows one such window. UI Automation reads it from threads of its own.
static FORM: Mutex<Form> = Mutex::new(Form::new());
static WINDOW: OnceLock<Handle> = OnceLock::new();

/// Shows the window until it is closed, or its log is deleted.
pub fn run(log: &Path) -> Result<()> {
    let file = File::create(log).map_err(|cause| failure(&format!("create {}", log.display()), cause))?;
    lock(&FORM).log = Some(file);
    session::declare_dpi_awareness();
    create().map_err(|cause| failure("open the self-test window", cause))?;
    lock(&FORM).note("ready");
    let mut message = MSG::default();
    // SAFETY: `message` outlives each call.
    unsafe {
        while GetMessageW(&mut message, None, 0, 0).0 > 0 {
            if message.message == WM_TIMER && !log.exists() {
                break;
            }
            let _ = TranslateMessage(&message);
            DispatchMessageW(&message);
        }
    }
    lock(&FORM).note("closed");
    Ok(())
}

fn create() -> windows::core::Result<()> {
    let style = WS_CAPTION | WS_SYSMENU | WS_MINIMIZEBOX;
    let mut frame = RECT { left: 0, top: 0, right: form::WIDTH, bottom: form::HEIGHT };
    // SAFETY: the class name is a constant, and everything else that is pointed to outlives its call.
    unsafe {
        CoInitializeEx(None, COINIT_APARTMENTTHREADED).ok()?;
        let class = WNDCLASSW {
            style: CS_DBLCLKS,
            lpfnWndProc: Some(procedure),
            hInstance: GetModuleHandleW(None)?.into(),
            hCursor: LoadCursorW(None, IDC_ARROW)?,
            lpszClassName: w!("DeskhandSelfTest"),
            ..Default::default()
        };
        RegisterClassW(&class);
        AdjustWindowRect(&mut frame, style, false)?;
        let (width, height, title) =
            (frame.right - frame.left, frame.bottom - frame.top, HSTRING::from(TITLE));
        let (plain, instance) = (WINDOW_EX_STYLE(0), Some(class.hInstance));
        let window = CreateWindowExW(
            plain,
            class.lpszClassName,
            &title,
            style,
            160,
            120,
            width,
            height,
            None,
            None,
            instance,
            None,
        )?;
        if let Some(handle) = Handle::new(window) {
            WINDOW.get_or_init(|| handle);
        }
        SetTimer(Some(window), 1, LOG_CHECK_MS, None);
        let _ = ShowWindow(window, SW_SHOWNORMAL);
    }
    Ok(())
}

/// Changes the form, then shows and announces what changed.
fn update<T>(change: impl FnOnce(&mut Form) -> T) -> T {
    let mut form = lock(&FORM);
    let before = form.view.clone();
    let outcome = change(&mut form);
    let after = form.view.clone();
    // A listener may call back at once.
    drop(form);
    if before != after {
        paint::invalidate();
        provider::announce(&before, &after);
    }
    outcome
}

extern "system" fn procedure(window: HWND, message: u32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    let point = Point::new((lparam.0 as i16).into(), ((lparam.0 >> 16) as i16).into());
    let turned = (wparam.0 >> 16) as i16;
    match message {
        WM_PAINT => paint::paint(window),
        WM_LBUTTONDOWN => update(|form| form.click(&held_modifiers(), "left", point)),
        WM_LBUTTONDBLCLK => update(|form| form.click(&held_modifiers(), "double", point)),
        WM_RBUTTONDOWN => update(|form| form.click(&held_modifiers(), "right", point)),
        WM_MBUTTONDOWN => update(|form| form.click(&held_modifiers(), "middle", point)),
        WM_LBUTTONUP => update(|form| form.release(point)),
        WM_MOUSEWHEEL => lock(&FORM).note(&format!("wheel {}vertical {turned}", held_modifiers())),
        WM_MOUSEHWHEEL => lock(&FORM).note(&format!("wheel horizontal {turned}")),
        WM_KEYDOWN | WM_SYSKEYDOWN => {
            let (key, is_extended) = (VIRTUAL_KEY(wparam.0 as u16), lparam.0 & (1 << 24) != 0);
            // Unicode input arrives as characters, and a modifier is logged with the key that it modifies.
            if ![VK_PACKET, VK_CONTROL, VK_SHIFT, VK_MENU].contains(&key) {
                update(|form| form.key(&held_modifiers(), key, is_extended));
            }
        }
        WM_CHAR => update(|form| form.character(wparam.0 as u16)),
        // There is no menu for Alt or F10 to open.
        WM_SYSKEYUP | WM_SYSCHAR => {}
        WM_GETOBJECT if WINDOW.get().is_some() => {
            // SAFETY: passes on the message's own parameters.
            return unsafe { UiaReturnRawElementProvider(window, wparam, lparam, provider::root().as_ref()) };
        }
        // SAFETY: takes no pointer. A null provider tells UI Automation that the window is gone.
        WM_DESTROY => unsafe {
            UiaReturnRawElementProvider(window, WPARAM(0), LPARAM(0), None);
            PostQuitMessage(0);
        },
        // SAFETY: passes on the message's own parameters.
        _ => return unsafe { DefWindowProcW(window, message, wparam, lparam) },
    }
    LRESULT(0)
}

/// Such as `ctrl+shift+`.
fn held_modifiers() -> String {
    // SAFETY: takes no pointer.
    let is_held = |key: VIRTUAL_KEY| unsafe { GetKeyState(key.0.into()) } < 0;
    let names = [(VK_CONTROL, "ctrl+"), (VK_MENU, "alt+"), (VK_SHIFT, "shift+")];
    names.into_iter().filter(|&(key, _)| is_held(key)).map(|(_, name)| name).collect()
}
