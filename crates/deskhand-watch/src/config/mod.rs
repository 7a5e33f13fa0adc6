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

use deskhand_base::text::quote;
use deskhand_base::{Error, ErrorType};
use deskhand_engine::config::{self, Config, Sections};
use deskhand_json as json;
use deskhand_json::{Fault, Object, Value};

pub use self::notification::{Channel, Notification};
pub use self::rule::{Action, Code, Language, Names, Rule, Script};
pub use self::source::{Source, read_file};

const USUAL_TOGGLE: &str = "Ctrl+Alt+Shift+P";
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

/// One good reading of a config.
#[derive(Clone)]
pub struct RuleSet {
    /// What the engine judges this watcher's commands by.
    pub guards: Config,
    pub settings: Settings,
    pub rules: Vec<Arc<Rule>>,
    /// Scripts and `plugins/` are found from here.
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
                        id.error(
                            format!("Another rule has the id {}.", quote(&rule.key)),
                            "Give each its own.",
                        );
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
        let default = |key: &str| given(sections.notification_defaults.as_ref()?, key);
        let flag = |value: Option<Value<'_>>, usual| value.and_then(|value| value.boolean()).unwrap_or(usual);
        let time = |key: &str, least: u32, usual: u32| {
            let millis = setting(key).and_then(|value| value.integer(least..=LONGEST_MS)).unwrap_or(usual);
            Duration::from_millis(millis.into())
        };
        let toggle = sections.settings.as_ref().and_then(|settings| settings.get("toggleHotkey"));
        let confirm_seconds = setting("confirmTimeoutSeconds").and_then(|value| value.integer(1..=86_400));
        Self {
            automation_enabled: flag(
                sections.settings.as_ref().and_then(|settings| settings.get("automationEnabled")),
                true,
            ),
            poll: time("pollingIntervalMs", 50, 5_000),
            toggle_hotkey: toggle.map_or(Some(USUAL_TOGGLE.into()), |keys| config::hotkey(&keys)),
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

/// Programs that save configs write `""` for a text that is unset.
fn given<'t>(object: &Object<'t>, key: &str) -> Option<Value<'t>> {
    object.get(key).filter(|value| !value.is_blank())
}

/// Reports those of `keys` that are not for `chosen`, the value of the key `choice`. Each comes with the values that use it.
///
/// With no `choice` its author forgot it, and the default would do something else. With one, it is only a warning,
/// because editors keep the fields of an earlier choice.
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
        if deskhand_base::text::is_blank(text) {
            entry.error(format!("\"{}\" holds an empty text.", value.key()), "Remove it.");
        }
        Some(text.to_owned())
    };
    value.list().iter().filter_map(entry).collect()
}

fn parts(text: &str) -> Vec<String> {
    text.split(',')
        .map(str::trim)
        .filter(|part| !deskhand_base::text::is_blank(part))
        .map(str::to_owned)
        .collect()
}
