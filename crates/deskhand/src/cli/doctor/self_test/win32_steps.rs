//! The steps in Windows' own controls, message box and file dialog. Selectors use control numbers, which are the same
//! in every language.

use deskhand_base::{ErrorType, Result};
use deskhand_protocol::{Command, Condition, results, verbs};
use deskhand_windows::test_window::controls::*;

use super::trial::Importance::{Required, RequiredOnWindows};
use super::trial::{Step, TEXT, TestWindow, Trial, click, fill, press};

pub const WINDOW: TestWindow =
    TestWindow { name: "Win32 window", title: TITLE, options: &["--controls"], steps: STEPS };

/// The key that opens each dialog, and its title.
const MESSAGE_BOX: (&str, &str) = ("F2", MESSAGE_BOX_TITLE);
const FILE_DIALOG: (&str, &str) = ("F3", FILE_DIALOG_TITLE);
// Windows' own numbers: IDOK, IDCANCEL and cmb13.
const OK_BUTTON: &str = "Button#1";
const CANCEL_BUTTON: &str = "Button#2";
const FILE_NAME: &str = "Edit#1148";

const STEPS: &[Step] = &[
    ("Win32 keys", Required, |trial| trial.causes(type_text(TEXT), &format!("City = {TEXT}"))),
    ("Win32 edit", RequiredOnWindows, |trial| {
        let field = format!("Edit#{CITY}");
        trial.shows(&field, TEXT)?;
        trial.causes(fill(&field, "Köln"), "City = Köln")
    }),
    ("Win32 button", RequiredOnWindows, |trial| trial.causes(click(&format!("Button#{APPLY}")), "applied")),
    ("Win32 check box", RequiredOnWindows, |trial| {
        trial.causes(verbs::Check { selector: format!("CheckBox#{REMEMBER}") }.into(), "Remember = true")
    }),
    ("Win32 combo box", RequiredOnWindows, |trial| {
        trial.causes(select(format!("ComboBox#{COLOUR}"), "Green"), "Colour = Green")
    }),
    ("Win32 list box", RequiredOnWindows, |trial| {
        trial.causes(select(format!("List#{FRUIT}"), "Pear"), "Fruit = Pear")
    }),
    ("message box keys", Required, |trial| answer(trial, MESSAGE_BOX, vec![press("Enter")], "answer = OK")),
    ("message box", RequiredOnWindows, |trial| {
        answer(trial, MESSAGE_BOX, vec![click(CANCEL_BUTTON)], "answer = Cancel")
    }),
    ("file dialog keys", Required, |trial| {
        // On Windows the dialog may show before it has built its fields.
        let has_field = Condition::Exists { selector: FILE_NAME.to_owned() };
        let wait = (!deskhand_windows::is_wine()).then(|| Command::Wait(has_field.into()));
        let commands = wait.into_iter().chain([type_text("grüße.txt"), press("Enter")]).collect();
        answer(trial, FILE_DIALOG, commands, "file = grüße.txt")
    }),
    ("file dialog", RequiredOnWindows, |trial| {
        answer(trial, FILE_DIALOG, vec![fill(FILE_NAME, "世界.txt"), click(OK_BUTTON)], "file = 世界.txt")
    }),
    ("Win32 close", Required, |trial| trial.causes(verbs::Close {}.into(), "closed")),
];

/// Opens the dialog, sends it the commands, and waits for the log's line.
fn answer(trial: &Trial, (key, title): (&str, &str), commands: Vec<Command>, line: &str) -> Result<String> {
    trial.send(press(key))?;
    trial.await_window(title)?;
    let answered = check_modal(trial, title)
        .and_then(|()| commands.into_iter().try_for_each(|command| trial.send_to(title, command).map(drop)))
        .and_then(|()| trial.await_line(line));
    if answered.as_ref().is_err_and(|error| !error.kind.is_guard()) {
        // It would block the later steps. Should it stay open, their errors name it.
        let _ = trial.send_to(title, verbs::Close {}.into());
    }
    answered.map(|logged| format!("listed as modal, and {logged}"))
}

fn check_modal(trial: &Trial, title: &str) -> Result<()> {
    let listed = trial.send(verbs::Windows {}.into())?.take_result::<results::Windows>()?.windows;
    match listed.iter().any(|listed| listed.window.title == title && listed.window.modal) {
        true => Ok(()),
        false => Err(ErrorType::NotApplied
            .because(format!("\"{title}\" is open, but is not listed as a modal dialog."))),
    }
}

fn type_text(text: &str) -> Command {
    verbs::Type { selector: None, text: text.to_owned() }.into()
}

fn select(selector: String, option: &str) -> Command {
    verbs::Select { selector, options: vec![option.to_owned()] }.into()
}
