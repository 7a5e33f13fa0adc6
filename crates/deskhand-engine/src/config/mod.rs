//! `config.json`. A file that cannot be understood stops everything: it never means "no guards".

mod allowlist;
mod home;
mod key_map;
mod keys;

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use deskhand_backend::keys::parse_chords;
use deskhand_backend::{Origin, Origins, Process, Progress};
use deskhand_base::text::is_variable_name;
use deskhand_base::{ErrorType, Result};
use deskhand_json as json;
use deskhand_json::{Object, Severity, Value};
use deskhand_os::Caller;
use deskhand_os::files::read_capped;
use deskhand_sight::{AgentSettings, ApiKey, Model, Skill};
use tracing::level_filters::LevelFilter;

use self::allowlist::Allowlist;
pub use self::home::Home;
pub use self::keys::{
    AGENT_SETTINGS, NOTIFICATION, NOTIFICATION_DEFAULTS, REGION, RULE, SECRET, SETTINGS, TOP,
};

#[rustfmt::skip]
const LOG_LEVELS: [(&str, LevelFilter); 6] = [
    ("off", LevelFilter::OFF), ("error", LevelFilter::ERROR), ("warn", LevelFilter::WARN), ("warning", LevelFilter::WARN),
    ("info", LevelFilter::INFO), ("debug", LevelFilter::DEBUG),
];

pub const TOO_NEW: &str = "This config is for a newer deskhand; this one reads version 1.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// A process must be on every list.
    allowlists: Vec<Allowlist>,
    pub origins: Origins,
    /// The other machines whose browsers `--connect` may reach.
    pub debug_hosts: Vec<String>,
    /// Whether a model may use `eval`.
    pub models_may_eval: bool,
    /// One chord, as the user wrote it.
    pub kill_switch_hotkey: Option<String>,
    /// What to type instead of each of these characters.
    pub key_filter: std::collections::BTreeMap<char, String>,
    /// The secrets that a model may type.
    pub secrets: Vec<NamedSecret>,
    pub agent: AgentSettings,
    pub timeline: TimelineSettings,
    pub log_level: Option<LevelFilter>,
    /// Each warning names the file and the position.
    pub warnings: Vec<String>,
}

/// The parts that only `watch` interprets. Their keys are checked here, for every command.
#[derive(Default)]
pub struct Sections<'t> {
    pub settings: Option<Object<'t>>,
    pub notification_defaults: Option<Object<'t>>,
    pub rules: Vec<RuleSection<'t>>,
}

pub struct RuleSection<'t> {
    pub rule: Object<'t>,
    pub region: Option<Object<'t>>,
    pub notification: Option<Object<'t>>,
}

impl<'t> RuleSection<'t> {
    pub fn of(value: &Value<'t>) -> Option<Self> {
        let rule = value.unchecked_object(&RULE)?;
        let region = rule.get("region").and_then(|region| region.unchecked_object(&REGION));
        let notification = rule.get("notification").and_then(|given| given.unchecked_object(&NOTIFICATION));
        Some(Self { rule, region, notification })
    }

    /// Each reader calls this once. An unknown key is more severe for a reader that would run the rule.
    pub fn report_unknown(&self, severity: Severity) {
        for object in std::iter::once(&self.rule).chain(&self.region).chain(&self.notification) {
            object.report_unknown(severity, &|_| None);
        }
    }
}

impl Config {
    /// With no file, the defaults.
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config_file();
        match File::open(&path).and_then(read_capped) {
            Ok(bytes) => Self::parse(&bytes, &path),
            // A link to nowhere is a config that went missing, not one that was never written.
            Err(error) if error.kind() == ErrorKind::NotFound && fs::symlink_metadata(&path).is_err() => {
                Ok(Self::default())
            }
            Err(error) => Err(ErrorType::InvalidParameter
                .because(format!("Cannot read the config {}: {error}.", path.display()))
                .with_hint("Make it readable, or remove it to run with no allowlist.")),
        }
    }

    /// The model that `home`'s config names. The model stops sending once the config names another, or none.
    pub fn model(home: &Home, skill: Skill, caller: &Caller, progress: &Progress) -> Result<Model> {
        let (file, home) = (home.config_file(), home.clone());
        Model::new(Box::new(move || Ok(Self::load(&home)?.agent)), skill, &file, caller, progress)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let reading = json::read(bytes, |root| {
            let (config, sections) = Self::interpret(root)?;
            sections.rules.iter().for_each(|rule| rule.report_unknown(Severity::Warning));
            Some(config)
        });
        let placed = |fault: &json::Fault| format!("{}:{fault}", path.display());
        if let Some(config) = reading.value {
            return Ok(Self { warnings: reading.faults.iter().map(placed).collect(), ..config });
        }
        let errors: Vec<_> = reading.faults.iter().filter(|fault| fault.is_error()).map(placed).collect();
        Err(ErrorType::InvalidParameter
            .because(format!("The config cannot be used.\n{}", errors.join("\n")))
            .with_hint("Nothing runs until it is mended, because it may hold guards."))
    }

    pub fn interpret(root: Value<'_>) -> Option<(Self, Sections<'_>)> {
        let top = root.object(&TOP)?;
        let (mut config, mut sections) = (Self::default(), Sections::default());
        if let Some(version) = top.get("schemaVersion")
            && version.integer(0..=u32::MAX).is_some_and(|version| version > 1)
        {
            version.error(TOO_NEW, "Update deskhand.");
        }
        if let Some(settings) = top.get("settings").and_then(|settings| settings.object(&SETTINGS)) {
            config.allowlists.extend(settings.get("allowedProcesses").map(|list| allowlist(&list)));
            config.origins = settings.get("allowedOrigins").map(|list| origins(&list)).unwrap_or_default();
            let hosts = settings.get("allowedDebugHosts").map(|list| list.list()).unwrap_or_default();
            config.debug_hosts =
                hosts.iter().filter_map(|host| Some(host.string()?.trim().to_owned())).collect();
            config.models_may_eval =
                settings.get("evalEnabled").and_then(|value| value.boolean()) == Some(true);
            config.kill_switch_hotkey = settings.get("killSwitchHotkey").and_then(|keys| hotkey(&keys));
            config.key_filter = settings.get("keyFilter").map(|map| key_map::read(&map)).unwrap_or_default();
            config.secrets =
                settings.get("secrets").iter().flat_map(Value::list).filter_map(secret).collect();
            config.log_level = settings.get("logLevel").and_then(|level| log_level(&level));
            config.timeline = TimelineSettings {
                enabled: settings.get("timelineEnabled").and_then(|value| value.boolean()),
                most_events: settings.get("maxTimelineEvents").and_then(|value| value.integer(1..=1_000_000)),
                persists: settings.get("persistTimeline").and_then(|value| value.boolean()),
            };
            sections.notification_defaults = settings
                .get("notificationDefaults")
                .and_then(|defaults| defaults.object(&NOTIFICATION_DEFAULTS));
            sections.settings = Some(settings);
        }
        if let Some(agent) = top.get("agentSettings").and_then(|agent| agent.object(&AGENT_SETTINGS)) {
            config.agent = agent_settings(&agent);
        }
        for (index, rule) in top.get("rules").iter().flat_map(Value::list).enumerate() {
            sections.rules.extend(RuleSection::of(&rule.in_part(&format!("rule {}", index + 1))));
        }
        Some((config, sections))
    }

    /// This config under the guards of `home`'s too. A file that is named on the command line can only narrow those.
    #[must_use]
    pub fn within(self, home: &Self) -> Self {
        Self {
            allowlists: [self.allowlists, home.allowlists.clone()].concat(),
            kill_switch_hotkey: home.kill_switch_hotkey.clone().or(self.kill_switch_hotkey),
            timeline: self.timeline.within(home.timeline),
            ..home.clone()
        }
    }

    /// Whether `allowedProcesses` lists anything. If it does not, everything is allowed.
    pub fn has_allowlist(&self) -> bool {
        self.allowlists.iter().any(|list| !list.is_empty())
    }

    pub fn allows(&self, process: &Process) -> bool {
        self.allowlists.iter().all(|list| list.allows(&process.name, process.path.as_deref()))
    }

    pub fn allows_program(&self, program: &Path) -> bool {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        self.allowlists.iter().all(|list| list.allows(&name, Some(program)))
    }
}

/// The level is not a guard, so a wrong one is only a warning.
fn log_level(value: &Value<'_>) -> Option<LevelFilter> {
    let given = value.string()?.trim();
    let level = LOG_LEVELS.iter().find(|(name, _)| given.eq_ignore_ascii_case(name)).map(|(_, level)| *level);
    if level.is_none() && !value.is_blank() {
        value.warn("\"logLevel\" names no level, and is ignored.", "Use off, error, warn, info or debug.");
    }
    level
}

fn allowlist(list: &Value<'_>) -> Allowlist {
    let mut patterns = Vec::new();
    for entry in list.list() {
        let Some(text) = entry.path() else { continue };
        let before = patterns.len();
        patterns.extend(text.split(',').map(str::trim).filter(|pattern| !pattern.is_empty()));
        if patterns.len() == before {
            let hint = "Name a process. To allow all of them, write \"allowedProcesses\": [].";
            entry.error("\"allowedProcesses\" holds an empty name.", hint);
        }
    }
    Allowlist::new(patterns)
}

fn origins(list: &Value<'_>) -> Origins {
    let origin = |entry: &Value<'_>| {
        let origin = Origin::pattern(entry.string()?);
        if origin.is_none() {
            let hint =
                "Write it like https://example.com, https://*.example.com, http://localhost:* or file://.";
            entry.error("\"allowedOrigins\" holds something that is not an origin.", hint);
        }
        origin
    };
    Origins::new(list.list().iter().filter_map(origin).collect())
}

fn secret(entry: Value<'_>) -> Option<NamedSecret> {
    let object = entry.to_json().is_object().then(|| entry.object(&SECRET)).flatten();
    let name = match &object {
        Some(object) => object.get("name").map_or(Some(""), |name| name.string()),
        None => entry.string(),
    }?;
    if !is_variable_name(name) {
        // The entry is not quoted, since it may be the secret itself.
        let hint = "Write the name of an environment variable, as \"PASSWORD\" or {\"name\": \"TOKEN\", \"anyField\": true}.";
        entry.error("\"secrets\" holds something that is not a name.", hint);
    }
    let any_field = object.and_then(|object| object.get("anyField")?.boolean()).unwrap_or(false);
    Some(NamedSecret { name: name.to_owned(), any_field })
}

/// Programs that save configs write `""` and 0 for what is unset.
fn agent_settings(agent: &Object<'_>) -> AgentSettings {
    let get = |key: &str| agent.get(key).filter(|value| !value.is_blank());
    let text = |key: &str| Some(get(key)?.string()?.trim().to_owned());
    let count = |key: &str| get(key)?.integer(0..=u32::MAX).filter(|&count| count > 0);
    let default = AgentSettings::default();
    AgentSettings {
        endpoint: text("endpoint"),
        model_id: text("modelId"),
        api_key: text("apiKey").and_then(|key| ApiKey::new(&key)),
        max_tokens: count("maxTokens"),
        temperature: get("temperature").and_then(|value| value.number(0.0..=2.0)),
        system_prompt: text("systemPrompt"),
        timeout: count("timeoutSeconds")
            .map_or(default.timeout, |seconds| Duration::from_secs(seconds.into())),
        vision_enabled: get("visionFallbackEnabled").and_then(|value| value.boolean()).unwrap_or(false),
        vision_threshold: get("visionConfidenceThreshold")
            .and_then(|value| value.number(0.0..=1.0))
            .unwrap_or(default.vision_threshold),
        vision_model_id: text("visionModelId"),
    }
}

/// One chord, or `None` for an empty text.
pub fn hotkey(value: &Value<'_>) -> Option<String> {
    let text = value.string().map(str::trim).filter(|text| !text.is_empty())?;
    let hint = "Write one chord, such as Ctrl+Alt+Escape.";
    match parse_chords(text) {
        Ok(chords) if chords.len() == 1 => return Some(text.to_owned()),
        Ok(_) => value.error(format!("\"{}\" holds several chords.", value.key()), hint),
        Err(error) => value.refuse(&error),
    }
    None
}

/// An entry of `settings.secrets`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedSecret {
    pub name: String,
    /// Whether the secret may go into fields other than password fields.
    pub any_field: bool,
}

/// What a config says about the timeline. What it leaves out is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimelineSettings {
    pub enabled: Option<bool>,
    pub most_events: Option<u32>,
    /// Whether events outlive the process that recorded them.
    pub persists: Option<bool>,
}

impl TimelineSettings {
    /// The file is shared, so another config may keep less of its own events, and never remove others'.
    #[must_use]
    pub fn within(self, home: Self) -> Self {
        let both = |one: Option<bool>, other: Option<bool>| Some(one != Some(false) && other != Some(false));
        Self {
            enabled: both(self.enabled, home.enabled),
            persists: both(self.persists, home.persists),
            ..home
        }
    }

    pub fn is_enabled(self) -> bool {
        self.enabled.unwrap_or(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Result<Config> {
        Config::parse(json.as_bytes(), Path::new("config.json"))
    }

    #[test]
    fn no_file_allows_everything_and_an_unreadable_one_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        assert!(Config::load(&home).unwrap().allows_program(Path::new("anything")));
        fs::create_dir(home.config_file()).unwrap();
        assert!(Config::load(&home).unwrap_err().message.contains("config.json"));
    }

    #[test]
    fn whatever_could_drop_a_guard_is_an_error_with_its_place() {
        for (json, place) in [
            (r#"{"settings": {"allowedProcess": ["a"]}}"#, "1:15"),
            (r#"{"settings": {"allowedApps": ["a"]}}"#, "1:15"),
            (r#"{"settings": {"allowlist": ["a"]}}"#, "1:15"),
            (r#"{"setings": {"allowedProcesses": ["a"]}}"#, "1:2"),
            (r#"{"allowedProcesses": ["a"]}"#, "1:2"),
            (r#"{"settings": {"allowedProcesses": [" "]}}"#, "1:36"),
            (r#"{"settings": {"allowedProcesses": [{}]}}"#, "1:36"),
            (r#"{"settings": {"killSwitchHotkey": "Ctrl+Alt+Escap"}}"#, "1:35"),
            (r#"{"settings": {"keyFilter": {"ab": "c"}}}"#, "1:35"),
            (r#"{"settings": {"keyFilter": {"a": "\n"}}}"#, "1:34"),
            (r#"{"settings": {"keyFilter": {"a": "", "a": "b"}}}"#, "1:43"),
            (r#"{"settings": {"secrets": ["p@ss word"]}}"#, "1:27"),
            (r#"{"settings": {"secrets": [{"anyField": true}]}}"#, "1:27"),
            (r#"{"settings": {"timelineEnabld": false}}"#, "1:15"),
            (r#"{"settings": []}"#, "1:14"),
            (r#"{"rules": [{"dryRn": true}]}"#, "1:13"),
            (r#"{"schemaVersion": 2}"#, "1:19"),
            ("", "1:1"),
        ] {
            let error = parse(json).unwrap_err();
            assert!(error.message.contains(&format!("config.json:{place}: error")), "{json}: {error}");
        }
    }

    #[test]
    fn other_unknown_keys_only_warn() {
        let config =
            parse(r#"{"Settings": {"Theme": "dark", "logLevl": 1, "AllowedProcesses": "a, b"}}"#).unwrap();
        assert_eq!(config.warnings.len(), 1);
        assert!(config.warnings[0].contains("Did you mean \"logLevel\"?"));
        assert_eq!(["a", "b", "c"].map(|name| config.allows_program(Path::new(name))), [true, true, false]);
    }
}
