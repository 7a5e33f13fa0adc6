// The fields of a rule that the form offers, in its order.

/**
 * @typedef {Record<string, unknown>} Rule As the config holds it.
 * @typedef {object} Field
 * @property {string} key
 * @property {string} label
 * @property {"text" | "number" | "flag" | "lines" | "code" | "json" | "choice"} [kind] Text, unless given.
 * @property {string} [hint] The default, or an example.
 * @property {string[]} [choices] The first is the default.
 * @property {string[]} [actions] The field is shown only for these actions.
 */

const ACTIONS = ["Click", "SendKeys", "RunScript", "ShowNotification", "Alert", "Plugin"];

/** @type {{ title: string, fields: Field[] }[]} */
export const SECTIONS = [
  {
    title: "When this appears",
    fields: [
      { key: "name", label: "Rule name" },
      { key: "targetApp", label: "Application", hint: "Process names, with commas" },
      { key: "matchText", label: "Element's text", hint: "OK, Yes" },
      { key: "elementType", label: "Role", hint: "Button" },
      { key: "windowTitle", label: "Window title holds", hint: "Any" },
      { key: "excludeTexts", label: "But not texts that hold", kind: "lines", hint: "One on each line" },
      { key: "useRegex", label: "The text is a regular expression", kind: "flag" },
      { key: "scrollIntoView", label: "Scroll it into view", kind: "flag" },
    ],
  },
  {
    title: "Do this",
    fields: [
      { key: "action", label: "Action", kind: "choice", choices: ACTIONS },
      { key: "keys", label: "Keys", hint: "Tab, Enter", actions: ["SendKeys"] },
      {
        key: "scriptLanguage",
        label: "Language",
        kind: "choice",
        choices: ["powershell", "csharp"],
        actions: ["RunScript"],
      },
      { key: "script", label: "Script", kind: "code", actions: ["RunScript"] },
      {
        key: "notificationMessage",
        label: "Message",
        hint: "{RuleName}: {MatchedText}",
        actions: ["ShowNotification", "Alert"],
      },
      { key: "pluginId", label: "Plugin", actions: ["Plugin"] },
    ],
  },
  {
    title: "Guardrails",
    fields: [
      { key: "cooldownSeconds", label: "Cooldown, in seconds", kind: "number", hint: "2" },
      { key: "maxExecutionsPerSession", label: "Most firings in a session", kind: "number", hint: "No limit" },
      { key: "timeWindow", label: "Only between", hint: "09:00-17:00" },
      { key: "alertIfContains", label: "Alert instead, if nearby text holds", kind: "lines", hint: "One on each line" },
      { key: "confirmBeforeAction", label: "Ask me first", kind: "flag" },
      { key: "requireFocus", label: "Only in the focused window", kind: "flag" },
      { key: "dryRun", label: "Only log what it would do", kind: "flag" },
    ],
  },
  {
    title: "More",
    fields: [
      {
        key: "region",
        label: "Region of the window, as JSON",
        kind: "json",
        hint: '{"x": 0, "y": 0.5, "width": 1, "height": 0.5}',
      },
      { key: "notification", label: "Notification, as JSON", kind: "json", hint: '{"type": "toast"}' },
    ],
  },
];

/**
 * A flag, which a config may also write as a word or a number.
 * @param {unknown} value
 * @param {boolean} [usual]
 */
export function isOn(value, usual = false) {
  return value === undefined || value === null
    ? usual
    : ["true", "1", "yes", "on"].includes(String(value).toLowerCase());
}
