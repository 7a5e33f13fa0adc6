//! `screenshot`, and the pixels that OCR reads.

use std::path::Path;

use deskhand_model::backend::{Image, Window};
use deskhand_model::selector::Locator;
use deskhand_model::text::quote;
use deskhand_model::{ErrorType, Rect, Result, shown};

use super::blanking::Viewer;
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, Job, Need};
use crate::view::picture::{annotate, save_png};

/// What stands in a picture for that which may not be shown.
pub(super) const GREY: [u8; 4] = [128, 128, 128, 255];

impl Job<'_> {
    pub fn screenshot(&self, locator: Option<&Locator>, path: &Path, with_refs: bool) -> Attempt<()> {
        if path == "-" || path.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("png")) {
            return Err(ErrorType::InvalidParameter
                .because(format!(
                    "A screenshot is a PNG file, and {} is no name for one.",
                    quote(&path.to_string_lossy())
                ))
                .with_hint("End the name in .png.")
                .into());
        }
        let locators: Vec<_> = locator.into_iter().collect();
        let image = if locator.is_none() && !with_refs && self.target(&[])?.is_none() {
            self.capture(self.desktop_area()?)?
        } else {
            let driver = self.aim(&locators)?;
            let mut image = driver.capture_own(driver.area_of(locator)?)?;
            driver.warn_if_covered(image.area)?;
            if with_refs {
                annotate(&mut image, &driver.marks()?);
            }
            image
        };
        if self.request.dry_run {
            return Err(self.end_dry_run());
        }
        let path = self.session.borrow().caller.resolve(path);
        save_png(&image, &path)?;
        self.report(|outcome| (outcome.path, outcome.area) = (Some(path), Some(image.area)));
        Ok(())
    }

    pub(super) fn desktop_area(&self) -> Result<Rect> {
        let monitors = self.backend.windows().monitors()?;
        Ok(monitors.iter().map(|monitor| monitor.bounds).reduce(Rect::union).unwrap_or_default())
    }

    /// What the screen shows there. Under an allowlist, all but the windows of allowed processes is blank.
    pub(super) fn capture(&self, area: Rect) -> Result<Image> {
        let mut image = self.backend.capture()?.screen(area)?;
        if self.config.has_allowlist() {
            keep_only(&mut image, &self.backend.windows().list()?, |window| self.may_read(window), GREY);
        }
        self.blank_secrets(&mut image, Viewer::Anyone)?;
        Ok(image)
    }
}

impl Driver<'_> {
    /// An element's part of the screen, or that of all the target's windows.
    pub(super) fn area_of(&self, locator: Option<&Locator>) -> Attempt<Rect> {
        if let Some(locator) = locator {
            return self.until(|turn| {
                let spot = self.examine(&self.finder(locator), Need::Exists, turn)?;
                spot.visible.ok_or_else(|| {
                    spot.not_yet(ErrorType::ElementCovered, "is not on screen", "Scroll to it with `reveal`.")
                })
            });
        }
        let shown =
            self.windows()?.into_iter().filter(|window| !window.minimized).map(|window| window.bounds);
        let minimised = || {
            ErrorType::ElementCovered
                .because("The application is minimised.")
                .with_hint("Show it with `activate`.")
        };
        Ok(shown.reduce(Rect::union).ok_or_else(minimised)?)
    }

    fn capture_own(&self, area: Rect) -> Result<Image> {
        let mut image = self.capture(area)?;
        if self.session.borrow().pictures_only_target && !self.on_page() {
            let is_own = |window: &Window| window.pid == self.application.process.pid;
            keep_only(&mut image, &self.backend.windows().list()?, is_own, GREY);
        }
        Ok(image)
    }

    /// What a click opens or closes may hide its element, so a report's picture is taken just before it.
    pub(crate) fn picture_aim(&self, target: Rect) {
        if self.session.borrow().pictures_aims {
            let image = self.area_of(None).ok().and_then(|area| self.capture_own(area).ok());
            self.session.borrow_mut().aim_picture = image.map(|image| (image, target));
        }
    }

    /// Tells whether another application's window lies over the target's in `area`.
    pub(super) fn warn_if_covered(&self, area: Rect) -> Result<bool> {
        let windows = self.backend.windows().list()?;
        let shown: Vec<_> = windows.iter().filter(|window| !window.minimized).collect();
        let covers = |index: usize, own: Rect| {
            shown[..index].iter().any(|above| !self.owns(above) && above.bounds.intersection(own).is_some())
        };
        let own = shown.iter().enumerate().filter(|(_, window)| self.owns(window));
        let is_covered = own
            .filter_map(|(index, window)| Some((index, window.client.intersection(area)?)))
            .any(|(index, own)| covers(index, own));
        if is_covered {
            self.progress.warn("Another window covers a part of it. `activate` brings it to the front.");
        }
        Ok(is_covered)
    }

    fn marks(&self) -> Attempt<Vec<(u64, Rect)>> {
        let live = self.whole_look(Scope::OnScreen, Trust::Changes)?;
        let lines = shown::lines(live.tree(), None);
        let controls = lines.iter().filter(|line| line.node.element.is_control());
        Ok(self.with_refs(live.tree(), |refs| {
            controls.filter_map(|line| Some((refs(line.id), line.node.visible?))).collect()
        }))
    }
}

/// Blanks every pixel whose topmost window is not one to keep. `windows` are topmost first.
pub(super) fn keep_only(
    image: &mut Image,
    windows: &[Window],
    keep: impl Fn(&Window) -> bool,
    blank: [u8; 4],
) {
    let seen = image.clone();
    image.fill(seen.area, blank);
    for window in windows.iter().rev().filter(|window| !window.minimized) {
        if keep(window) { image.paste(&seen, window.bounds) } else { image.fill(window.bounds, blank) }
    }
}
