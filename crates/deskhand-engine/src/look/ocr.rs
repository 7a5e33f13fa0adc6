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
use crate::pipeline::{
    Abort, Attempt, Driver, GREY, HitTarget, InputGuard, Job, Run, Viewer, acquire_input, area_of,
    blank_secrets, bring_forward, capture_screen, catch, desktop_area, fail, has_open_popup, hit_in_window,
    info_at, keep_only,
};

const WARNING_CODE: &str = "OcrFallbackUsed";

/// The system's engine if it works, and otherwise Tesseract.
fn with_recognizer<T>(job: &Job<'_>, work: impl FnOnce(&dyn TextRecognizer) -> T) -> T {
    if let Some(engine) = job.backend.text_recognizer()
        && engine.languages().is_ok_and(|all| !all.is_empty())
    {
        return work(engine);
    }
    let tesseract = Tesseract::detect(&job.session.borrow().caller);
    work(&tesseract)
}

pub fn has_ocr(job: &Job<'_>) -> bool {
    with_recognizer(job, |engine| engine.languages().is_ok())
}

impl Run for verbs::Ocr {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Recognized> {
        if !self.status {
            let image = pixels_to_read(job, self)?;
            return with_recognizer(job, |engine| ocr(job, engine, &image, self.language.as_deref()));
        }
        with_recognizer(job, |engine| {
            let text = format!("engine: {}\nlanguages: {}", engine.name(), engine.languages()?.join(", "));
            Ok(results::Recognized { text, details: None })
        })
    }
}

fn pixels_to_read(job: &Job<'_>, verb: &verbs::Ocr) -> Attempt<Image> {
    if let Some(region) = verb.region.as_deref().map(parse::region).transpose()? {
        let Some(area) = region.intersection(desktop_area(job)?) else {
            let message = format!("The region {region} lies on no monitor.");
            return fail(ErrorType::InvalidParameter, message, "Give it in desktop pixels.");
        };
        return Ok(capture_screen(job, area)?);
    }
    if let Some(index) = verb.monitor {
        let monitors = job.backend.windows().monitors()?;
        let Some(monitor) = monitors.get(index as usize) else {
            let hint = format!("Count from 0. This desktop has {}.", counted(monitors.len(), "monitor"));
            return fail(ErrorType::InvalidParameter, format!("There is no monitor {index}."), &hint);
        };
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

fn ocr(
    job: &Job<'_>,
    engine: &dyn TextRecognizer,
    image: &Image,
    language: Option<&str>,
) -> Attempt<results::Recognized> {
    let started = Instant::now();
    let mut read = engine.recognize(image, language, &job.progress)?;
    job.mask_recognized(&mut read);
    let Recognized { lines, language } = read;
    if lines.is_empty() {
        let hint = "Take a screenshot to see what it shows.";
        return fail(ErrorType::NoTextFound, "No text was recognised there.", hint);
    }
    let text = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let duration_ms = millis(started.elapsed());
    let details = OcrDetails { lines, engine: engine.name().to_owned(), language, duration_ms };
    Ok(results::Recognized { text, details: Some(details) })
}

/// One attempt to find the text. The result is never empty.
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
    let (state, found, hint) = if catch(ErrorType::NoTextFound, find_text(driver, text))?.is_some() {
        ("is still there", "the text", WAIT_HINT)
    } else if warn_if_covered(driver, area_of(driver, None)?)? {
        ("may be behind another window", "a covered window", "Bring its window to the front with `activate`.")
    } else {
        return Ok(());
    };
    let error = ErrorType::NotApplied.because(format!("The text {} {state}.", quote(text)));
    Err(Abort::NotYet(error.with_mismatch("no such text", found).with_hint(hint)))
}

/// Raises the target's window, because covered pixels cannot be read.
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

pub fn point_at_text_in<'a>(
    driver: &'a Driver<'_>,
    text: &str,
    popups: &[Window],
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    driver.until(|_| {
        // Lock first, so that no other caller acts between the reading and the click.
        let input = acquire_input(driver)?;
        let point = place_of_text(driver, text, popups)?.center();
        Ok((input, hit_in_window(driver, point)?))
    })
}

/// One attempt to find the one place of the text. It is reported as the result's `element`.
pub fn place_of_text(driver: &Driver<'_>, text: &str, windows: &[Window]) -> Attempt<Rect> {
    let mut found = find_text_in(driver, text, windows)?;
    // As in a tree, what an open menu shows comes first.
    let popups: Vec<_> = windows.iter().filter(|window| window.kind == WindowKind::Popup).collect();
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
        let message = format!("The text {} stands in {} places.", quote(text), found.len());
        let error = ErrorType::MultipleMatches.because(message).with_hint("Add the words beside it.");
        return Err(error.with_candidates(found.iter().map(candidate).collect()).into());
    }
    let info = found.swap_remove(0);
    let place = info.bounding_rect.unwrap_or_default();
    driver.job.report(|outcome| outcome.element = Some(info));
    Ok(place)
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
    let mut read = with_recognizer(driver.job, |engine| engine.recognize(&image, None, driver.progress))?;
    driver.job.mask_recognized(&mut read);
    driver.progress.warn("The text was looked for by OCR, which can misread.");
    driver.job.report(|outcome| outcome.warning_code = Some(WARNING_CODE.to_owned()));
    Ok(read)
}

/// The windows' area without title bars, whose text is not the application's.
pub fn content_area(driver: &Driver<'_>, windows: &[Window]) -> Attempt<Rect> {
    let shown =
        windows.iter().filter(|window| !window.minimized).map(|window| window.client).reduce(Rect::union);
    shown.map_or_else(|| area_of(driver, None), Ok)
}

/// Captures `area` with other applications blanked, so that their text is not taken for the target's.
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
