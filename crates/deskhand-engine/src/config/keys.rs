//! The keys that each object of `config.json` may hold, and which of them are guards.

use deskhand_json::Keys;

const IN_SETTINGS: &str = "inside \"settings\"";
const IN_RULE: &str = "inside a rule";
const ALLOWLIST: &[(&str, &str)] = &[
    ("allowedProcesses", IN_SETTINGS),
    ("allowlist", "inside \"settings\", as \"allowedProcesses\""),
    ("processAllowlist", "inside \"settings\", as \"allowedProcesses\""),
];
const KILL_SWITCH: (&str, &str) = ("killSwitchHotkey", IN_SETTINGS);
const ORIGINS: (&str, &str) = ("allowedOrigins", IN_SETTINGS);
const AUTOMATION: (&str, &str) = ("automationEnabled", IN_SETTINGS);
const TARGET_LOCK: (&str, &str) = ("targetLock", "in a flow");

pub const TOP: Keys = Keys {
    known: &["$schema", "schemaVersion", "settings", "agentSettings", "rules"],
    guards: &[
        ("settings", "at the top"),
        ALLOWLIST[0],
        ALLOWLIST[1],
        ALLOWLIST[2],
        ORIGINS,
        KILL_SWITCH,
        AUTOMATION,
        TARGET_LOCK,
    ],
};

#[rustfmt::skip]
pub const SETTINGS: Keys = Keys {
    known: &[
        "automationEnabled", "pollingIntervalMs", "toggleHotkey", "killSwitchHotkey", "allowedProcesses", "logLevel",
        "scriptingEnabled", "defaultScriptTimeoutMs", "pluginsEnabled", "disabledPlugins", "timelineEnabled",
        "maxTimelineEvents", "persistTimeline", "notificationDefaults", "allowedOrigins", "confirmTimeoutSeconds",
        "keyFilter", "secrets", "evalEnabled", "allowedDebugHosts",
        // These belong to IdolClick's own window.
        "theme", "showPanelOnStart", "showExecutionCount", "clickRadar", "globalMouseNudge", "mode",
    ],
    guards: &[
        ("settings", "at the top"), ALLOWLIST[0], ALLOWLIST[1], ALLOWLIST[2], KILL_SWITCH, AUTOMATION, TARGET_LOCK,
        ("scriptingEnabled", IN_SETTINGS), ("pluginsEnabled", IN_SETTINGS), ("disabledPlugins", IN_SETTINGS),
        ("timelineEnabled", IN_SETTINGS), ("persistTimeline", IN_SETTINGS),
        ("dryRun", "inside a rule, or on the command line as --dry-run"), ORIGINS,
    ],
};

pub const SECRET: Keys = Keys { known: &["name", "anyField"], guards: &[] };

pub const NOTIFICATION_DEFAULTS: Keys =
    Keys { known: &["toastOnRuleMatch", "defaultWebhookUrl", "includeTimestamp"], guards: ALLOWLIST };

#[rustfmt::skip]
pub const AGENT_SETTINGS: Keys = Keys {
    known: &[
        "endpoint", "modelId", "apiKey", "maxTokens", "temperature", "systemPrompt", "visionFallbackEnabled",
        "visionConfidenceThreshold", "visionModelId", "timeoutSeconds",
    ],
    guards: ALLOWLIST,
};

#[rustfmt::skip]
pub const RULE: Keys = Keys {
    known: &[
        "id", "name", "enabled", "isRunning", "targetApp", "windowTitle", "elementType", "matchText", "useRegex",
        "excludeTexts", "region", "action", "keys", "script", "scriptLanguage", "notificationMessage", "pluginId",
        "notification", "scrollIntoView", "cooldownSeconds", "timeWindow", "requireFocus", "confirmBeforeAction",
        "alertIfContains", "dryRun", "maxExecutionsPerSession", "lastTriggered", "triggerCount",
    ],
    guards: &[
        ("enabled", IN_RULE), ("excludeTexts", IN_RULE), ("cooldownSeconds", IN_RULE), ("timeWindow", IN_RULE),
        ("requireFocus", IN_RULE), ("confirmBeforeAction", IN_RULE), ("alertIfContains", IN_RULE),
        ("dryRun", IN_RULE), ("maxExecutionsPerSession", IN_RULE), ALLOWLIST[0],
        // Without one of these a rule would run, match more, or click.
        ("isRunning", IN_RULE), ("targetApp", IN_RULE), ("windowTitle", IN_RULE), ("region", IN_RULE),
        ("action", IN_RULE),
    ],
};

pub const REGION: Keys = Keys { known: &["x", "y", "width", "height"], guards: &[] };

#[rustfmt::skip]
pub const NOTIFICATION: Keys = Keys {
    known: &[
        "type", "title", "message", "url", "scriptPath", "scriptLanguage", "timeoutMs", "onSuccess", "onFailure",
    ],
    guards: &[],
};
