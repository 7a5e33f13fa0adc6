//! The read-only tools.

use std::path::Path;

use deskhand_base::{ErrorType, Result};
use deskhand_engine::config::{Config, NamedSecret};
use deskhand_engine::guard::kill_switch;
use deskhand_engine::guard::secrets::named;
use deskhand_engine::view::snapshot::DEFAULT_MAX_CHARS;
use deskhand_protocol::{Outcome, verbs};
use serde_json::{Value, json};

use super::arguments::invalid;
use super::points::Picture;
use super::reply::{REPLY_BYTES, pick};
use super::{Call, Reply, Toolbox, scratch_folder};

/// A character is at most six bytes of JSON.
const PAGE_CHARS: usize = REPLY_BYTES / 7;

const SELECTORS: &[&str] = &[
    "Button#Save: role and whole name, id or label",
    "#Save: any role",
    "Edit#*: any name",
    "Window#Save As >> Button#Save: inside",
    r#"filters: [nth=2] [value="x"] [name~="regex"] [has="Row 12"] [near="Total"] [checked] [!enabled]"#,
    "e12: a ref, not for saved flows",
    "ocr:Save: text in the pixels",
    "point:120,40: a pixel of the desktop or the page, as in boundingRect",
    "picture:120,40: in act, a pixel of the last picture that you were given",
    r#"on a web page also: css=a.next, role=button[name="Save"], text=Save, label=Email, testid=save"#,
];

impl Toolbox {
    pub(super) fn list_windows(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (listed, _) = self.perform(call.arguments.verb::<verbs::Windows>()?, call)?;
        let keys = ["title", "processName", "pid", "kind", "bounds", "focused"];
        Ok(Reply::json(json!({"windows": each(&json!(listed.windows), &keys)})))
    }

    pub(super) fn list_processes(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (listed, _) = self.perform(call.arguments.verb::<verbs::Processes>()?, call)?;
        Ok(Reply::json(json!({"processes": each(&json!(listed.processes), &["pid", "name"])})))
    }

    pub(super) fn inspect_window(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let mut verb: verbs::Snapshot = call.arguments.verb()?;
        let most = DEFAULT_MAX_CHARS as u32;
        verb.max_chars =
            Some(verb.max_chars.filter(|&count| count > 0).map_or(most, |count| count.clamp(100, most)));
        let (snapshot, outcome) = self.perform(verb, call)?;
        let warnings = outcome.warnings.iter().map(|warning| format!("warning: {warning}"));
        Ok(Reply::lines(&warnings.chain([snapshot.text]).collect::<Vec<_>>().join("\n")))
    }

    pub(super) fn find(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (found, outcome) = self.perform(call.arguments.verb::<verbs::Find>()?, call)?;
        let keys = ["ref", "selector", "controlType", "name", "value", "states", "boundingRect"];
        let elements = each(&json!(found.elements), &keys);
        Ok(answer(&outcome, json!({"count": found.elements.len(), "elements": elements})))
    }

    pub(super) fn get_text(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (read, outcome) = self.perform(call.arguments.verb::<verbs::Text>()?, call)?;
        let offset = call.arguments.count("offset").unwrap_or(0) as usize;
        let mut rest = read.text.chars().skip(offset);
        let text: String = rest.by_ref().take(PAGE_CHARS).collect();
        if !read.runs.is_empty() {
            return Ok(answer(&outcome, json!({"runs": read.runs})));
        }
        Ok(answer(&outcome, json!({"text": text, "nextOffset": rest.next().map(|_| offset + PAGE_CHARS)})))
    }

    pub(super) fn query(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (rows, outcome) = self.perform(call.arguments.verb::<verbs::Sql>()?, call)?;
        Ok(answer(&outcome, json!(rows)))
    }

    pub(super) fn ocr(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (read, outcome) = self.perform(call.arguments.verb::<verbs::Ocr>()?, call)?;
        let read = json!(read.details);
        let lines = each(&read["lines"], &["text", "boundingRect"]);
        Ok(answer(&outcome, json!({"lines": lines, "engine": read["engine"], "language": read["language"]})))
    }

    pub(super) fn capture_screenshot(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let folder = scratch_folder()?;
        let verb =
            verbs::Screenshot { output: folder.path().join("screenshot.png"), ..call.arguments.verb()? };
        let (saved, outcome) = self.perform(verb, call)?;
        let (picture, scale) = picture(&saved.path)?;
        self.picture = Some(Picture { area: saved.area, scale });
        Ok(Reply { pictures: vec![picture], ..answer(&outcome, json!({"scale": scale, "area": saved.area})) })
    }

    /// Needs the vision setting: a user consents by typing `deskhand locate`, but a model's call is no consent.
    pub(super) fn locate_by_vision(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        if !Config::load(&self.home())?.agent.vision_enabled {
            let settings = "endpoint, modelId and visionFallbackEnabled in agentSettings";
            let hint = format!("The user can set {settings} of {}.", self.home().config_file().display());
            return Err(invalid("Vision is off.", hint));
        }
        let ((), outcome) = self.perform(call.arguments.verb::<verbs::Locate>()?, call)?;
        Ok(answer(&outcome, pick(&json!(outcome), &["clickPoint", "confidence", "warningCode"])))
    }

    pub(super) fn get_capabilities(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let config = Config::load(&self.home())?;
        let backend = self.connect().map(|connection| match connection.engine.backend_name(self.surface) {
            "" => "unavailable: there is no desktop, and only web pages can be used".to_owned(),
            name => name.to_owned(),
        });
        let ocr =
            self.perform(verbs::Ocr { status: true, ..Default::default() }, call).map(|(read, _)| read.text);
        let secret = |it: &NamedSecret| json!({"text": format!("{{{{secret:{}}}}}", it.name), "anyField": it.any_field});
        let state = |state: Result<String>| state.unwrap_or_else(|error| format!("unavailable: {error}"));
        Ok(Reply::json(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "platform": std::env::consts::OS,
            "backend": state(backend),
            "ocr": state(ocr),
            "vision": config.agent.vision_enabled,
            "stopped": kill_switch::check(&self.home()).is_err(),
            "hasAllowlist": config.has_allowlist(),
            "secrets": named::all(&config, &self.caller).iter().map(secret).collect::<Vec<_>>(),
            "dryRun": self.defaults.dry_run,
            "actions": deskhand_flow::action_names().collect::<Vec<_>>(),
            "assertions": deskhand_flow::assertion_names().collect::<Vec<_>>(),
            "selectors": SELECTORS,
            "exampleFlow": {
                "testName": "Greet",
                "targetApp": "editor",
                "targetLock": true,
                "steps": [
                    {"action": "launch", "processPath": "editor"},
                    {
                        "action": "fill", "selector": "Edit#*", "text": "Hello {{name}}",
                        "assertions": [{"type": "text_contains", "selector": "Edit#*", "expected": "Hello"}],
                    },
                ],
            },
        })))
    }
}

/// A screenshot scaled to a size that models accept, and the scale.
pub(super) fn picture(path: &Path) -> Result<(Vec<u8>, f64)> {
    let file = std::fs::read(path)
        .map_err(|error| ErrorType::InternalError.because(format!("Cannot read the screenshot: {error}.")))?;
    let (picture, full, fitted) = deskhand_sight::fit_png(&file)?;
    Ok((picture, fitted as f64 / full as f64))
}

fn each(list: &Value, keys: &[&str]) -> Vec<Value> {
    list.as_array().into_iter().flatten().map(|item| pick(item, keys)).collect()
}

fn answer(outcome: &Outcome, mut members: Value) -> Reply {
    if !outcome.warnings.is_empty() {
        members["warnings"] = json!(outcome.warnings);
    }
    Reply::json(members)
}
