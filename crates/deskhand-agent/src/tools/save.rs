//! `save_flow`, the only tool that writes to a path that the model chooses.

use std::fs;
use std::io::Write;
use std::path::Path;

use deskhand_base::Result;
use deskhand_flow::{Fault, python};
use serde_json::{Value, json};

use super::arguments::invalid;
use super::flows::{read_file, refusal};
use super::recording::Recording;
use super::{Call, Reply, Toolbox};

impl Toolbox {
    pub(super) fn save_flow(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let path = call.arguments.text("path").map(|path| self.caller.resolve(Path::new(&path)));
        let stem = || Some(path.as_ref()?.file_stem()?.to_str()?.to_owned());
        let name = call.arguments.text("testName").or_else(stem).unwrap_or_else(|| "Recorded flow".into());
        let (text, recorded, notes) = match call.arguments.text("flow") {
            Some(text) => {
                let text = serde_json::from_str::<Value>(&text).map_or(text, |flow| format!("{flow:#}\n"));
                (text, None, Vec::new())
            }
            None => {
                let Some((flow, notes)) = self.recording.flow(&name) else {
                    let message = "No step has worked yet, so there is nothing to save.";
                    return Err(invalid(message, "Call act first, or give \"flow\"."));
                };
                (format!("{flow:#}\n"), Some(flow), notes)
            }
        };
        let faults = deskhand_flow::validate(text.as_bytes());
        if faults.iter().any(Fault::is_error) {
            return Err(refusal(&faults));
        }
        let path = path.filter(|_| !self.defaults.dry_run);
        if let Some(path) = &path {
            self.write_flow(path, &text, call.arguments.flag("overwrite"))?;
        }
        if call.arguments.flag("clear") {
            self.recording = Recording::default();
        }
        let path = path.map(|path| path.display().to_string());
        Ok(Reply::json(json!({"path": path, "flow": recorded, "warnings": notes})))
    }

    /// Only creates a `.json` file or a Python test, or replaces one of those, so that no other file can be damaged.
    fn write_flow(&self, path: &Path, text: &str, overwrite: bool) -> Result<()> {
        let refuse = |cause: &str, hint: &str| {
            invalid(format!("Cannot save to the \"path\" {}: {cause}.", path.display()), hint)
        };
        let failed = |error: std::io::Error| {
            refuse(&error.to_string(), "Name a file in a folder that exists and has room.")
        };
        // Under any other name, Python could take the file for a module that some program imports.
        let is_python = path
            .file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|it| it.starts_with("test_") && it.ends_with(".py"));
        if !is_python && !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return Err(refuse("it does not end in .json", "Name a .json file, or test_NAME.py."));
        }
        let text = &if is_python { python::test(text.as_bytes())? } else { text.to_owned() };
        let folder = fs::canonicalize(path.parent().unwrap_or(path)).map_err(failed)?;
        let config = self.home().config_file();
        let is_config = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("config.json"))
            && config.parent().and_then(|own| own.canonicalize().ok()).is_some_and(|own| own == folder);
        if is_config {
            return Err(refuse("it is deskhand's own config", "Choose another name."));
        }
        let is_flow = |bytes: Vec<u8>| match is_python {
            true => bytes.starts_with(python::HEADER.as_bytes()),
            false => !deskhand_flow::validate(&bytes).iter().any(Fault::is_error),
        };
        match path.symlink_metadata() {
            Ok(_) if !overwrite => {
                return Err(refuse("it exists", "Choose another name, or set \"overwrite\"."));
            }
            Ok(old) if !old.is_file() || !read_file(path).is_ok_and(is_flow) => {
                return Err(refuse("what is there is not a valid flow", "Choose another name."));
            }
            _ => {}
        }
        let mut draft = tempfile::NamedTempFile::new_in(&folder).map_err(failed)?;
        draft.write_all(text.as_bytes()).map_err(failed)?;
        let saved = if overwrite { draft.persist(path) } else { draft.persist_noclobber(path) };
        saved.map(drop).map_err(|error| failed(error.error))
    }
}
