//! The steps in the window that has a UI Automation provider of its own.

use std::fs;

use deskhand_backend::Direction;
use deskhand_base::ErrorType;
use deskhand_protocol::{RouteChoice, results, verbs};
use deskhand_tree::Element;
use deskhand_windows::test_window::TITLE;

use super::trial::Importance::{Optional, Required};
use super::trial::{Step, TEXT, TestWindow, click, fill, io_failure, press};

pub const WINDOW: TestWindow = TestWindow { name: "window", title: TITLE, options: &[], steps: STEPS };

const STEPS: &[Step] = &[
    ("tree", Required, |trial| trial.shows("Text#Status", "Presses: 0")),
    ("click", Required, |trial| {
        trial.causes(click("Button#Press"), "pressed 1")?;
        trial.shows("Text#Status", "Presses: 1")
    }),
    ("typing", Required, |trial| {
        trial.causes(fill("Edit#Name:", TEXT), &format!("Name = {TEXT}"))?;
        trial.shows("Edit#Name:", TEXT)
    }),
    ("keys", Required, |trial| trial.causes(press("Ctrl+Shift+Home"), "key ctrl+shift+0x24 extended")),
    ("password", Required, |trial| {
        trial.causes(fill("Edit#Password:", "xq7"), "Password = xq7")?;
        trial.shows("Edit#Password:", Element::MASK)
    }),
    ("check box", Required, |trial| {
        trial.causes(verbs::Check { selector: "CheckBox#Agree".to_owned() }.into(), "Agree = true")
    }),
    ("wheel", Required, |trial| {
        let selector = Some("Text#Status".to_owned());
        trial.causes(
            verbs::Scroll { selector, direction: Direction::Down, amount: 1, ..Default::default() }.into(),
            "wheel vertical -120",
        )
    }),
    ("patterns", Optional, |trial| {
        for (command, line) in [
            (click("Button#Press"), "pressed 2"),
            (verbs::Uncheck { selector: "CheckBox#Agree".to_owned() }.into(), "Agree = false"),
            (fill("Edit#Name:", "set"), "Name = set"),
            (fill("Slider#Volume", "80"), "Volume = 80"),
        ] {
            trial
                .send_by(RouteChoice::Background, command)
                .map_err(|error| error.with_hint("--background will not work here."))?;
            trial.await_line(line)?;
        }
        Ok("Invoke, Toggle, Value and RangeValue work with --background".to_owned())
    }),
    ("screenshot", Required, |trial| {
        let path = trial.log.with_extension("png");
        trial.send(verbs::Screenshot { output: path.clone(), ..Default::default() }.into())?;
        Ok(format!("{} bytes of PNG", fs::metadata(path).map_err(io_failure)?.len()))
    }),
    ("OCR", Optional, |trial| {
        let text = trial.send(verbs::Ocr::default().into())?.take_result::<results::Recognized>()?.text;
        match text.contains("Agree") {
            true => Ok("read \"Agree\" from the pixels".to_owned()),
            false => Err(ErrorType::NoTextFound.because(format!("\"Agree\" is not in {text:?}."))),
        }
    }),
    ("close", Required, |trial| trial.causes(verbs::Close {}.into(), "closed")),
];
