//! Stored reports. These are the only files that the panel serves, and only from the folder of reports.

use std::fs;
use std::path::{Path, PathBuf};

use deskhand_base::{ErrorType, Result};
use deskhand_flow::store::{self, Stored};
use serde::Deserialize;

use super::{App, Call, PNG, Reply};

const LISTED: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Picture {
    /// The path that a report gives.
    path: PathBuf,
}

pub fn list(app: &App, _: &Call) -> Result<Reply> {
    Reply::json(&store::list(&app.home.reports(), LISTED).runs)
}

pub fn get(app: &App, call: &Call) -> Result<Reply> {
    Reply::json(&load(app, call)?)
}

/// The page saves this as a file. Its type is not HTML, so that it can never load with the panel's origin.
pub fn html(app: &App, call: &Call) -> Result<Reply> {
    Ok(Reply::Bytes("application/octet-stream", load(app, call)?.html()?.into_bytes()))
}

pub fn picture(app: &App, call: &Call) -> Result<Reply> {
    let Picture { path } = call.arguments()?;
    let is_picture = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "png");
    let bytes = own_file(app, &path).filter(is_picture).and_then(|file| fs::read(file).ok());
    let refusal = || ErrorType::NotAllowed.because("The folder of reports holds no such picture.");
    bytes.map(|bytes| Reply::Bytes(PNG, bytes)).ok_or_else(refusal)
}

fn load(app: &App, call: &Call) -> Result<Stored> {
    let Named { name } = call.arguments()?;
    let stored = Stored::load_named(&app.home.reports(), &name)?;
    let refusal = || ErrorType::NotAllowed.because("That report is a link out of the folder of reports.");
    own_file(app, stored.file()).map(|_| stored).ok_or_else(refusal)
}

/// The canonical `path`, if it is a file in the folder of reports. This is checked before links and `..` are
/// resolved too, because on Windows resolving a network path would contact its host.
fn own_file(app: &App, path: &Path) -> Option<PathBuf> {
    let reports = app.home.reports();
    if !path.starts_with(&reports) && !path.starts_with(std::path::absolute(&reports).ok()?) {
        return None;
    }
    let (reports, file) = (fs::canonicalize(reports).ok()?, fs::canonicalize(path).ok()?);
    (file.starts_with(reports) && file.is_file()).then_some(file)
}
