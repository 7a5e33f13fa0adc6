//! One rule. A value that cannot be understood is an error, and never falls back on its default.

use std::path::PathBuf;
use std::time::Duration;

use deskhand_backend::keys;
use deskhand_base::Role;
use deskhand_base::text::{digest, excerpt, fold};
use deskhand_engine::config::RuleSection;
use deskhand_json::{Object, Severity, Value};
use deskhand_tree::selector;
use jiff::Timestamp;
use regex::{Regex, RegexBuilder};

use super::time_window::TimeWindow;
use super::{Notification, Settings, given, parts, report_unused, text, texts};

pub(super) const YEAR_SECONDS: f64 = 365.0 * 86_400.0;
pub(super) const LANGUAGES: [(&str, Language); 4] = [
    ("powershell", Language::PowerShell),
    ("csharp", Language::CSharp),
    ("pwsh", Language::PowerShell),
    ("c#", Language::CSharp),
];

#[derive(Clone, Debug)]
pub struct Rule {
    /// Identifies the rule's counters across edits: its id, else its name, else a digest of its match and action.
    pub key: String,
    pub name: String,
    pub is_on: bool,
    /// Empty for any application.
    pub apps: Vec<String>,
    /// Folded, like `excluded`.
    pub title: Option<String>,
    pub role: Option<Role>,
    pub names: Names,
    pub excluded: Vec<String>,
    /// Left, top, width and height, as shares of the window.
    pub region: Option<[f64; 4]>,
    pub scroll_into_view: bool,
    pub action: Action,
    pub notification: Option<Notification>,

    pub cooldown: Duration,
    pub time_window: Option<TimeWindow>,
    pub require_focus: bool,
    pub confirm: bool,
    pub alert_texts: Vec<String>,
    pub dry_run: bool,
    pub most_executions: Option<u32>,

    pub earlier_count: u32,
    pub last_triggered: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub enum Names {
    /// Names, folded by `text::fold`.
    Any(Vec<String>),
    Pattern(Regex),
}

#[derive(Clone, Debug)]
pub enum Action {
    Click,
    SendKeys(String),
    RunScript(Script),
    ShowNotification(Option<String>),
    Alert(Option<String>),
    Plugin(String),
}

#[derive(Clone, Debug)]
pub struct Script {
    pub code: Code,
    pub language: Language,
}

#[derive(Clone, Debug)]
pub enum Code {
    Inline(String),
    File(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    PowerShell,
    CSharp,
}

impl Rule {
    /// `settings` is `None` when a rule is checked without its config.
    pub fn read(section: &RuleSection<'_>, index: usize, settings: Option<&Settings>) -> Option<Self> {
        let object = &section.rule;
        let flag = |key: &str, usual| object.get(key).and_then(|value| value.boolean()).unwrap_or(usual);
        let list = |key: &str| given(object, key).map(|value| texts(&value)).unwrap_or_default();
        let count = |key: &str| object.get(key).and_then(|value| value.integer(0..=u32::MAX));
        let (id, name) = (text(object, "id"), text(object, "name"));
        let key = id.clone().or(name.clone());
        let name = name.or(id).unwrap_or_else(|| format!("rule {}", index + 1));
        let is_on = flag("enabled", true) & flag("isRunning", true);
        // A rule that is switched off may be unfinished.
        section.report_unknown(if is_on { Severity::Error } else { Severity::Warning });
        let lacks = |key: &str, hint: &str| {
            if is_on {
                object.whole().error(format!("The rule has no \"{key}\"."), hint);
            }
        };
        let names = names(object, flag("useRegex", false));
        if matches!(&names, Some(Names::Any(names)) if names.is_empty()) {
            lacks("matchText", "Give the element's name. For any name, give \".*\" with \"useRegex\": true.");
        }
        let action = Action::read(object, &lacks);
        if let Some(action) = action.as_ref().filter(|_| is_on) {
            report_unused(object, "action", action.name(), Action::KEYS);
        }
        let cooldown = object.get("cooldownSeconds").and_then(|value| value.number(0.0..=YEAR_SECONDS));
        let mut rule = Self {
            key: key.unwrap_or_default(),
            name,
            is_on,
            apps: list("targetApp"),
            title: text(object, "windowTitle").map(|title| fold(&title)),
            role: given(object, "elementType").map_or(Some(Role::Button), |value| role(&value)),
            excluded: list("excludeTexts").iter().map(|text| fold(text)).collect(),
            region: section.region.as_ref().and_then(region),
            scroll_into_view: flag("scrollIntoView", false),
            notification: section.notification.as_ref().and_then(|given| Notification::read(given, settings)),
            cooldown: Duration::from_secs_f64(cooldown.unwrap_or(2.0)),
            time_window: given(object, "timeWindow").and_then(|value| time_window(&value)),
            require_focus: flag("requireFocus", false),
            confirm: flag("confirmBeforeAction", false),
            alert_texts: list("alertIfContains"),
            dry_run: flag("dryRun", false),
            most_executions: count("maxExecutionsPerSession").filter(|&most| most > 0),
            earlier_count: count("triggerCount").unwrap_or(0),
            last_triggered: given(object, "lastTriggered").and_then(|value| moment(&value)),
            names: names?,
            action: action?,
        };
        if rule.key.is_empty() {
            let identity = (&rule.apps, &rule.title, rule.role, &rule.names, rule.action.name());
            rule.key = digest(format!("{identity:?}").bytes());
        }
        if let Some(apps) = object.get("targetApp").filter(|apps| apps.list().is_empty()) {
            apps.error("\"targetApp\" holds no name.", "Give one, or remove it.");
        }
        if is_on && rule.apps.is_empty() && rule.title.is_none() {
            object.whole().warn("The rule applies to every application.", "Give \"targetApp\" to narrow it.");
        }
        if let Some(cause) = settings.and_then(|settings| settings.forbids(&rule.action)).filter(|_| is_on) {
            let hint = "Change that setting, or the rule's action.";
            object.whole().warn(format!("The rule will not act: {cause}."), hint);
        }
        Some(rule)
    }
}

impl Action {
    pub(super) const NAMES: [&str; 6] =
        ["Click", "SendKeys", "RunScript", "ShowNotification", "Alert", "Plugin"];

    /// Keys that only some actions use.
    const KEYS: &[(&str, &[&str])] = &[
        ("keys", &["SendKeys"]),
        ("script", &["RunScript"]),
        ("pluginId", &["Plugin"]),
        ("notificationMessage", &["ShowNotification", "Alert"]),
    ];

    fn read(object: &Object<'_>, lacks: &dyn Fn(&str, &str)) -> Option<Self> {
        let choices = Self::NAMES.map(|name| (name, name));
        let needed = |key: &str, hint: &str| {
            if given(object, key).is_none() {
                lacks(key, hint);
            }
            text(object, key).unwrap_or_default()
        };
        Some(match object.get("action").map_or(Some("Click"), |value| value.choice(&choices))? {
            "SendKeys" => {
                let keys = needed("keys", "Give chords, such as \"Tab, Enter\".");
                if let (Some(value), Err(error)) = (given(object, "keys"), keys::parse_chords(&keys)) {
                    value.refuse(&error);
                }
                Self::SendKeys(keys)
            }
            "RunScript" => Self::RunScript(Script::new(
                Code::of(needed("script", "Give code, or a file's path.")),
                object,
            )),
            "ShowNotification" => Self::ShowNotification(text(object, "notificationMessage")),
            "Alert" => Self::Alert(text(object, "notificationMessage")),
            "Plugin" => Self::Plugin(needed("pluginId", "Give the id in the plugin's plugin.json.")),
            _ => Self::Click,
        })
    }

    pub const fn name(&self) -> &'static str {
        Self::NAMES[match self {
            Self::Click => 0,
            Self::SendKeys(_) => 1,
            Self::RunScript(_) => 2,
            Self::ShowNotification(_) => 3,
            Self::Alert(_) => 4,
            Self::Plugin(_) => 5,
        }]
    }

    /// Whether the action sends input to the application.
    pub const fn is_input(&self) -> bool {
        matches!(self, Self::Click | Self::SendKeys(_))
    }
}

impl Code {
    fn of(script: String) -> Self {
        let lower = script.to_lowercase();
        let is_path = [".ps1", ".cs", ".csx"].iter().any(|ending| lower.ends_with(ending))
            && !script.contains(['\n', ';', '&', '|', '$', '"', '>'])
            && !script.starts_with(". ");
        if is_path { Self::File(script.into()) } else { Self::Inline(script) }
    }
}

impl Script {
    /// The language comes from `object`, or else from the file's extension.
    pub fn new(code: Code, object: &Object<'_>) -> Self {
        use Language::{CSharp, PowerShell};
        let ending = match &code {
            Code::File(path) => path.extension().unwrap_or_default().to_ascii_lowercase(),
            Code::Inline(_) => Default::default(),
        };
        let usual = if ending == "cs" || ending == "csx" { CSharp } else { PowerShell };
        let language = given(object, "scriptLanguage").and_then(|value| value.choice(&LANGUAGES));
        Self { code, language: language.unwrap_or(usual) }
    }
}

fn names(object: &Object<'_>, is_regex: bool) -> Option<Names> {
    let Some(value) = given(object, "matchText") else { return Some(Names::Any(Vec::new())) };
    if !is_regex {
        let names = if value.is_list() { texts(&value) } else { parts(value.string()?) };
        return Some(Names::Any(names.iter().map(|name| fold(name)).collect()));
    }
    let pattern = RegexBuilder::new(value.string()?).case_insensitive(true).build();
    let explain = |error: &regex::Error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let hint = "Mend it, or remove \"useRegex\" to match plain names.";
        value.error(format!("\"matchText\" is not a regular expression: {cause}."), hint);
    };
    pattern.inspect_err(explain).ok().map(Names::Pattern)
}

fn role(value: &Value<'_>) -> Option<Role> {
    value.choice(&selector::role_spellings().collect::<Vec<_>>()).flatten()
}

fn region(object: &Object<'_>) -> Option<[f64; 4]> {
    let share = |key: &str| {
        if object.get(key).is_none() {
            object
                .whole()
                .error(format!("The region has no \"{key}\"."), "Give x, y, width and height, from 0 to 1.");
        }
        object.get(key)?.number(0.0..=1.0)
    };
    let [x, y, width, height] = ["x", "y", "width", "height"].map(share);
    let region = [x?, y?, width?, height?];
    if region[2] * region[3] == 0.0 {
        object.whole().error("The region is empty.", "Give it a width and a height, or remove it.");
    }
    Some(region)
}

fn time_window(value: &Value<'_>) -> Option<TimeWindow> {
    let text = value.string()?;
    let window = TimeWindow::parse(text);
    if window.is_none() {
        let hint = "Write two different times as HH:mm-HH:mm, such as 09:00-17:00 or 22:00-06:00.";
        value
            .error(format!("\"timeWindow\" holds {}, which is not a span of time.", excerpt(text, 40)), hint);
    }
    window
}

/// .NET writes a local time with or without its offset.
fn moment(value: &Value<'_>) -> Option<Timestamp> {
    let text = value.string()?;
    let local =
        || text.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::system()).ok();
    let moment = text.parse().ok().or_else(|| Some(local()?.timestamp()));
    if moment.is_none() {
        let hint = "Write it like 2026-03-02T10:15:00Z, or remove it.";
        value.warn("\"lastTriggered\" is not a time, and is ignored.", hint);
    }
    moment
}
