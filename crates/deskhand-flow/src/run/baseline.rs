//! `screenshot_matches`: compares a picture with its baseline, or saves it as the baseline.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use deskhand_backend::Image;
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_engine::view::picture::{decode_png, save_png};
use deskhand_os::lock;
use deskhand_protocol::{Surface, results, verbs};

use super::runner::Runner;
use crate::flow::{Baseline, Step};
use crate::report::{Comparison, StepRecord};

/// A magenta that no theme uses.
const MASK: [u8; 4] = [254, 1, 253, 255];
const CHANGED: [u8; 4] = [230, 0, 0, 255];
/// Drawing the same thing twice may round a colour channel differently, by up to this much of 255.
const NOISE: u8 = 4;
/// A new baseline must be seen this many times running, so that it is not a frame of an animation.
const STEADY_LOOKS: usize = 4;

impl Runner<'_> {
    pub fn check_picture(
        &mut self,
        index: usize,
        step: &Step,
        baseline: &Baseline,
        timeout_ms: Option<u32>,
        record: &mut StepRecord,
    ) -> Result<String> {
        let (file, at) = (self.baseline_file(step, baseline), record.assertions.len());
        let path_of = |kind: &str| {
            self.folder
                .screenshot(index, &if at == 0 { kind.to_owned() } else { format!("{kind}{}", at + 1) })
        };
        let [expected_path, actual_path, difference_path] = ["expected", "actual", "difference"].map(path_of);
        let (updated, is_update) = (self.options.updated_baselines, self.options.updated_baselines.is_some());
        let expected = if is_update { load(&file).ok().flatten() } else { load(&file)? };
        let (mut actual, mut steady_looks) = (None::<Image>, 0);
        let waits = if expected.is_some() || is_update { timeout_ms } else { Some(0) };
        let judged = self.poll(waits, |runner, left| {
            let earlier = actual.take();
            let seen = &*actual.insert(runner.masked_picture(step, baseline, &actual_path, left)?);
            steady_looks = if earlier.is_some_and(|earlier| earlier.pixels == seen.pixels) {
                steady_looks + 1
            } else {
                1
            };
            let judged = judge(expected.as_ref(), seen, baseline, &file);
            let Some(mut updated) = updated.map(lock) else { return judged };
            // Another test of this run has settled what the baseline is.
            if updated.contains(&file) {
                let hint = "Tests that look different need a baseline each. Put a variable in its name.";
                return judge(load(&file)?.as_ref(), seen, baseline, &file)
                    .map_err(|error| error.with_hint(hint));
            }
            if judged.is_ok() {
                updated.insert(file.clone());
                return judged;
            }
            if steady_looks < STEADY_LOOKS {
                return Err(ErrorType::NotApplied
                    .because("The picture keeps changing.")
                    .with_hint("Put what moves in \"masks\"."));
            }
            // `save_png` reports a folder that is missing.
            let _ = file.parent().map(fs::create_dir_all);
            save_png(seen, &file)?;
            updated.insert(file.clone());
            record.notes.push(format!("Saved the baseline {}.", file.display()));
            Ok("a new baseline".into())
        });
        let _ = fs::remove_file(&actual_path);
        if let Some(actual) = actual.filter(|_| judged.is_err()) {
            let saved = |image: &Image, path: PathBuf| save_png(image, &path).ok().map(|()| path);
            let difference = expected.as_ref().and_then(|expected| difference(expected, &actual, baseline));
            let comparison = Comparison {
                expected: expected.and_then(|image| saved(&image, expected_path)),
                actual: saved(&actual, actual_path),
                difference: difference.and_then(|(image, _)| saved(&image, difference_path)),
            };
            record.comparisons.insert(at, comparison);
        }
        judged
    }

    fn baseline_file(&self, step: &Step, baseline: &Baseline) -> PathBuf {
        let browser = self
            .engine
            .backend_name(step.surface)
            .rsplit('-')
            .next()
            .filter(|_| step.surface != Surface::Desktop);
        let platform = browser.map_or_else(
            || std::env::consts::OS.to_owned(),
            |browser| format!("{}-{browser}", std::env::consts::OS),
        );
        baseline.folder.join(platform).join(format!("{}.png", baseline.name))
    }

    /// Its area starts at 0,0. `path` is written over.
    fn masked_picture(
        &mut self,
        step: &Step,
        baseline: &Baseline,
        path: &Path,
        timeout_ms: Option<u32>,
    ) -> Result<Image> {
        let shot = verbs::Screenshot {
            selector: baseline.selector.clone(),
            output: path.to_owned(),
            ..Default::default()
        };
        let area = self
            .execute(shot.into(), self.application_of(step), timeout_ms, None)
            .take_result::<results::Picture>()?
            .area;
        let mut image = load(path)?.ok_or_else(|| ErrorType::NotApplied.because("No picture was taken."))?;
        let mut masks = baseline.masked_areas.clone();
        for selector in &baseline.masked_elements {
            let find = verbs::Find { selector: selector.clone() };
            let found = match self
                .execute(find.into(), self.application_of(step), Some(0), None)
                .take_result::<results::Elements>()
            {
                Err(error) if error.is(ErrorType::ElementNotFound) => continue,
                found => found?.elements,
            };
            let shown =
                found.iter().filter(|element| !element.states.iter().any(|state| state == "offscreen"));
            masks.extend(shown.filter_map(|element| Some(element.bounding_rect?.moved_by(-area.x, -area.y))));
        }
        masks.into_iter().for_each(|mask| image.fill(mask, MASK));
        if image.pixels.chunks_exact(4).all(|pixel| pixel == MASK) {
            let error = ErrorType::InvalidParameter
                .because("The masks cover the whole picture, so nothing would be compared.");
            return Err(error.with_hint("Mask only what changes."));
        }
        Ok(image)
    }
}

fn load(file: &Path) -> Result<Option<Image>> {
    match fs::read(file).and_then(|bytes| decode_png(&bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| {
            let error = ErrorType::InvalidParameter
                .because(format!("Cannot read the picture {}: {error}.", file.display()));
            error.with_hint("If it is kept in Git LFS, fetch it. `run --update-baselines` saves a new one.")
        }),
    }
}

fn judge(expected: Option<&Image>, actual: &Image, baseline: &Baseline, file: &Path) -> Result<String> {
    let failure = |message: String, expected: String, found: String| {
        let hint = "If the picture in the report is right, save it with `run --update-baselines`.";
        Err(ErrorType::NotApplied.because(message).with_mismatch(expected, found).with_hint(hint))
    };
    let Some(expected) = expected else {
        return failure(
            format!("There is no baseline {}.", file.display()),
            "a baseline".into(),
            "none".into(),
        );
    };
    let Some((_, count)) = difference(expected, actual, baseline) else {
        let size = |Rect { width, height, .. }: Rect| format!("{width} × {height} pixels");
        return failure(
            format!("The picture has another size than {}.", file.display()),
            size(expected.area),
            size(actual.area),
        );
    };
    let share = 100.0 * count as f64 / actual.area.area().max(1) as f64;
    let found = format!("{count} pixels differ ({share:.2}%)");
    if share <= baseline.tolerance {
        return Ok(found);
    }
    failure(
        format!("The picture differs from {}.", file.display()),
        format!("at most {}% of the pixels differ", baseline.tolerance),
        found,
    )
}

/// The picture faded, with the pixels that differ in red, and their number. `None` if the sizes differ.
fn difference(expected: &Image, actual: &Image, baseline: &Baseline) -> Option<(Image, usize)> {
    // A masked element may have been larger in the baseline.
    let is_masked =
        |old: &[u8], new: &[u8]| new == MASK || (old == MASK && !baseline.masked_elements.is_empty());
    let (mut shown, mut count) = (Some(actual).filter(|it| it.area == expected.area)?.clone(), 0);
    for (new, old) in shown.pixels.chunks_exact_mut(4).zip(expected.pixels.chunks_exact(4)) {
        if !is_masked(old, new) && old.iter().zip(&*new).any(|(old, new)| old.abs_diff(*new) > NOISE) {
            new.copy_from_slice(&CHANGED);
            count += 1;
        } else {
            new.iter_mut().for_each(|channel| *channel = 192 + *channel / 4);
        }
    }
    Some((shown, count))
}
