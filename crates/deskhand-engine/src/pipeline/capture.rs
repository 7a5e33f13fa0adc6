//! Captures pixels, with what the guards hide left out.

use deskhand_backend::{Capabilities, Image, Window};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_tree::selector::Locator;

use super::{Actionability, Attempt, Driver, Job, Viewer, blank_secrets, examine, finder_for};

/// The colour of areas that a screenshot must not show.
pub const GREY: [u8; 4] = [128, 128, 128, 255];

pub fn desktop_area(job: &Job<'_>) -> Result<Rect> {
    let monitors = job.backend.windows().monitors()?;
    Ok(monitors.iter().map(|monitor| monitor.bounds).reduce(Rect::union).unwrap_or_default())
}

/// With an allowlist, everything but the windows of allowed processes is blanked.
pub fn capture_screen(job: &Job<'_>, area: Rect) -> Result<Image> {
    let mut image = job.backend.capture()?.screen(area)?;
    if job.config.has_allowlist() {
        keep_only(&mut image, &job.backend.windows().list()?, |window| job.may_read(window), GREY);
    }
    blank_secrets(job, &mut image, Viewer::Anyone)?;
    Ok(image)
}

/// All of a web page, with what is scrolled away.
pub fn capture_page(job: &Job<'_>) -> Result<Image> {
    let mut image = job.pages()?.capture_page(&job.progress)?;
    blank_secrets(job, &mut image, Viewer::Anyone)?;
    Ok(image)
}

/// The visible area of an element, or else the area of all the target's windows.
pub fn area_of(driver: &Driver<'_>, locator: Option<&Locator>) -> Attempt<Rect> {
    if let Some(locator) = locator {
        return driver.until(|retry| {
            let resolved = examine(driver, &finder_for(driver, locator), Actionability::Exists, retry)?;
            super::hit_test::check_placed(driver, &resolved)?;
            resolved
                .visible
                .ok_or_else(|| resolved.covered("is not on screen", "Scroll to it with `reveal`."))
        });
    }
    let shown = driver.windows()?.into_iter().filter(|window| !window.minimized).map(|window| window.bounds);
    let minimised = || ErrorType::ElementCovered.because("The application is minimised.");
    Ok(shown.reduce(Rect::union).ok_or_else(|| minimised().with_hint("Show it with `activate`."))?)
}

pub fn capture_own(driver: &Driver<'_>, area: Rect) -> Result<Image> {
    let mut image = capture_screen(driver.job, area)?;
    if driver.job.session.borrow().captures_only_target && driver.job.has(Capabilities::SHARED_SCREEN) {
        let is_own = |window: &Window| window.pid == driver.application.process.pid;
        keep_only(&mut image, &driver.job.backend.windows().list()?, is_own, GREY);
    }
    Ok(image)
}

/// A click may hide its element, so the picture for a report is taken just before the click.
pub fn capture_click_target(driver: &Driver<'_>, target: Rect) {
    if driver.job.session.borrow().captures_click_targets {
        let image = area_of(driver, None).ok().and_then(|area| capture_own(driver, area).ok());
        driver.job.session.borrow_mut().click_capture = image.map(|image| (image, target));
    }
}

/// Blanks every pixel whose topmost window is not one to keep. `windows` are topmost first.
pub fn keep_only(image: &mut Image, windows: &[Window], keep: impl Fn(&Window) -> bool, blank: [u8; 4]) {
    let seen = image.clone();
    image.fill(seen.area, blank);
    for window in windows.iter().rev().filter(|window| !window.minimized) {
        if keep(window) { image.paste(&seen, window.bounds) } else { image.fill(window.bounds, blank) }
    }
}
