// Acts on the selected element, and offers what was done as a step of the flow.

import { problemOf } from "../api.js";
import { addStep } from "../flows/draft.js";
import { lastingOption } from "../shell/options.js";
import { onStatus } from "../shell/status.js";
import { badge, button, fill, h, set } from "../ui/dom.js";
import { duration } from "../ui/format.js";
import { changesView, problemView } from "../ui/problem.js";
import { describe } from "./inspection.js";
import { loadVerbs } from "./verbs.js";

/** @import { ElementInfo, Outcome } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */
/** @import { Verb } from "./verbs.js" */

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
  const [plainRow, textRow] = [h("div", { class: "buttons" }), h("div", { class: "buttons" })];
  const form = h("fieldset", { hidden: true }, subject, plainRow, text, textRow, background.label);
  /** @type {{ verb: Verb, element: HTMLElement }[]} */
  let buttons = [];
  /** @type {string[] | undefined} */
  let patterns;

  async function addButtons() {
    buttons = (await loadVerbs()).map((verb) => ({ verb, element: button(verb.label, () => act(verb)) }));
    fill(plainRow, ...buttons.filter(({ verb }) => !verb.typed).map(({ element }) => element));
    fill(textRow, ...buttons.filter(({ verb }) => verb.typed).map(({ element }) => element));
    hideUnsupported();
  }

  function hideUnsupported() {
    for (const { verb, element } of buttons) {
      element.hidden = !!verb.definition.pattern && !patterns?.includes(verb.definition.pattern);
    }
  }

  /** @param {Verb} verb */
  async function act(verb) {
    const [typed, isSecret, application] = [text.value, text.type === "password", processName()];
    const { definition, element: key, fixed } = verb;
    const value = verb.typed?.kind === "names" ? [typed] : typed;
    const given = verb.typed && (verb.typed.required || typed !== "") && { [verb.typed.name]: value };
    const fields = { [key]: `e${inspection.selected}`, ...fixed, ...given };
    for (const { element } of buttons) set(element, { "aria-disabled": true });
    fill(result, h("p", { class: "quiet" }, `${verb.label}…`));
    try {
      const outcome = await inspection.act({ [definition.name]: fields }, background.input.checked);
      const selector = outcome.element?.selector;
      const hidden = isSecret && (verb.typed?.kind === "typed" || verb.typed?.kind === "content") && { [verb.typed.name]: "{{secret:PASSWORD}}" };
      const step = { action: definition.action, ...fields, [key]: selector, ...hidden };
      fill(
        result,
        ...report(verb, outcome),
        selector && keepButton(step, application),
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
    patterns = about.patterns;
    hideUnsupported();
  }

  inspection.on(["selected"], () => {
    form.hidden = inspection.selected === null;
    if (!form.hidden && buttons.length === 0) addButtons().catch((error) => fill(result, problemView(problemOf(error))));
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
function report({ label }, { route, effect, warnings, diagnostics, actions }) {
  if (actions) return [h("p", {}, h("strong", {}, "Actions: "), actions.join(", ") || "none")];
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
