use deskhand_backend::{LogLevel, Operation};
use deskhand_base::{ErrorType, Result, Role};
use deskhand_tree::Patterns;
use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Accessibility::UIA_NativeWindowHandlePropertyId;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{PCWSTR, w};

use super::{Bench, Node, call};
use crate::logic::properties::Value;
use crate::uia::{blocking, patterns};

fn window(class: PCWSTR, title: PCWSTR, style: WINDOW_STYLE) -> HWND {
    // SAFETY: the strings are static, and the window ends with the test's thread.
    unsafe { CreateWindowExW(Default::default(), class, title, style, 0, 0, 99, 99, None, None, None, None) }
        .unwrap()
}

/// The calls on its patterns, and whether its window was posted a click.
fn invoke(role: Role, window: HWND) -> Result<(Vec<String>, bool)> {
    let node = Node::new(role, "it").offering(Patterns::Invoke);
    node.with(UIA_NativeWindowHandlePropertyId, Value::Integer(window.0 as i32));
    let bench = Bench::new(&node);
    patterns::perform(&bench.reader.registry.element(bench.root)?, &Operation::Invoke, &call())?;
    // SAFETY: the message outlives the call.
    let posted = unsafe { PeekMessageW(&mut MSG::default(), Some(window), BM_CLICK, BM_CLICK, PM_REMOVE) };
    Ok((node.take_calls(), posted.as_bool()))
}

#[test]
fn only_a_push_button_of_windows_forms_is_posted_its_click() {
    let (mut class, forms) = (WNDCLASSW::default(), w!("WindowsForms10.BUTTON.app.0.1"));
    // SAFETY: `class` outlives both calls, and its name is static.
    unsafe {
        GetClassInfoW(None, w!("BUTTON"), &mut class).unwrap();
        assert_ne!(RegisterClassW(&WNDCLASSW { lpszClassName: forms, ..class }), 0);
    }
    let button = |class, style| window(class, w!(""), style);
    let invoked = Ok((vec!["Invoke".to_owned()], false));
    assert_eq!(invoke(Role::Button, button(forms, WS_POPUP)), Ok((Vec::new(), true)));
    assert_eq!(invoke(Role::CheckBox, button(forms, WS_POPUP)), invoked);
    assert_eq!(invoke(Role::Button, button(w!("BUTTON"), WS_POPUP)), invoked);
    assert_eq!(
        invoke(Role::Button, button(forms, WS_DISABLED)).unwrap_err().kind,
        ErrorType::ElementDisabled
    );
}

#[test]
fn a_blocked_request_names_the_dialog_that_it_opened() {
    let (pid, progress) = (std::process::id(), call().progress);
    let warnings = || progress.call_log().into_iter().filter(|entry| entry.level == LogLevel::Warning);
    window(w!("#32770"), w!("Earlier"), WS_CAPTION | WS_VISIBLE);
    let before = blocking::dialogs(pid);
    blocking::report(pid, &before, &progress);
    assert_eq!(warnings().count(), 0);
    window(w!("#32770"), w!("Save changes?"), WS_CAPTION | WS_VISIBLE);
    blocking::report(pid, &before, &progress);
    assert!(warnings().next().unwrap().message.contains("the dialog \"Save changes?\""));
}
