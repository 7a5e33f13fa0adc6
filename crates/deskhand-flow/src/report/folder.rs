//! The folder of one run: `{testName}_{yyyyMMdd_HHmmss}`.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Home;
use deskhand_engine::guard::secrets::Secrets;
use deskhand_os::Caller;
use deskhand_os::files::write_atomically;
use serde::Serialize;

use super::{REPORT_FILE, RUN_FILES, Report, html};
use crate::flow::Flow;

/// Leaves room within a file name's 255 bytes, and within an old Windows path's 260 characters.
const NAME_CHARS: usize = 50;

/// Which steps get a picture. A `screenshot` step always does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pictures {
    /// Every step. In a flow with a secret, only failed steps, and only while the secret is not on screen.
    #[default]
    Auto,
    All,
    Failures,
    None,
}

pub struct ReportFolder {
    path: PathBuf,
    pictures: Pictures,
}

impl ReportFolder {
    /// Call this before the first step, so that a flow does not run if its report cannot be saved.
    pub fn create(reports: &Path, flow: &Flow) -> Result<Self> {
        create_folder(reports, &flow.secrets.mask(&flow.name)).map(Self::at)
    }

    pub(crate) fn at(path: PathBuf) -> Self {
        Self { path, pictures: Pictures::default() }
    }

    #[must_use]
    pub fn with_pictures(self, pictures: Pictures) -> Self {
        Self { pictures, ..self }
    }

    pub(crate) fn captures_steps(&self, secrets: &Secrets) -> bool {
        self.pictures == Pictures::All || (self.pictures == Pictures::Auto && secrets.is_empty())
    }

    pub(crate) fn keeps_every_picture(&self) -> bool {
        self.pictures == Pictures::All
    }

    /// Whether a failed step's picture is omitted while a secret is on screen.
    pub(crate) fn avoids_secrets(&self) -> bool {
        self.pictures == Pictures::Auto
    }

    pub(crate) fn captures_failures(&self) -> bool {
        self.pictures != Pictures::None
    }

    /// By default only a private desktop is captured whole, because a person's own shows unrelated content.
    pub(crate) fn captures_desktop(&self, caller: &Caller) -> bool {
        self.pictures == Pictures::All || caller.variable("DESKHAND_DESKTOP").is_some()
    }

    /// Deletes the folder of a run that needs no report.
    pub(crate) fn discard(&self) {
        let _ = fs::remove_dir_all(&self.path);
    }

    pub(crate) fn report_file(&self) -> PathBuf {
        self.path.join(REPORT_FILE)
    }

    pub(crate) fn run_files(&self) -> PathBuf {
        self.path.join(RUN_FILES)
    }

    pub(crate) fn screenshot(&self, index: usize, kind: &str) -> PathBuf {
        self.path.join(format!("step_{:03}_{kind}.png", index + 1))
    }

    /// Writes `report.json` and `report.html`.
    pub fn save(&self, report: &Report) -> Result<()> {
        save_json(&self.report_file(), report)
            .and_then(|()| save_file(&report.html_path(), html::of_flow(report)?.as_bytes()))
            .map_err(|error| {
                // This removes only an empty folder, so screenshots are kept.
                let _ = fs::remove_dir(&self.path);
                error.with_hint("Free some space, or pass --report-dir. The flow's steps did run.")
            })
    }
}

/// A new folder in `reports`, named after `title` and the time.
pub(crate) fn create_folder(reports: &Path, title: &str) -> Result<PathBuf> {
    let refusal = |cause: String| {
        ErrorType::InvalidParameter
            .because(format!("Reports cannot go to {}: {cause}.", reports.display()))
            .with_hint("Pass --report-dir with another folder.")
    };
    if reports.to_str().is_none() {
        return Err(refusal("its path is not Unicode".into()));
    }
    if let Some(file) = reports.ancestors().find(|above| above.exists()).filter(|above| !above.is_dir()) {
        return Err(refusal(format!("{} is a file", file.display())));
    }
    let hint = "Free some space, or pass --report-dir with a folder that you can write to.";
    Home::create_private(reports).map_err(|error| error.with_hint(hint))?;
    let name = format!("{}_{}", safe(title), jiff::ZonedDateTime::now().strftime("%Y%m%d_%H%M%S"));
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    let (mut path, mut serial) = (reports.join(&name), 1_u64);
    while let Err(error) = builder.create(&path) {
        if error.kind() != ErrorKind::AlreadyExists {
            return Err(failure(&path, &error).with_hint(hint));
        }
        serial += 1;
        path = reports.join(format!("{name}_{serial}"));
    }
    Ok(path)
}

pub(crate) fn save_json(file: &Path, report: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(report).map_err(|error| failure(file, &error.into()))?;
    save_file(file, (json + "\n").as_bytes())
}

pub(crate) fn save_file(file: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(file, bytes).map_err(|error| failure(file, &error))
}

fn failure(path: &Path, error: &io::Error) -> Error {
    ErrorType::InternalError.because(format!("Cannot write the report {}: {error}.", path.display()))
}

/// Letters, digits and hyphens, with one underscore for each run of anything else.
fn safe(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty());
    let joined = words.take(NAME_CHARS).collect::<Vec<_>>().join("_");
    let name: String = joined.trim_start_matches('-').chars().take(NAME_CHARS).collect();
    if name.is_empty() { "flow".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_the_place_of_a_folder_is_bad_input() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = create_folder(&file.path().join("reports"), "flow").unwrap_err();
        assert!(error.is(ErrorType::InvalidParameter) && error.message.ends_with("is a file."), "{error}");
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_json_cannot_name_is_refused_before_any_step() {
        let (parent, name) = (tempfile::tempdir().unwrap(), b"caf\xe9");
        let reports = parent.path().join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name));
        assert!(create_folder(&reports, "flow").unwrap_err().message.contains("not Unicode"));
        assert!(!reports.exists());
    }

    #[test]
    fn a_name_cannot_leave_the_folder() {
        assert_eq!(safe(r"../..\Größe: 12 × 34?"), "Größe_12_34");
        assert_eq!(safe("..."), "flow");
        assert_eq!(safe(&"世".repeat(500)).chars().count(), NAME_CHARS);
    }
}
