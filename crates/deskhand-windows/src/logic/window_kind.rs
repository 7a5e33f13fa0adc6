//! Classifies a top-level window by its class and styles.

use deskhand_backend::WindowKind;

const WS_POPUP: u32 = 0x8000_0000;
const WS_CAPTION: u32 = 0x00C0_0000;
const WS_SYSMENU: u32 = 0x0008_0000;
const WS_THICKFRAME: u32 = 0x0004_0000;
const WS_EX_DLGMODALFRAME: u32 = 0x1;
const WS_EX_TOPMOST: u32 = 0x8;
const WS_EX_TRANSPARENT: u32 = 0x20;
const WS_EX_TOOLWINDOW: u32 = 0x80;
const WS_EX_NOACTIVATE: u32 = 0x0800_0000;

/// The snap frame's window class.
pub const FRAME_CLASS: &str = "DeskhandFrame";

/// The windows of menus and flyouts in UWP and in WinUI 3.
pub const XAML_POPUPS: [&str; 2] = ["Xaml_WindowedPopupClass", "Microsoft.UI.Content.PopupWindowSiteBridge"];

const CLASSES: &[(&str, WindowKind)] = &[
    ("#32768", WindowKind::Popup), // a menu
    ("ComboLBox", WindowKind::Popup),
    (XAML_POPUPS[0], WindowKind::Popup),
    (XAML_POPUPS[1], WindowKind::Popup),
    ("#32770", WindowKind::Dialog),
    ("tooltips_class32", WindowKind::ToolTip),
    ("Progman", WindowKind::Shell),
    ("WorkerW", WindowKind::Shell),
    ("Shell_TrayWnd", WindowKind::Shell),
    ("Shell_SecondaryTrayWnd", WindowKind::Shell),
];

pub struct WindowStyles<'a> {
    pub class: &'a str,
    pub style: u32,
    pub extended_style: u32,
    pub is_owned: bool,
    /// The window's owner is disabled, which is how Windows makes a window modal.
    pub is_modal: bool,
}

/// `None` for a menu's shadow and for the snap frame, which are not windows to the user.
pub fn classify(window: &WindowStyles<'_>) -> Option<WindowKind> {
    if window.class == "SysShadow" || window.class == FRAME_CLASS {
        return None;
    }
    if let Some(&(_, kind)) = CLASSES.iter().find(|(class, _)| *class == window.class) {
        return Some(kind);
    }
    let has = |flags: u32| window.extended_style & flags != 0;
    let is_framed =
        window.style & WS_CAPTION == WS_CAPTION || window.style & (WS_SYSMENU | WS_THICKFRAME) != 0;
    let floats = !is_framed && window.style & WS_POPUP != 0;
    Some(if floats && (window.class.contains("ToolTip") || has(WS_EX_TRANSPARENT)) {
        WindowKind::ToolTip
    } else if floats && (has(WS_EX_TOOLWINDOW | WS_EX_NOACTIVATE) || window.is_owned && has(WS_EX_TOPMOST)) {
        WindowKind::Popup
    } else if window.is_modal || window.is_owned && (is_framed || has(WS_EX_DLGMODALFRAME)) {
        WindowKind::Dialog
    } else if floats && window.is_owned {
        WindowKind::Popup
    } else {
        WindowKind::Normal
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_of_common_toolkits() {
        use WindowKind::*;
        for (class, style, extended_style, is_owned, is_modal, expected) in [
            ("Notepad", 0x14CF_0000, 0x110, false, false, Some(Normal)),
            ("FullScreenGame", 0x9400_0000, 0x8, false, false, Some(Normal)),
            ("#32770", 0x96CC_02C4, 0x1_0101, true, true, Some(Dialog)),
            ("Qt673QWindowIcon", 0x96CC_0000, 0x100, true, false, Some(Dialog)),
            ("FramelessPrompt", 0x9600_0000, 0, true, true, Some(Dialog)),
            ("#32768", 0x9480_0000, 0x189, false, false, Some(Popup)),
            ("Qt673QWindowPopupDropShadowSaveBits", 0x9600_0000, 0x88, true, false, Some(Popup)),
            ("Chrome_WidgetWin_1", 0x9600_0000, 0x0820_0088, true, true, Some(Popup)),
            ("Qt673QWindowToolTipDropShadowSaveBits", 0x9600_0000, 0x88, true, false, Some(ToolTip)),
            ("Shell_TrayWnd", 0x9600_0000, 0x88, false, false, Some(Shell)),
            ("SysShadow", 0x9400_0000, 0x8_00A8, false, false, None),
        ] {
            assert_eq!(
                classify(&WindowStyles { class, style, extended_style, is_owned, is_modal }),
                expected,
                "{class}"
            );
        }
    }
}
