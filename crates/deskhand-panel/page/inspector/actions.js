// Acts on the selected element, and offers what was done as a step of the flow.

import { problemOf } from "../api.js";
import { addStep } from "../flows/draft.js";
import { lastingOption } from "../shell/options.js";
import { onStatus } from "../shell/status.js";
import { badge, button, fill, h, set } from "../ui/dom.js";
import { duration } from "../ui/format.js";
import { changesView, problemView } from "../ui/problem.js";
import { describe } from "./inspection.js";

/** @import { ElementInfo, Outcome } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */

/**
 * @typedef {object} Verb
 * @property {string} label
 * @property {string} command The engine's name for it. In lower case it is a step's action.
 * @property {Record<string, unknown>} [fields] Of the command.
 * @property {Record<string, unknown>} [step] Of the step.
 * @property {string} [textField] The command's field for the text, if it takes one.
 * @property {string} [pattern] What an element must support for it to be offered.
 */

/** @type {Verb[]} */
const VERBS = [
  { label: "Click", command: "Click", fields: { button: "left", count: 1 } },
  { label: "Double-click", command: "Click", fields: { button: "left", count: 2 }, step: { clickCount: 2 } },
  { label: "Right-click", command: "Click", fields: { button: "right", count: 1 }, step: { button: "right" } },
  { label: "Hover", command: "Hover" },
  { label: "Focus", command: "Focus" },
  { label: "Reveal", command: "Reveal" },
  { label: "Check", command: "Check", pattern: "Toggle" },
  { label: "Uncheck", command: "Uncheck", pattern: "Toggle" },
  { label: "Expand", command: "Expand", pattern: "ExpandCollapse" },
  { label: "Collapse", command: "Collapse", pattern: "ExpandCollapse" },
  ...["up", "down"].map((direction) => ({
    label: `Scroll ${direction}`,
    command: "Scroll",
    fields: { direction, amount: 3 },
    step: { direction },
    pattern: "Scroll",
  })),
  { label: "Fill", command: "Fill", textField: "text" },
  { label: "Type", command: "Type", textField: "text" },
  { label: "Select", command: "Select", textField: "option" },
  { label: "Press keys", command: "Press", textField: "keys" },
];

/**
 * @param {Inspection} inspection
 * @param {() => string | undefined} processName
 */
export function actions(inspection, processName) {
  const subject = h("legend", {});
  const text = h("input", {
    "aria-label": "Text, option or keys",
    placeholder: "Text, option or keys",
    autocomplete: "off",
  });
  const background = lastingOption("background", "In the background", "Accessibility actions only: no pointer, no focus");
  const result = h("div", { class: "result", role: "status", "aria-label": "Result" });
  const buttons = VERBS.map((verb) => ({ verb, element: button(verb.label, () => act(verb)) }));
  const row = (/** @type {boolean} */ takesText) =>
    h(
      "div",
      { class: "buttons" },
      ...buttons.filter(({ verb }) => "textField" in verb === takesText).map((b) => b.element),
    );
  const form = h("fieldset", { hidden: true }, subject, row(false), text, row(true), background.label);

  /** @param {Verb} verb */
  async function act(verb) {
    const [typed, isSecret, application] = [text.value, text.type === "password", processName()];
    const fields = {
      selector: `e${inspection.selected}`,
      ...verb.fields,
      ...(verb.textField && { [verb.textField]: typed }),
    };
    for (const { element } of buttons) set(element, { "aria-disabled": true });
    fill(result, h("p", { class: "quiet" }, `${verb.label}…`));
    try {
      const outcome = await inspection.act({ [verb.command]: fields }, background.input.checked);
      const words = verb.textField && { text: isSecret && verb.textField === "text" ? "{{secret:PASSWORD}}" : typed };
      const step = { action: verb.command.toLowerCase(), selector: outcome.element?.selector, ...verb.step, ...words };
      fill(
        result,
        ...report(verb, outcome),
        step.selector && keepButton(step, application),
        changesView(outcome.changes ?? []),
      );
    } catch (error) {
      fill(result, problemView(problemOf(error)));
    }
    for (const { element } of buttons) set(element, { "aria-disabled": null });
    result.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {{ role: string, name?: string, label?: string, states?: string[], patterns?: string[] }} about */
  function offerFor(about) {
    fill(subject, `Act on ${describe(about)}`);
    const type = about.states?.includes("password") ? "password" : "text";
    // A password must not appear when another element is selected.
    if (text.type === "password" && type === "text") text.value = "";
    text.type = type;
    for (const { verb, element } of buttons) element.hidden = !!verb.pattern && !about.patterns?.includes(verb.pattern);
  }

  inspection.on(["selected"], () => {
    form.hidden = inspection.selected === null;
    offerFor(inspection.item(inspection.selected) ?? { role: `e${inspection.selected}` });
  });
  inspection.on(["target"], () => fill(result));
  onStatus((status) => status.background && Object.assign(background.input, { checked: true, disabled: true }));

  return {
    element: h("div", { class: "actions" }, form, result),
    /** @param {ElementInfo} info Of the selected element. */
    refine: ({ controlType: role, name, states, supportedPatterns: patterns }) =>
      offerFor({ role, name, label: inspection.item(inspection.selected)?.label, states, patterns }),
  };
}

/**
 * @param {Verb} verb
 * @param {Outcome} outcome
 */
function report({ label }, { route, effect, warnings, diagnostics }) {
  const verdict = effect ? badge(effect, effect === "confirmed" ? "good" : "info") : badge("nothing sent", "warn");
  const how = [route !== "none" && route, duration(diagnostics.durationMs)].filter(Boolean).join(", ");
  return [
    h("p", {}, h("strong", {}, label), " ", verdict, " ", h("span", { class: "quiet" }, how)),
    ...warnings.map((warning) => h("p", { class: "warning" }, warning)),
  ];
}

/**
 * @param {Record<string, unknown>} step
 * @param {string | undefined} application
 */
function keepButton(step, application) {
  const keep = button("Add to flow", () => {
    const wasAdded = addStep(step, application);
    keep.textContent = wasAdded ? "Added to the flow" : "Not added: the flow is not plain JSON";
    set(keep, { "aria-disabled": wasAdded });
  });
  return keep;
}
