//! A window of Windows' own controls, which has no provider: its tree is what the system's proxies make of it.
//!
//! F2 opens a message box, and F3 the file dialog. The log has a line for each event: `City = Köln`, `applied`,
//! `Remember = true`, `Colour = Green`, `Fruit = Pear`, `answer = OK`, `file = a.txt`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use deskhand_base::Result;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::Graphics::Gdi::{COLOR_BTNFACE, GetSysColorBrush};
use windows::Win32::System::Com::{COINIT_APARTMENTTHREADED, CoInitializeEx};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::Input::KeyboardAndMouse::{SetFocus, VK_F2, VK_F3};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, w};

pub use super::dialogs::{FILE_DIALOG_TITLE, MESSAGE_BOX_TITLE};
use super::{LOG_CHECK_MS, dialogs};
use crate::win32::{failure, from_wide, session};

pub const TITLE: &str = "deskhand Win32 controls";

// A control's number is its automation id.
pub const CITY: i32 = 101;
pub const COLOUR: i32 = 102;
pub const FRUIT: i32 = 103;
pub const REMEMBER: i32 = 104;
pub const APPLY: i32 = 105;
const LABEL: i32 = -1;

const COLOURS: [&str; 3] = ["Red", "Green", "Blue"];
const FRUITS: [&str; 3] = ["Apple", "Pear", "Plum"];
const TAB_STOP: i32 = WS_TABSTOP.0 as i32;
const FIELD: i32 = TAB_STOP | WS_BORDER.0 as i32;

/// The number, class, text, style and bounds of each. A label names the control after it.
const CONTROLS: [(i32, &str, &str, i32, [i32; 4]); 8] = [
    (LABEL, "STATIC", "City:", 0, [20, 20, 90, 24]),
    (CITY, "EDIT", "", FIELD | ES_AUTOHSCROLL, [120, 20, 260, 24]),
    (LABEL, "STATIC", "Colour:", 0, [20, 56, 90, 24]),
    // A combo box's height includes its list.
    (COLOUR, "COMBOBOX", "", TAB_STOP | CBS_DROPDOWNLIST, [120, 56, 260, 140]),
    (LABEL, "STATIC", "Fruit:", 0, [20, 96, 90, 24]),
    (FRUIT, "LISTBOX", "", FIELD | LBS_NOTIFY, [120, 96, 260, 100]),
    (REMEMBER, "BUTTON", "Remember", TAB_STOP | BS_AUTOCHECKBOX, [20, 210, 160, 28]),
    (APPLY, "BUTTON", "Apply", TAB_STOP | BS_PUSHBUTTON, [260, 210, 120, 28]),
];

static LOG: OnceLock<(PathBuf, File)> = OnceLock::new();

/// Shows the window until it is closed, or its log is deleted.
pub fn run(log: &Path) -> Result<()> {
    let opened = std::path::absolute(log).and_then(|path| Ok((path, File::create(log)?)));
    let opened = opened.map_err(|cause| failure(&format!("create {}", log.display()), cause))?;
    let (log, _) = LOG.get_or_init(|| opened);
    session::declare_dpi_awareness();
    let window = create().map_err(|cause| failure("open the window of controls", cause))?;
    note("ready");
    let mut message = MSG::default();
    // SAFETY: `message` outlives each call.
    unsafe {
        while GetMessageW(&mut message, None, 0, 0).0 > 0 {
            let key = (message.message == WM_KEYDOWN).then_some(message.wParam.0 as u16);
            if key == Some(VK_F2.0) {
                note(&dialogs::ask(window));
            } else if key == Some(VK_F3.0) {
                note(&dialogs::choose_file(window, log.parent().unwrap_or(log)));
            } else if !IsDialogMessageW(window, &message).as_bool() {
                let _ = TranslateMessage(&message);
                DispatchMessageW(&message);
            }
        }
    }
    note("closed");
    Ok(())
}

fn create() -> windows::core::Result<HWND> {
    // SAFETY: the class name is a constant, and everything else that is pointed to outlives its call. A child's menu
    // is its number.
    unsafe {
        // The file dialog needs a single-threaded apartment.
        CoInitializeEx(None, COINIT_APARTMENTTHREADED).ok()?;
        let class = WNDCLASSW {
            lpfnWndProc: Some(procedure),
            hInstance: GetModuleHandleW(None)?.into(),
            hCursor: LoadCursorW(None, IDC_ARROW)?,
            hbrBackground: GetSysColorBrush(COLOR_BTNFACE),
            lpszClassName: w!("DeskhandSelfTestControls"),
            ..Default::default()
        };
        RegisterClassW(&class);
        let open = |kind: &HSTRING, text: &str, style, [x, y, width, height]: [i32; 4], parent, id| {
            let (text, plain, instance) = (HSTRING::from(text), WINDOW_EX_STYLE(0), Some(class.hInstance));
            CreateWindowExW(plain, kind, &text, style, x, y, width, height, parent, id, instance, None)
        };
        let frame = WS_CAPTION | WS_SYSMENU;
        let window = open(&class.lpszClassName.to_hstring(), TITLE, frame, [160, 120, 430, 340], None, None)?;
        for (id, kind, text, style, bounds) in CONTROLS {
            let style = WS_CHILD | WS_VISIBLE | WINDOW_STYLE(style as u32);
            open(&kind.into(), text, style, bounds, Some(window), Some(HMENU(id as isize as _)))?;
        }
        for (id, add, items) in [(COLOUR, CB_ADDSTRING, COLOURS), (FRUIT, LB_ADDSTRING, FRUITS)] {
            for item in items.map(HSTRING::from) {
                SendDlgItemMessageW(window, id, add, WPARAM(0), LPARAM(item.as_ptr() as isize));
            }
        }
        SetTimer(Some(window), 1, LOG_CHECK_MS, None);
        let _ = ShowWindow(window, SW_SHOWNORMAL);
        Ok(window)
    }
}

extern "system" fn procedure(window: HWND, message: u32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    match message {
        WM_COMMAND => describe(window, i32::from(wparam.0 as u16), (wparam.0 >> 16) as u32)
            .iter()
            .for_each(|line| note(line)),
        // The timer fires inside a dialog's loop too, and a dialog must not keep the process alive.
        WM_TIMER if LOG.get().is_some_and(|(path, _)| !path.exists()) => std::process::exit(0),
        // SAFETY: takes no pointer. Each activation gives the focus to the frame, which takes no text.
        WM_SETFOCUS => drop(unsafe { SetFocus(GetDlgItem(Some(window), CITY).ok()) }),
        // SAFETY: takes no pointer.
        WM_DESTROY => unsafe { PostQuitMessage(0) },
        // SAFETY: passes on the message's own parameters.
        _ => return unsafe { DefWindowProcW(window, message, wparam, lparam) },
    }
    LRESULT(0)
}

/// The log's line for a control's notification.
fn describe(window: HWND, id: i32, notification: u32) -> Option<String> {
    // SAFETY: these messages take no pointer.
    let ask = |message| unsafe { SendDlgItemMessageW(window, id, message, WPARAM(0), LPARAM(0)) }.0 as usize;
    Some(match (id, notification) {
        (CITY, EN_CHANGE) => {
            let mut text = [0; 256];
            // SAFETY: the binding passes the buffer's length.
            unsafe { GetDlgItemTextW(window, id, &mut text) };
            format!("City = {}", from_wide(&text))
        }
        (COLOUR, CBN_SELCHANGE) => format!("Colour = {}", COLOURS.get(ask(CB_GETCURSEL))?),
        (FRUIT, LBN_SELCHANGE) => format!("Fruit = {}", FRUITS.get(ask(LB_GETCURSEL))?),
        (REMEMBER, BN_CLICKED) => format!("Remember = {}", ask(BM_GETCHECK) == 1),
        (APPLY, BN_CLICKED) => "applied".to_owned(),
        _ => return None,
    })
}

fn note(line: &str) {
    if let Some(mut file) = LOG.get().map(|(_, file)| file) {
        // A failed write shows as a missing line to the log's reader.
        let _ = file.write_all(format!("{line}\n").as_bytes());
    }
}
