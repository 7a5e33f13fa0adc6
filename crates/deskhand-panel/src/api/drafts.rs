//! Unsaved edits. The server stores them because browser storage is per port, and the panel's port changes.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Home;
use deskhand_os::files::write_atomically;
use deskhand_os::lock;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{App, Call, Reply};

const VERSION: u64 = 1;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Flow,
    Rule,
    Options,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Change {
    name: Name,
    /// In milliseconds. Requests may arrive out of order, and the latest change wins.
    changed_at: u64,
    value: Value,
}

/// The argument is a draft's name. The reply is `null` if there is no such draft.
pub fn get(app: &App, call: &Call) -> Result<Reply> {
    read(&file(&app.home, call.arguments()?)).map(Reply::Json)
}

pub fn keep(app: &App, call: &Call) -> Result<Reply> {
    static WRITING: Mutex<()> = Mutex::new(());
    let Change { name, changed_at, value } = call.arguments()?;
    let (file, _guard) = (file(&app.home, name), lock(&WRITING));
    if read(&file)?["changedAt"].as_u64().is_none_or(|stored| stored < changed_at) {
        file.parent().map_or(Ok(()), Home::create_private)?;
        let draft = json!({"schemaVersion": VERSION, "changedAt": changed_at, "value": value});
        write_atomically(&file, draft.to_string().as_bytes())
            .map_err(|error| failure(&file, &error.to_string(), Home::UNWRITABLE))?;
    }
    Ok(Reply::DONE)
}

fn file(home: &Home, name: Name) -> PathBuf {
    home.state().join("drafts").join(match name {
        Name::Flow => "flow.json",
        Name::Rule => "rule.json",
        Name::Options => "options.json",
    })
}

/// A file that cannot be parsed is an error, so that it is never overwritten.
fn read(file: &Path) -> Result<Value> {
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Value::Null),
        read => read.map_err(|error| failure(file, &error.to_string(), "Make it readable, or remove it."))?,
    };
    let draft =
        serde_json::from_slice::<Value>(&bytes).ok().filter(|draft| draft["schemaVersion"] == VERSION);
    draft.ok_or_else(|| {
        failure(file, "it is damaged, or from a newer deskhand", "Update deskhand, or remove the file.")
    })
}

fn failure(file: &Path, cause: &str, hint: &str) -> Error {
    ErrorType::InternalError
        .because(format!("Cannot use the draft {}: {cause}.", file.display()))
        .with_hint(hint)
}
