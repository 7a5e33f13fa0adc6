//! `screenshot`.

use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_protocol::{results, verbs};
use deskhand_tree::selector::Locator;
use deskhand_tree::shown;

use super::elements::await_tree;
use crate::live::{Scope, Trust};
use crate::pipeline::{
    Attempt, Driver, Job, Run, area_of, capture_own, capture_page, capture_screen, desktop_area, fail,
};
use crate::view::picture::{annotate, save_png};

impl Run for verbs::Screenshot {
    fn run(&self, job: &Job<'_>) -> Attempt<results::Picture> {
        let path = self.output.as_path();
        if path == "-" || path.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("png")) {
            let name = quote(&path.to_string_lossy());
            let message = format!("A screenshot is a PNG file, and {name} is no name for one.");
            return fail(ErrorType::InvalidParameter, message, "End the name in .png.");
        }
        let locator = self.selector.as_deref().map(Locator::parse).transpose()?;
        let locators = Vec::from_iter(&locator);
        let image = if locator.is_none() && !self.annotate && !self.full_page && job.target(&[])?.is_none() {
            capture_screen(job, desktop_area(job)?)?
        } else {
            let driver = &job.find_app(&locators)?;
            let mut image = match self.full_page {
                true => capture_page(job)?,
                false => capture_own(driver, area_of(driver, locator.as_ref())?)?,
            };
            warn_if_covered(driver, image.area)?;
            if self.annotate {
                annotate(&mut image, &ref_marks(driver)?);
            }
            image
        };
        if job.request.dry_run {
            return Err(job.end_dry_run());
        }
        let path = job.session.borrow().caller.resolve(path);
        save_png(&image, &path)?;
        Ok(results::Picture { path, area: image.area })
    }
}

/// Tells whether another application's window lies over the target's in `area`.
pub fn warn_if_covered(driver: &Driver<'_>, area: Rect) -> Result<bool> {
    let windows = driver.job.backend.windows().list()?;
    let shown: Vec<_> = windows.iter().filter(|window| !window.minimized).collect();
    let covers = |index: usize, own: Rect| {
        shown[..index].iter().any(|above| !driver.owns(above) && above.bounds.intersection(own).is_some())
    };
    let own = shown.iter().enumerate().filter(|(_, window)| driver.owns(window));
    let is_covered = own
        .filter_map(|(index, window)| Some((index, window.client.intersection(area)?)))
        .any(|(index, own)| covers(index, own));
    if is_covered {
        driver.progress.warn("Another window covers a part of it. `activate` brings it to the front.");
    }
    Ok(is_covered)
}

fn ref_marks(driver: &Driver<'_>) -> Attempt<Vec<(u64, Rect)>> {
    let live = await_tree(driver, Scope::OnScreen, Trust::Changes)?;
    let lines = shown::lines(live.tree(), None);
    let controls =
        lines.iter().filter(|line| line.node.element.is_control() || line.node.element.is_bare_clickable());
    Ok(driver.with_refs(live.tree(), |refs| {
        controls.filter_map(|line| Some((refs(line.id), line.node.visible?))).collect()
    }))
}
