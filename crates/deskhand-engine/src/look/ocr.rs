//! `ocr`, and `ocr:` selectors.

use std::time::Instant;

use deskhand_model::backend::{Image, Recognized, TextRecognizer, Window, WindowKind};
use deskhand_model::selector::Locator;
use deskhand_model::text::{counted, excerpt, quote};
use deskhand_model::{Candidate, ErrorType, Rect, Result, Role, millis};
use deskhand_sight::{Tesseract, find_text};

use super::blanking::Viewer;
use super::picture::{GREY, keep_only};
use super::wait::WAIT_HINT;
use crate::pipeline::{Aim, Attempt, Driver, Halt, Hands, Job};
use crate::{ElementInfo, OcrArea, OcrDetails};

const WARNING_CODE: &str = "OcrFallbackUsed";

pub(crate) enum Recognizer<'a> {
    System(&'a dyn TextRecognizer),
    Tesseract(Tesseract),
}

impl Recognizer<'_> {
    pub fn engine(&self) -> &dyn TextRecognizer {
        match self {
            Self::System(engine) => *engine,
            Self::Tesseract(engine) => engine,
        }
    }
}

impl Job<'_> {
    /// The best engine that works here.
    pub fn recognizer(&self) -> Recognizer<'_> {
        match self
            .backend
            .text_recognizer()
            .filter(|engine| engine.languages().is_ok_and(|all| !all.is_empty()))
        {
            Some(engine) => Recognizer::System(engine),
            None => Recognizer::Tesseract(Tesseract::detect(&self.session.borrow().caller)),
        }
    }

    pub fn ocr_status(&self) -> Attempt<()> {
        let recognizer = self.recognizer();
        let engine = recognizer.engine();
        let text = format!("engine: {}\nlanguages: {}", engine.name(), engine.languages()?.join(", "));
        self.report(|outcome| outcome.text = Some(text));
        Ok(())
    }

    pub fn ocr(&self, area: &OcrArea, language: Option<&str>) -> Attempt<()> {
        let image = match area {
            OcrArea::Window => {
                let driver = self.aim(&[])?;
                driver.own_pixels(driver.content_area(&driver.windows()?)?)?
            }
            OcrArea::Element(selector) => {
                let locator = Locator::parse(selector)?;
                let driver = self.aim(&[&locator])?;
                driver.own_pixels(driver.area_of(Some(&locator))?)?
            }
            OcrArea::Region(region) => {
                self.capture(region.intersection(self.desktop_area()?).ok_or_else(|| {
                    ErrorType::InvalidParameter
                        .because(format!("The region {region} lies on no monitor."))
                        .with_hint("Give it in desktop pixels.")
                })?)?
            }
            OcrArea::Monitor(index) => {
                let monitors = self.backend.windows().monitors()?;
                let missing = || {
                    ErrorType::InvalidParameter.because(format!("There is no monitor {index}.")).with_hint(
                        format!("Count from 0. This desktop has {}.", counted(monitors.len(), "monitor")),
                    )
                };
                self.capture(monitors.get(*index).ok_or_else(missing)?.bounds)?
            }
        };
        let (recognizer, started) = (self.recognizer(), Instant::now());
        let mut read = recognizer.engine().recognize(&image, language, &self.progress)?;
        self.mask_recognized(&mut read);
        let Recognized { lines, language } = read;
        if lines.is_empty() {
            return Err(ErrorType::NoTextFound
                .because("No text was recognised there.")
                .with_hint("Take a screenshot to see what it shows.")
                .into());
        }
        let text = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
        let duration_ms = millis(started.elapsed());
        let details =
            OcrDetails { lines, engine: recognizer.engine().name().to_owned(), language, duration_ms };
        self.report(|outcome| (outcome.text, outcome.ocr) = (Some(text), Some(details)));
        Ok(())
    }
}

impl Driver<'_> {
    /// One attempt. There is at least one.
    pub fn find_text(&self, text: &str) -> Attempt<Vec<ElementInfo>> {
        self.find_text_in(text, &self.windows()?)
    }

    pub(super) fn line_with(&self, text: &str) -> Attempt<String> {
        let read = self.read_windows(&self.windows()?)?;
        let places = find_text(&read, text);
        let line = read
            .lines
            .iter()
            .find(|line| places.iter().any(|place| line.bounding_rect.contains(place.center())));
        line.map(|line| line.text.clone()).ok_or_else(|| no_text(text, &read))
    }

    pub(super) fn text_is_absent(&self, text: &str) -> Attempt<()> {
        let (state, found, hint) = match self.find_text(text) {
            Err(halt) if halt.is(ErrorType::NoTextFound) && self.warn_if_covered(self.area_of(None)?)? => (
                "may be behind another window",
                "a covered window",
                "Bring its window to the front with `activate`.",
            ),
            Err(halt) if halt.is(ErrorType::NoTextFound) => return Ok(()),
            other => other.map(|_| ("is still there", "the text", WAIT_HINT))?,
        };
        let error = ErrorType::NotApplied.because(format!("The text {} {state}.", quote(text)));
        Err(Halt::NotYet(error.with_mismatch("no such text", found).with_hint(hint)))
    }

    pub fn reach_text(&self, text: &str) -> Attempt<(Hands<'_>, Aim)> {
        self.uncover()?;
        self.reach_text_in(text, &|| self.windows())
    }

    /// What is covered cannot be read.
    pub(super) fn uncover(&self) -> Attempt<()> {
        if !self.request.dry_run {
            let hands = self.hands()?;
            let focused = hands.take_focus(None)?;
            if !self.has_open_popup()? {
                self.bring_forward(focused.id)?;
            }
        }
        Ok(())
    }

    pub fn reach_text_in(
        &self,
        text: &str,
        windows: &dyn Fn() -> Result<Vec<Window>>,
    ) -> Attempt<(Hands<'_>, Aim)> {
        self.until(|_| {
            // Nobody else may act between the reading and the click.
            let hands = self.hands()?;
            let mut found = self.find_text_in(text, &windows()?)?;
            // As in a tree, what an open menu shows comes first.
            let popups: Vec<_> =
                windows()?.into_iter().filter(|window| window.kind == WindowKind::Popup).collect();
            let in_popup = |info: &ElementInfo| {
                info.bounding_rect
                    .is_some_and(|place| popups.iter().any(|popup| popup.bounds.contains(place.center())))
            };
            if found.iter().any(in_popup) {
                found.retain(in_popup);
            }
            if found.len() > 1 {
                let candidate = |info: &ElementInfo| Candidate {
                    name: info.name.clone(),
                    bounding_rect: info.bounding_rect,
                    control_type: Role::Text,
                    ..Candidate::default()
                };
                let error = ErrorType::MultipleMatches.because(format!(
                    "The text {} stands in {} places.",
                    quote(text),
                    found.len()
                ));
                return Err(error
                    .with_candidates(found.iter().map(candidate).collect())
                    .with_hint("Add the words beside it.")
                    .into());
            }
            let info = found.swap_remove(0);
            let point = info.bounding_rect.unwrap_or_default().center();
            self.check_no_popup_takes(point, &popups)?;
            self.report(|outcome| outcome.element = Some(info));
            Ok((hands, self.aim_in_window(point)?))
        })
    }

    fn find_text_in(&self, text: &str, windows: &[Window]) -> Attempt<Vec<ElementInfo>> {
        let read = self.read_windows(windows)?;
        let monitors = self.backend.windows().monitors()?;
        let info = |place: Rect| ElementInfo {
            selector: format!("ocr:{text}"),
            control_type: Role::Text,
            name: text.to_owned(),
            ..ElementInfo::placed(Some(place), &monitors)
        };
        let found: Vec<_> = find_text(&read, text).into_iter().map(info).collect();
        if found.is_empty() { Err(no_text(text, &read)) } else { Ok(found) }
    }

    pub fn read_windows(&self, windows: &[Window]) -> Attempt<Recognized> {
        let image = self.own_pixels(self.content_area(windows)?)?;
        let mut read = self.recognizer().engine().recognize(&image, None, &self.progress)?;
        self.mask_recognized(&mut read);
        self.progress.warn("The text was looked for by OCR, which can misread.");
        self.report(|outcome| outcome.warning_code = Some(WARNING_CODE.to_owned()));
        Ok(read)
    }

    /// Without title bars, whose words are not the application's.
    pub(super) fn content_area(&self, windows: &[Window]) -> Attempt<Rect> {
        let shown =
            windows.iter().filter(|window| !window.minimized).map(|window| window.client).reduce(Rect::union);
        shown.map_or_else(|| self.area_of(None), Ok)
    }

    /// Another application's text must not pass for the target's.
    pub(super) fn own_pixels(&self, area: Rect) -> Result<Image> {
        let mut image = self.backend.capture()?.screen(area)?;
        self.warn_if_covered(area)?;
        keep_only(&mut image, &self.backend.windows().list()?, |window| self.owns(window), GREY);
        self.blank_secrets(&mut image, Viewer::Command)?;
        Ok(image)
    }
}

fn no_text(text: &str, read: &Recognized) -> Halt {
    let all = read.lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let error = ErrorType::NoTextFound.because(format!("OCR does not find {}.", quote(text)));
    Halt::NotYet(error.with_mismatch(text, excerpt(&all, 500)).with_hint("Use `ocr` to see what it reads."))
}
