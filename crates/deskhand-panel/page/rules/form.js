// The form of one rule. It returns only the edited fields, so all others stay as the file has them.

import { checkbox, field as labelledField, h } from "../ui/dom.js";
import { SECTIONS, isOn } from "./fields.js";

/** @import { Field, Rule } from "./fields.js" */
/** @typedef {{ field: Field, label: HTMLElement, read: () => unknown }} Control `read` returns null if it is empty. */

/**
 * @param {Rule} rule
 * @param {Rule} earlier An earlier result of `entered`, to restore.
 * @param {() => void} onEdit
 */
export function ruleForm(rule, earlier, onEdit) {
  const controlsFor = (/** @type {Rule} */ values) =>
    SECTIONS.map(({ fields }) => fields.map((field) => control(field, values[field.key])));
  const atFirst = readAll(controlsFor(rule).flat());
  const groups = controlsFor({ ...rule, ...earlier });
  const controls = groups.flat();
  const sections = SECTIONS.map(({ title }, index) =>
    h("fieldset", {}, h("legend", {}, title), ...groups[index].map(({ label }) => label)),
  );
  const element = h("div", { class: "rule-form" }, ...sections);

  function showFieldsOfAction() {
    const { action } = readAll(controls);
    for (const { field, label } of controls) label.hidden = !isUsed(field, action);
  }

  /** @returns {Rule} */
  function entered() {
    const values = Object.entries(readAll(controls));
    return Object.fromEntries(values.filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(atFirst[key])));
  }

  element.addEventListener("input", () => {
    showFieldsOfAction();
    onEdit();
  });
  showFieldsOfAction();
  return {
    element,
    entered,
    /** @returns {Rule} To merge into the rule. Null removes a key, also inside an object. */
    edits: () =>
      Object.fromEntries(Object.entries(entered()).map(([key, value]) => [key, replacing(rule[key], value)])),
    /** @returns {Rule} */
    edited: () => Object.fromEntries(Object.entries({ ...rule, ...entered() }).filter(([, value]) => value !== null)),
  };
}

/** @param {Field} field @param {unknown} action */
function isUsed(field, action) {
  return field.actions?.includes(String(action)) !== false;
}

/**
 * A field of another action counts as empty, so that a hidden value is not saved.
 * @param {Control[]} controls
 * @returns {Rule}
 */
function readAll(controls) {
  const action = controls.find(({ field }) => field.key === "action")?.read();
  return Object.fromEntries(controls.map(({ field, read }) => [field.key, isUsed(field, action) ? read() : null]));
}

/**
 * @param {unknown} old
 * @param {unknown} value
 */
function replacing(old, value) {
  if (!(old instanceof Object && value instanceof Object) || Array.isArray(value)) return value;
  return { ...Object.fromEntries(Object.keys(old).map((key) => [key, null])), ...value };
}

/**
 * @param {Field} field
 * @param {unknown} value
 * @returns {Control}
 */
function control(field, value) {
  const { kind = "text", hint: placeholder, choices = [] } = field;
  if (kind === "flag") {
    const { input, label } = checkbox(field.label);
    input.checked = isOn(value);
    return { field, label, read: () => input.checked };
  }
  const labelled = (/** @type {HTMLElement} */ input) => labelledField(field.label, input, kind);
  if (kind === "choice") {
    const fold = (/** @type {unknown} */ word) => String(word).toLowerCase().replace(/[-_ ]/g, "");
    const chosen = value ? (choices.find((choice) => fold(choice) === fold(value)) ?? String(value)) : choices[0];
    const options = [...new Set([...choices, chosen])].map((choice) =>
      h("option", { selected: choice === chosen }, choice),
    );
    const select = h("select", {}, ...options);
    return { field, label: labelled(select), read: () => select.value };
  }
  const attributes = { placeholder, spellcheck: "false", autocomplete: "off" };
  const input = ["text", "number"].includes(kind) ? h("input", attributes) : h("textarea", { ...attributes, rows: 1 });
  input.value =
    kind === "json" && value instanceof Object
      ? JSON.stringify(value)
      : [value ?? ""].flat().join(kind === "lines" ? "\n" : ", ");
  return { field, label: labelled(input), read: () => parse(input.value, kind) };
}

/**
 * An invalid number or JSON is sent as text, so that the server reports it and a typo never unsets the field.
 * @param {string} text
 * @param {Field["kind"]} kind
 */
function parse(text, kind) {
  if (!text.trim()) return null;
  if (kind === "lines") return text.split("\n").filter((line) => line.trim());
  if (kind === "number") return Number.isFinite(Number(text)) ? Number(text) : text;
  if (kind !== "json") return text;
  try {
    return JSON.parse(text) ?? text;
  } catch {
    return text;
  }
}
