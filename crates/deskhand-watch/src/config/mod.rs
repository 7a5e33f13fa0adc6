//! The rules and settings of a config file.

pub mod edit;
mod notification;
mod rule;
pub mod schema;
mod source;
#[cfg(test)]
pub mod tests;
mod time_window;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use deskhand_base::text::{is_blank, quote};
use deskhand_base::{Error, ErrorType};
use deskhand_engine::config::{self, Config, Sections};
use deskhand_json::{self as json, Fault, Object, Value};

pub use self::notification::{Channel, Notification};
pub use self::rule::{Action, Code, Language, Names, Rule, Script};
pub use self::source::{Source, read_file};

const DEFAULT_TOGGLE: &str = "Ctrl+Alt+Shift+P";
const LONGEST_MS: u32 = 3_600_000;

#[derive(Clone, Debug)]
pub struct Settings {
    pub automation_enabled: bool,
    pub poll: Duration,
    pub toggle_hotkey: Option<String>,
    pub scripting_enabled: bool,
    pub script_timeout: Duration,
    pub plugins_enabled: bool,
    pub disabled_plugins: Vec<String>,
    pub confirm_timeout: Duration,
    pub toast_on_match: bool,
    pub default_webhook: Option<String>,
    pub include_timestamp: bool,
}

/// A valid config.
#[derive(Clone)]
pub struct RuleSet {
    /// The guards that the engine applies to this watcher's commands.
    pub guards: Config,
    pub settings: Settings,
    pub rules: Vec<Arc<Rule>>,
    /// The base folder for scripts and `plugins/`.
    pub folder: PathBuf,
    pub warnings: Vec<String>,
}

impl RuleSet {
    pub fn read(bytes: &[u8], path: &Path) -> json::Reading<Self> {
        json::read(bytes, |root| {
            let (guards, sections) = Config::interpret(root)?;
            let settings = Settings::read(&sections);
            let mut keys = HashSet::new();
            let mut rules = Vec::new();
            for (index, section) in sections.rules.iter().enumerate() {
                let Some(mut rule) = Rule::read(section, index, Some(&settings)) else { continue };
                if !keys.insert(rule.key.clone()) {
                    if let Some(id) = given(&section.rule, "id") {
                        let message = format!("Another rule has the id {}.", quote(&rule.key));
                        id.error(message, "Give each its own.");
                    }
                    rule.key = format!("{} ({})", rule.key, index + 1);
                }
                rules.push(Arc::new(rule));
            }
            let folder = path.parent().unwrap_or(path).to_owned();
            Some(Self { guards, settings, rules, folder, warnings: Vec::new() })
        })
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let reading = Self::read(bytes, path);
        let placed = |fault: &Fault| format!("{}:{fault}", path.display());
        match reading.value {
            Some(set) => Ok(Self { warnings: reading.faults.iter().map(placed).collect(), ..set }),
            None => {
                let errors: Vec<_> =
                    reading.faults.iter().filter(|fault| fault.is_error()).map(placed).collect();
                Err(ErrorType::InvalidParameter
                    .because(format!("The config cannot be used.\n{}", errors.join("\n"))))
            }
        }
    }

    pub fn running(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.rules.iter().filter(|rule| rule.is_on)
    }
}

impl Settings {
    fn read(sections: &Sections<'_>) -> Self {
        let setting = |key: &str| given(sections.settings.as_ref()?, key);
        let even_if_blank = |key: &str| sections.settings.as_ref()?.get(key);
        let default = |key: &str| given(sections.notification_defaults.as_ref()?, key);
        let flag = |value: Option<Value<'_>>, usual| value.and_then(|value| value.boolean()).unwrap_or(usual);
        let time = |key: &str, least: u32, usual: u32| {
            let millis = setting(key).and_then(|value| value.integer(least..=LONGEST_MS)).unwrap_or(usual);
            Duration::from_millis(millis.into())
        };
        let toggle = even_if_blank("toggleHotkey");
        let confirm_seconds = setting("confirmTimeoutSeconds").and_then(|value| value.integer(1..=86_400));
        Self {
            automation_enabled: flag(even_if_blank("automationEnabled"), true),
            poll: time("pollingIntervalMs", 50, 5_000),
            toggle_hotkey: toggle.map_or(Some(DEFAULT_TOGGLE.into()), |keys| config::hotkey(&keys)),
            scripting_enabled: flag(setting("scriptingEnabled"), false),
            script_timeout: time("defaultScriptTimeoutMs", 1, 5_000),
            plugins_enabled: flag(setting("pluginsEnabled"), false),
            disabled_plugins: setting("disabledPlugins").map(|list| texts(&list)).unwrap_or_default(),
            confirm_timeout: Duration::from_secs(confirm_seconds.unwrap_or(60).into()),
            toast_on_match: flag(default("toastOnRuleMatch"), false),
            default_webhook: default("defaultWebhookUrl").and_then(|url| notification::address(&url)),
            include_timestamp: flag(default("includeTimestamp"), true),
        }
    }

    /// The setting that keeps an action from running, if one does.
    pub fn forbids(&self, action: &Action) -> Option<&'static str> {
        match action {
            Action::RunScript(_) if !self.scripting_enabled => Some("settings.scriptingEnabled is not true"),
            Action::Plugin(_) if !self.plugins_enabled => Some("settings.pluginsEnabled is not true"),
            Action::Plugin(id) if self.disabled_plugins.iter().any(|off| off.eq_ignore_ascii_case(id)) => {
                Some("the plugin is in settings.disabledPlugins")
            }
            _ => None,
        }
    }
}

/// Treats a blank value as absent, because programs that save configs write `""` for an unset text.
fn given<'t>(object: &Object<'t>, key: &str) -> Option<Value<'t>> {
    object.get(key).filter(|value| !value.is_blank())
}

/// Reports each of `keys` that `chosen`, the value of the key `choice`, does not use. Each key lists the values that
/// do.
///
/// Without `choice` this is an error, since the default would do something else than was meant. With `choice` it is a
/// warning, because editors keep the fields of an earlier choice.
fn report_unused(object: &Object<'_>, choice: &str, chosen: &str, keys: &[(&str, &[&str])]) {
    for (key, users) in keys.iter().filter(|(_, users)| !users.contains(&chosen)) {
        let Some(value) = given(object, key) else { continue };
        let hint = format!("Write \"{choice}\": \"{}\", or remove \"{key}\".", users[0]);
        match given(object, choice) {
            Some(_) => value.warn(format!("{chosen} does not use \"{key}\"."), hint),
            None => value
                .error(format!("With no \"{choice}\" it is {chosen}, which does not use \"{key}\"."), hint),
        }
    }
}

fn text(object: &Object<'_>, key: &str) -> Option<String> {
    Some(given(object, key)?.string()?.trim().to_owned())
}

/// A list of texts, or one text with commas.
fn texts(value: &Value<'_>) -> Vec<String> {
    if !value.is_list() {
        let parts = value.string().map(parts);
        if parts.as_ref().is_some_and(Vec::is_empty) {
            value.error(format!("\"{}\" holds no name.", value.key()), "Give one, or remove it.");
        }
        return parts.unwrap_or_default();
    }
    let entry = |entry: &Value<'_>| {
        let text = entry.string()?.trim();
        if is_blank(text) {
            entry.error(format!("\"{}\" holds an empty text.", value.key()), "Remove it.");
        }
        Some(text.to_owned())
    };
    value.list().iter().filter_map(entry).collect()
}

fn parts(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|part| !is_blank(part)).map(str::to_owned).collect()
}
