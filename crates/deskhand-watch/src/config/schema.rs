//! The JSON Schema of `config.json`, from the tables that the reader uses.

use deskhand_engine::config::{
    AGENT_SETTINGS, NOTIFICATION, NOTIFICATION_DEFAULTS, REGION, RULE, SECRET, SETTINGS, TOP,
};
use deskhand_json::schema::{
    anything, boolean, choice, document, integer, list, number, object, text, texts,
};
use deskhand_tree::selector;
use serde_json::{Value, json};

use super::LONGEST_MS;
use super::notification::TYPES;
use super::rule::{Action, LANGUAGES, YEAR_SECONDS};

const ANY: std::ops::RangeInclusive<u32> = 0..=u32::MAX;

pub fn config_schema() -> Value {
    let members = [
        ("$schema", anything(), "Where an editor finds this schema."),
        ("schemaVersion", integer(0..=1), "The version of the format."),
        ("settings", settings(), "The guards, and what all rules share."),
        ("agentSettings", agent_settings(), "The model for the built-in agent and for vision."),
        ("rules", list(rule()), "What `deskhand watch` looks for, and what it then does."),
    ];
    document("deskhand config, version 1", object(&TOP, &[], &members))
}

fn secrets() -> Value {
    let members = [
        ("name", text(), "The name of the variable."),
        ("anyField", boolean(), "Whether it may go into fields that are not password fields."),
    ];
    let entry = json!({"anyOf": [text(), object(&SECRET, &["name"], &members)]});
    json!({"anyOf": [list(entry), {"type": "null"}]})
}

fn settings() -> Value {
    let key_filter = json!({"type": "object", "propertyNames": {"minLength": 1, "maxLength": 1}, "additionalProperties": text()});
    let mut members = vec![
        ("allowedProcesses", texts(), "The only processes that may be seen or operated. Empty allows all."),
        ("allowedOrigins", texts(), "The only origins that a web page may have. Empty allows all."),
        ("allowedDebugHosts", texts(), "The other machines whose browsers --connect may reach."),
        (
            "evalEnabled",
            boolean(),
            "Lets a model run scripts in a web page, which can read its cookies and passwords.",
        ),
        ("secrets", secrets(), "The environment variables that a model may type as {{secret:NAME}}."),
        ("killSwitchHotkey", text(), "The chord that stops everything. By default, Ctrl+Alt+Escape."),
        ("keyFilter", key_filter, "While `attach` runs: for a character, the text to type in its place."),
        ("automationEnabled", boolean(), "Whether rules act when `watch` starts. By default, true."),
        ("toggleHotkey", text(), "The chord that pauses and resumes rules."),
        ("pollingIntervalMs", integer(50..=LONGEST_MS), "How often rules look when no event prompts them."),
        (
            "confirmTimeoutSeconds",
            integer(1..=86_400),
            "How long a rule waits to be confirmed. By default, 60.",
        ),
        ("scriptingEnabled", boolean(), "Lets rules run scripts."),
        ("defaultScriptTimeoutMs", integer(1..=LONGEST_MS), "How long a script may run. By default, 5000."),
        ("pluginsEnabled", boolean(), "Lets rules run plugins."),
        ("disabledPlugins", texts(), "The ids of plugins that may not run."),
        ("logLevel", text(), "How much to tell in diagnostics: off, error, warn, info or debug."),
        ("timelineEnabled", boolean(), "Whether events go on the timeline."),
        (
            "maxTimelineEvents",
            integer(1..=1_000_000),
            "How many events the timeline keeps. By default, 1000.",
        ),
        ("persistTimeline", boolean(), "Whether the timeline outlasts a run."),
        ("notificationDefaults", notification_defaults(), "For all rules' notifications."),
    ];
    let unused =
        ["theme", "showPanelOnStart", "showExecutionCount", "clickRadar", "globalMouseNudge", "mode"];
    members.extend(unused.map(|key| (key, anything(), "IdolClick's. It has no effect.")));
    object(&SETTINGS, &[], &members)
}

fn notification_defaults() -> Value {
    let members = [
        ("toastOnRuleMatch", boolean(), "Show a toast whenever a rule acts."),
        ("defaultWebhookUrl", text(), "For a webhook that has no url."),
        ("includeTimestamp", boolean(), "Put the time in a notification. By default, true."),
    ];
    object(&NOTIFICATION_DEFAULTS, &[], &members)
}

fn agent_settings() -> Value {
    let members = [
        ("endpoint", text(), "The base address of an OpenAI-compatible API."),
        ("modelId", text(), "The model."),
        ("apiKey", text(), "Plain text. DESKHAND_API_KEY and the system's credential store are safer."),
        ("maxTokens", integer(ANY), "Passed on to the model. 0 is the server's own limit."),
        ("temperature", number(0..=2), "Passed on to the model."),
        ("systemPrompt", text(), "Added to the agent's instructions."),
        ("timeoutSeconds", integer(ANY), "How long to wait for one answer. By default, 120."),
        ("visionFallbackEnabled", boolean(), "Lets steps and agents send pictures to the endpoint."),
        (
            "visionConfidenceThreshold",
            number(0..=1),
            "The least confidence that is acted on. By default, 0.7.",
        ),
        ("visionModelId", text(), "The model that locates things in pictures. By default, modelId."),
    ];
    object(&AGENT_SETTINGS, &[], &members)
}

fn rule() -> Value {
    let share = |key| (key, number(0..=1), "As a share of the window.");
    let role = choice(selector::role_spellings().map(|(name, _)| name));
    let region = object(&REGION, REGION.known, &["x", "y", "width", "height"].map(share));
    let members = [
        ("id", text(), "Tells the rule from others when the file is edited."),
        ("name", text(), "For people."),
        ("enabled", boolean(), "By default, true."),
        ("isRunning", boolean(), "False pauses the rule. By default, true."),
        ("targetApp", texts(), "Process names, separated by commas. By default, every application."),
        ("windowTitle", text(), "Part of the window's title."),
        ("elementType", role, "The element's role. By default, Button."),
        ("matchText", texts(), "The element's names, separated by commas, or a regular expression."),
        ("useRegex", boolean(), "matchText is a regular expression."),
        ("excludeTexts", texts(), "An element whose name holds one of these does not match."),
        ("region", region, "The part of the window in which the element's centre must lie."),
        ("action", choice(Action::NAMES), "What the rule does. By default, Click."),
        ("keys", text(), "The chords, for SendKeys."),
        ("script", text(), "Code or a file's path, for RunScript."),
        ("scriptLanguage", language(), "The language of script."),
        ("notificationMessage", text(), "For ShowNotification and Alert."),
        ("pluginId", text(), "The plugin, for Plugin."),
        ("notification", notification(), "Sent when the rule has acted."),
        ("scrollIntoView", boolean(), "Also match what is scrolled away."),
        (
            "cooldownSeconds",
            number(0..=YEAR_SECONDS as u32),
            "The least time between two actions. By default, 2.",
        ),
        ("timeWindow", text(), "When the rule may act, as HH:mm-HH:mm."),
        ("requireFocus", boolean(), "Act only while the window has the focus."),
        ("confirmBeforeAction", boolean(), "Ask before each action."),
        ("alertIfContains", texts(), "Alert instead of acting if one of these texts is near the element."),
        ("dryRun", boolean(), "Say what would be done, and do nothing."),
        ("maxExecutionsPerSession", integer(ANY), "The most actions in one run of `watch`. 0 is no limit."),
        ("lastTriggered", text(), "When it last acted."),
        ("triggerCount", integer(ANY), "How often it has acted."),
    ];
    object(&RULE, &[], &members)
}

fn notification() -> Value {
    let members = [
        ("type", choice(TYPES), "By default, toast."),
        ("title", text(), "It may hold placeholders such as {RuleName}."),
        ("message", text(), "It may hold placeholders such as {MatchedText}."),
        ("url", text(), "The webhook's address."),
        ("scriptPath", text(), "The script's file."),
        ("scriptLanguage", language(), "The script's language."),
        ("timeoutMs", integer(0..=LONGEST_MS), "How long sending may take."),
        ("onSuccess", boolean(), "Send it when the action worked. By default, true."),
        ("onFailure", boolean(), "Send it when the action failed."),
    ];
    object(&NOTIFICATION, &[], &members)
}

fn language() -> Value {
    choice(LANGUAGES.map(|(name, _)| name))
}
