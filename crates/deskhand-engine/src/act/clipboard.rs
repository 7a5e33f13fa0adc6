//! `clipboard`: reads or sets text, HTML, a picture or files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use deskhand_backend::{Clipboard, Content, Format, Offer, Source};
use deskhand_base::text::quote;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::files;
use deskhand_protocol::{Route, results, verbs};

use crate::guard::secrets::placeholders;
use crate::guard::{audit, input_lock};
use crate::pipeline::{Attempt, Job, Run, fail, not_yet, unique_pids};
use crate::view::html::plain_text;
use crate::view::picture::{decode_png, save_png};

impl Run for verbs::Clipboard {
    fn run(&self, job: &Job<'_>) -> Attempt<Option<results::Copied>> {
        let path = self.image.as_ref().map(|path| job.session.borrow().caller.resolve(Path::new(path)));
        let format = match (self.html, self.files, &path) {
            (true, ..) => Format::Html,
            (_, true, _) => Format::Files,
            (.., Some(_)) => Format::Picture,
            _ => Format::Text,
        };
        match &self.set {
            Some(text) => set(job, text, format, path.as_deref()).map(|()| None),
            None => read(job, format, path).map(Some),
        }
    }
}

fn read(job: &Job<'_>, format: Format, path: Option<PathBuf>) -> Attempt<results::Copied> {
    path.iter().try_for_each(|path| check_new_png(path))?;
    let clipboard = job.backend.clipboard()?;
    let content = job.retry(None, &job.progress, |_| {
        let offer = clipboard.offer(&job.progress)?;
        check_readable(job, &offer)?;
        match clipboard.read(&offer, format, &job.progress)? {
            None if offer.source == Source::Nobody && format == Format::Text => {
                Ok(Content::Text(String::new()))
            }
            content => content.ok_or_else(|| {
                let others: Vec<_> = offer.formats.iter().map(|&other| name_of(other)).collect();
                let hint = if others.is_empty() {
                    "Copy something first.".to_owned()
                } else {
                    format!("It holds {}.", others.join(" and "))
                };
                not_yet(
                    ErrorType::ElementNotFound,
                    format!("The clipboard does not hold {}.", name_of(format)),
                    &hint,
                )
            }),
        }
    })?;
    // The text may have been copied from a field into which a secret was typed.
    for pid in job.engine.shared_secrets.among(&unique_pids(&job.backend.windows().list()?)) {
        job.session.borrow_mut().learn(&job.engine.shared_secrets.given_to(pid).secrets);
    }
    match (content, &path) {
        (Content::Text(text) | Content::Html { html: text, .. }, _) => {
            return Ok(results::Copied { text: Some(text), ..Default::default() });
        }
        (Content::Files(files), _) => return Ok(results::Copied { files, ..Default::default() }),
        _ if job.request.dry_run => return Err(job.end_dry_run()),
        (Content::Picture { png: Some(png), .. }, Some(path)) => {
            files::write_atomically(path, &png).map_err(|error| bad_file(path, "cannot be written", error))?
        }
        (Content::Picture { pixels: Some(pixels), .. }, Some(path)) => save_png(&pixels, path)?,
        _ => return Err(Error::bug("The clipboard gave an empty picture.").into()),
    }
    Ok(results::Copied { path, ..Default::default() })
}

fn check_readable(job: &Job<'_>, offer: &Offer) -> Result<()> {
    if offer.is_secret {
        let message = "The clipboard's content is marked as secret, and is not read.";
        return Err(job.refuse(
            audit::CLIPBOARD,
            message,
            "Copy something else. To enter it somewhere, use `press Ctrl+V`.",
        ));
    }
    match &offer.source {
        Source::Program(process) if job.config.allows(process) => Ok(()),
        Source::Program(_) | Source::Unknown if job.config.has_allowlist() => {
            let message = "The clipboard's content is not known to come from a program on the allowlist.";
            Err(job.refuse(audit::ALLOWLIST, message, "Copy it in an allowed program first."))
        }
        _ => Ok(()),
    }
}

/// Whoever leaves out `--set` by mistake must not lose the picture that they named.
fn check_new_png(path: &Path) -> Attempt<()> {
    let name = quote(&path.to_string_lossy());
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png")) {
        return fail(
            ErrorType::InvalidParameter,
            format!("The picture is saved as a PNG file, and {name} is no name for one."),
            "End the name in .png.",
        );
    }
    if fs::symlink_metadata(path).is_ok_and(|existing| existing.len() > 0) {
        let hint =
            "To put it on the clipboard, add `--set`. To save the clipboard's picture, name a new file.";
        return fail(ErrorType::InvalidParameter, format!("The file {name} exists."), hint);
    }
    Ok(())
}

fn set(job: &Job<'_>, text: &str, format: Format, path: Option<&Path>) -> Attempt<()> {
    if job.is_for_model()
        && let Some(secret) = placeholders(text).find(|found| found.is_secret)
    {
        let cause = format!("A model may not put the secret {} on the clipboard.", secret.name);
        return Err(job
            .refuse(audit::SECRET, &cause, "Use it in the text of a `fill` or `type` step.")
            .into());
    }
    let text = job.text_to_type(text)?;
    let is_secret = job.session.borrow().secrets.mask(&text) != text;
    let content = match (format, path) {
        (_, Some(_)) if !text.is_empty() => {
            return fail(
                ErrorType::InvalidParameter,
                "With `--image`, `--set` takes no text.",
                "Write `--set --image FILE`.",
            );
        }
        (_, Some(path)) => picture_in(path)?,
        (Format::Files, _) => Content::Files(existing_files(job, &text)?),
        (Format::Html, _) => Content::Html { plain: plain_text(&text), html: text },
        _ => Content::Text(text),
    };
    let clipboard = job.backend.clipboard()?;
    // Another caller may be pasting.
    let _lock = input_lock::acquire(&job.backend.about().display, &job.progress)?;
    job.check_before_effect(None)?;
    clipboard.write(&content, is_secret, &job.progress)?;
    job.note_route(Route::System);
    confirm(job, clipboard, format, &content)
}

fn confirm(job: &Job<'_>, clipboard: &dyn Clipboard, format: Format, wanted: &Content) -> Attempt<()> {
    job.retry(None, &job.progress, |_| {
        let offer = clipboard.offer(&job.progress)?;
        // Another program's content is not read, since it may be a secret.
        let now = if offer.source == Source::Deskhand {
            clipboard.read(&offer, format, &job.progress)?
        } else {
            None
        };
        let is_there = match (now, wanted) {
            (Some(Content::Html { html: now, .. }), Content::Html { html, .. }) => now == *html,
            (Some(Content::Picture { png: now, .. }), Content::Picture { png, .. }) => now == *png,
            (now, wanted) => now.as_ref() == Some(wanted),
        };
        let hint = "Another program has replaced it, such as a clipboard manager.";
        is_there.then(|| job.confirmed()).ok_or_else(|| {
            not_yet(ErrorType::NotApplied, "The clipboard does not hold what was put there.", hint)
        })
    })
}

fn picture_in(path: &Path) -> Result<Content> {
    let png = File::open(path)
        .and_then(files::read_capped)
        .map_err(|error| bad_file(path, "cannot be read", error))?;
    let pixels = decode_png(&png).map_err(|error| bad_file(path, "is not a PNG picture", error))?;
    Ok(Content::Picture { png: Some(png), pixels: Some(pixels) })
}

fn existing_files(job: &Job<'_>, lines: &str) -> Attempt<Vec<PathBuf>> {
    let existing = |line: &str| {
        let path = job.session.borrow().caller.resolve(Path::new(line));
        fs::symlink_metadata(&path)
            .and_then(|_| std::path::absolute(&path))
            .map_err(|error| bad_file(&path, "cannot be found", error))
    };
    match lines.lines().filter(|line| !line.is_empty()).map(existing).collect::<Result<Vec<_>>>()? {
        files if files.is_empty() => {
            fail(ErrorType::InvalidParameter, "No file is named.", "Give one path a line.")
        }
        files => Ok(files),
    }
}

fn bad_file(path: &Path, problem: &str, cause: std::io::Error) -> Error {
    ErrorType::InvalidParameter
        .because(format!(
            "The file {} {problem}: {}.",
            quote(&path.to_string_lossy()),
            cause.to_string().trim_end_matches('.')
        ))
        .with_hint("Check its name, its folder and its format.")
}

fn name_of(format: Format) -> &'static str {
    match format {
        Format::Text => "text",
        Format::Html => "HTML",
        Format::Picture => "a picture",
        Format::Files => "files",
    }
}
