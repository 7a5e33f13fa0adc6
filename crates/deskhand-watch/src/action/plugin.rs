//! Plugins: programs in any language, each in a folder of `plugins/` with a `plugin.json`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};
use deskhand_json::{self as json, Keys, Value};
use deskhand_os::files::read_capped;

use super::{Facts, Runner};

const MANIFEST: Keys = Keys {
    known: &["schemaVersion", "id", "name", "description", "version", "command", "timeoutMs"],
    guards: &[("timeoutMs", "at the top")],
};

pub struct Plugin {
    id: String,
    folder: PathBuf,
    /// The program and its arguments. No shell reads them.
    command: Vec<String>,
    limit: Option<Duration>,
}

impl Plugin {
    /// `folder` is the config's folder.
    pub fn find(id: &str, folder: &Path) -> Result<Self> {
        let plugins = folder.join("plugins");
        let (mut fitting, mut faults) = (Vec::new(), Vec::new());
        for folder in fs::read_dir(&plugins).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let path = folder.join("plugin.json");
            let Ok(bytes) = File::open(&path).and_then(read_capped) else { continue };
            let reading = json::read(&bytes, |root| Self::read(&root, &folder));
            fitting.extend(reading.value.filter(|plugin| plugin.id.eq_ignore_ascii_case(id)));
            let errors = reading.faults.iter().filter(|fault| fault.is_error());
            faults.extend(errors.map(|fault| format!(" {}:{fault}", path.display())));
        }
        let (id, plugins) = (quote(id), plugins.display());
        let (message, hint) = match fitting.len() {
            1 => return Ok(fitting.remove(0)),
            0 => (
                format!("No usable plugin in {plugins} has the id {id}.{}", faults.concat()),
                "A plugin is a folder there, with a plugin.json that gives its \"id\" and \"command\".",
            ),
            _ => (format!("Several plugins in {plugins} have the id {id}."), "Give each its own."),
        };
        Err(ErrorType::InvalidParameter.because(message).with_hint(hint))
    }

    fn read(root: &Value<'_>, folder: &Path) -> Option<Self> {
        let manifest = root.object(&MANIFEST)?;
        manifest.get("schemaVersion").map(|version| version.integer(1..=1));
        let words = manifest.get("command").map(|command| command.list()).unwrap_or_default();
        let command: Vec<_> = words.iter().filter_map(|word| Some(word.argument()?.to_owned())).collect();
        let Some(id) = manifest.get("id").filter(|_| !command.is_empty()) else {
            root.error(
                "A plugin needs \"id\" and \"command\".",
                "A command is like [\"python3\", \"main.py\"].",
            );
            return None;
        };
        let limit = manifest.get("timeoutMs").and_then(|limit| limit.integer(1..=3_600_000));
        let limit = limit.map(|millis| Duration::from_millis(millis.into()));
        Some(Self { id: id.string()?.to_owned(), folder: folder.to_owned(), command, limit })
    }

    /// The plugin gets the match as one line of JSON on standard input.
    pub fn run(&self, facts: &Facts, usual_limit: Duration, runner: &Runner<'_>) -> Result<()> {
        let Some((program, arguments)) = self.command.split_first() else { return Ok(()) };
        let own = Some(self.folder.join(program)).filter(|own| own.is_file());
        let mut command = runner.command(own.as_deref().unwrap_or(Path::new(program)), &self.folder);
        command.args(arguments);
        let input = format!("{}\n", ascii(&serde_json::json!(facts).to_string()));
        let what = format!("The plugin {}", quote(&self.id));
        runner.run(&what, command, input.into_bytes(), self.limit.unwrap_or(usual_limit))
    }
}

/// Escapes non-ASCII characters, because on Windows a program reads its input in the current code page.
fn ascii(json: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escaped).collect()
}
