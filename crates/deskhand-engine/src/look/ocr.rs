//! `ocr`, and `ocr:` selectors.

use std::time::Instant;

use deskhand_backend::{Image, Recognized, TextRecognizer, Window, WindowKind, millis};
use deskhand_base::text::{counted, excerpt, quote};
use deskhand_base::{Candidate, ErrorType, Rect, Result, Role};
use deskhand_protocol::results::{self, OcrDetails};
use deskhand_protocol::{ElementInfo, parse, verbs};
use deskhand_sight::Tesseract;

use super::picture::warn_if_covered;
use super::wait::WAIT_HINT;
use crate::pipeline::blanking::{Viewer, blank_secrets};
use crate::pipeline::capture::{GREY, area_of, capture_screen, desktop_area, keep_only};
use crate::pipeline::describe::info_at;
use crate::pipeline::hit_test::aim_in_window;
use crate::pipeline::input::{acquire_input, bring_forward, has_open_popup};
use crate::pipeline::popups::check_no_popup_takes;
use crate::pipeline::{Abort, Attempt, Driver, HitTarget, InputGuard, Job, Run};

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

/// The best engine that works here.
pub fn best_recognizer<'a>(job: &'a Job<'_>) -> Recognizer<'a> {
    match job.backend.text_recognizer().filter(|engine| engine.languages().is_ok_and(|all| !all.is_empty())) {
        Some(engine) => Recognizer::System(engine),
        None => Recognizer::Tesseract(Tesseract::detect(&job.session.borrow().caller)),
    }
}

impl Run for verbs::Ocr {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Recognized> {
        if !self.status {
            return ocr(job, &pixels_to_read(job, self)?, self.language.as_deref());
        }
        let recognizer = best_recognizer(job);
        let engine = recognizer.engine();
        let text = format!("engine: {}\nlanguages: {}", engine.name(), engine.languages()?.join(", "));
        Ok(results::Recognized { text, details: None })
    }
}

fn pixels_to_read(job: &Job<'_>, verb: &verbs::Ocr) -> Attempt<Image> {
    if let Some(region) = verb.region.as_deref().map(parse::region).transpose()? {
        let area = region.intersection(desktop_area(job)?).ok_or_else(|| {
            ErrorType::InvalidParameter
                .because(format!("The region {region} lies on no monitor."))
                .with_hint("Give it in desktop pixels.")
        })?;
        return Ok(capture_screen(job, area)?);
    }
    if let Some(index) = verb.monitor {
        let monitors = job.backend.windows().monitors()?;
        let monitor = monitors.get(index as usize).ok_or_else(|| {
            ErrorType::InvalidParameter
                .because(format!("There is no monitor {index}."))
                .with_hint(format!("Count from 0. This desktop has {}.", counted(monitors.len(), "monitor")))
        })?;
        return Ok(capture_screen(job, monitor.bounds)?);
    }
    job.on_optional_element(verb.selector.as_deref(), |driver, locator| {
        let area = match locator {
            Some(_) => area_of(driver, locator)?,
            None => content_area(driver, &driver.windows()?)?,
        };
        Ok(own_pixels(driver, area)?)
    })
}

fn ocr(job: &Job<'_>, image: &Image, language: Option<&str>) -> Attempt<results::Recognized> {
    let (recognizer, started) = (best_recognizer(job), Instant::now());
    let mut read = recognizer.engine().recognize(image, language, &job.progress)?;
    job.mask_recognized(&mut read);
    let Recognized { lines, language } = read;
    if lines.is_empty() {
        return Err(ErrorType::NoTextFound
            .because("No text was recognised there.")
            .with_hint("Take a screenshot to see what it shows.")
            .into());
    }
    let text = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let duration_ms = millis(started.elapsed());
    let details = OcrDetails { lines, engine: recognizer.engine().name().to_owned(), language, duration_ms };
    Ok(results::Recognized { text, details: Some(details) })
}

/// One attempt. There is at least one.
pub fn find_text(driver: &Driver<'_>, text: &str) -> Attempt<Vec<ElementInfo>> {
    find_text_in(driver, text, &driver.windows()?)
}

pub fn line_with(driver: &Driver<'_>, text: &str) -> Attempt<String> {
    let read = read_windows(driver, &driver.windows()?)?;
    let places = deskhand_sight::find_text(&read, text);
    let line =
        read.lines.iter().find(|line| places.iter().any(|place| line.bounding_rect.contains(place.center())));
    line.map(|line| line.text.clone()).ok_or_else(|| no_text(text, &read))
}

pub fn text_is_absent(driver: &Driver<'_>, text: &str) -> Attempt<()> {
    let (state, found, hint) = match find_text(driver, text) {
        Err(abort)
            if abort.is(ErrorType::NoTextFound) && warn_if_covered(driver, area_of(driver, None)?)? =>
        {
            (
                "may be behind another window",
                "a covered window",
                "Bring its window to the front with `activate`.",
            )
        }
        Err(abort) if abort.is(ErrorType::NoTextFound) => return Ok(()),
        other => other.map(|_| ("is still there", "the text", WAIT_HINT))?,
    };
    let error = ErrorType::NotApplied.because(format!("The text {} {state}.", quote(text)));
    Err(Abort::NotYet(error.with_mismatch("no such text", found).with_hint(hint)))
}

pub fn aim_at_text<'a>(driver: &'a Driver<'_>, text: &str) -> Attempt<(InputGuard<'a>, HitTarget)> {
    uncover(driver)?;
    aim_at_text_in(driver, text, &|| driver.windows())
}

/// What is covered cannot be read.
pub fn uncover(driver: &Driver<'_>) -> Attempt<()> {
    if !driver.job.request.dry_run {
        let input = acquire_input(driver)?;
        let focused = input.take_focus(None)?;
        if !has_open_popup(driver)? {
            bring_forward(driver, focused.id)?;
        }
    }
    Ok(())
}

pub fn aim_at_text_in<'a>(
    driver: &'a Driver<'_>,
    text: &str,
    windows: &dyn Fn() -> Result<Vec<Window>>,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    driver.until(|_| {
        // Nobody else may act between the reading and the click.
        let input = acquire_input(driver)?;
        let mut found = find_text_in(driver, text, &windows()?)?;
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
        check_no_popup_takes(driver, point, &popups)?;
        driver.job.report(|outcome| outcome.element = Some(info));
        Ok((input, aim_in_window(driver, point)?))
    })
}

fn find_text_in(driver: &Driver<'_>, text: &str, windows: &[Window]) -> Attempt<Vec<ElementInfo>> {
    let read = read_windows(driver, windows)?;
    let monitors = driver.job.backend.windows().monitors()?;
    let info = |place: Rect| ElementInfo {
        selector: format!("ocr:{text}"),
        control_type: Role::Text,
        name: text.to_owned(),
        ..info_at(Some(place), &monitors)
    };
    let found: Vec<_> = deskhand_sight::find_text(&read, text).into_iter().map(info).collect();
    if found.is_empty() { Err(no_text(text, &read)) } else { Ok(found) }
}

pub fn read_windows(driver: &Driver<'_>, windows: &[Window]) -> Attempt<Recognized> {
    let image = own_pixels(driver, content_area(driver, windows)?)?;
    let mut read = best_recognizer(driver.job).engine().recognize(&image, None, driver.progress)?;
    driver.job.mask_recognized(&mut read);
    driver.progress.warn("The text was looked for by OCR, which can misread.");
    driver.job.report(|outcome| outcome.warning_code = Some(WARNING_CODE.to_owned()));
    Ok(read)
}

/// Without title bars, whose words are not the application's.
pub fn content_area(driver: &Driver<'_>, windows: &[Window]) -> Attempt<Rect> {
    let shown =
        windows.iter().filter(|window| !window.minimized).map(|window| window.client).reduce(Rect::union);
    shown.map_or_else(|| area_of(driver, None), Ok)
}

/// Another application's text must not pass for the target's.
pub fn own_pixels(driver: &Driver<'_>, area: Rect) -> Result<Image> {
    let mut image = driver.job.backend.capture()?.screen(area)?;
    warn_if_covered(driver, area)?;
    keep_only(&mut image, &driver.job.backend.windows().list()?, |window| driver.owns(window), GREY);
    blank_secrets(driver.job, &mut image, Viewer::Command)?;
    Ok(image)
}

fn no_text(text: &str, read: &Recognized) -> Abort {
    let all = read.lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let error = ErrorType::NoTextFound.because(format!("OCR does not find {}.", quote(text)));
    Abort::NotYet(error.with_mismatch(text, excerpt(&all, 500)).with_hint("Use `ocr` to see what it reads."))
}
