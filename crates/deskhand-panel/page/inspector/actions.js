// Acts on the selected element or checks it, and shows the outcome.

import { ask } from "../api.js";
import { chosenDesktop } from "../shell/desktop.js";
import { lastingOption } from "../shell/options.js";
import { onStatus } from "../shell/status.js";
import { changeDetector, fill, h, segments, set } from "../ui/dom.js";
import { changesView, showError } from "../ui/problem.js";
import { assertionForm } from "./assertion.js";
import { verbButtons } from "./buttons.js";
import { describe } from "./inspection.js";
import { stepOffer, verdictView } from "./outcome.js";
import { selectionForm } from "./selection.js";

/** @import { ElementInfo, Rect } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */
/** @import { Definition } from "./verbs.js" */
/** @import { stepTarget } from "./window-names.js" */

/**
 * @typedef {object} Order A command for the selected element.
 * @property {string} label
 * @property {string} verb
 * @property {string} element The argument for the element.
 * @property {Record<string, unknown>} fields The other arguments.
 * @property {string} [point] A `point:` selector, in the place of the element.
 * @property {string} [secretKey] The argument that holds a password.
 */

/**
 * @typedef {{ role: string, name?: string, label?: string, value?: string | null, states?: string[],
 *   patterns?: string[], bounds?: Rect | null }} Subject What is known of the selected element.
 */

/**
 * @param {Inspection} inspection
 * @param {() => ReturnType<typeof stepTarget> | undefined} targetForStep
 */
export function actions(inspection, targetForStep) {
  const legend = h("legend", {});
  const background = lastingOption("background", "In the background", "Accessibility actions only: no pointer, no focus");
  const result = h("div", { class: "result", role: "status", "aria-label": "Result" });
  const [buttons, assertion] = [verbButtons(inspection, perform), assertionForm(perform)];
  const forms = [buttons.element, selectionForm(perform), assertion.element];
  const showForm = (/** @type {number} */ chosen) => {
    for (const [index, form] of forms.entries()) form.hidden = index !== chosen;
  };
  const kinds = segments("What to do", ["Action", "Selection", "Assertion"], showForm);
  const form = h("fieldset", { hidden: true }, legend, kinds, ...forms, background.label);
  const hasNewSubject = changeDetector();
  /** Counts the selections, so that an outcome can tell whether it is still about the selected element. */
  let selections = 0;
  let [isDefined, isBusy] = [false, false];

  async function define() {
    /** @type {Definition[]} */
    const definitions = await ask("verbs");
    if (isDefined) return;
    isDefined = true;
    buttons.define(definitions);
    assertion.define(definitions);
  }

  /** @param {boolean} busy */
  function setBusy(busy) {
    isBusy = busy;
    for (const button of form.querySelectorAll("button")) set(button, { "aria-disabled": busy || null });
  }

  /** @param {Order} order */
  async function perform(order) {
    if (isBusy) return;
    setBusy(true);
    fill(result, h("p", { class: "quiet" }, `${order.label}…`));
    await outcomeOf(order).then(
      (content) => fill(result, ...content),
      (error) => showError(result, error),
    );
    setBusy(false);
  }

  /** @param {Order} order */
  async function outcomeOf({ label, verb, element, fields, point, secretKey }) {
    // These are read first, because the action may rename the element and its window.
    const [selection, desktop, target] = [selections, chosenDesktop(), targetForStep()];
    const aimed = point ?? (inspection.selected === null ? null : `e${inspection.selected}`);
    if (aimed === null) return [h("p", { class: "warning" }, "Select an element, or give a position as point:X,Y.")];
    const found = point ? null : await inspection.execute({ find: { selector: aimed } }, {});
    if (selection !== selections) return [h("p", { class: "warning" }, "Nothing was sent: the selection has changed.")];
    const selector = found?.elements?.[0]?.selector ?? aimed;

    const [command, isAssertion] = [{ [verb]: { [element]: aimed, ...fields } }, verb === "assert"];
    const outcome = await (isAssertion
      ? inspection.execute(command, { atOnce: true })
      : inspection.act(command, background.input.checked));
    const kept = { [verb]: { [element]: selector, ...fields, ...(secretKey && { [secretKey]: "" }) } };
    const secret = secretKey ? "PASSWORD" : null;
    const offer =
      target && selection === selections && !outcome.actions
        ? stepOffer({ command: kept, app: target.app, windowTitle: target.windowTitle, secret }, desktop, target.isAmbiguous)
        : [];
    return [...verdictView(label, selector, outcome, isAssertion), ...offer, changesView(outcome.changes ?? [])];
  }

  /** @param {Subject} subject */
  function offerFor(subject) {
    fill(legend, `Act on ${describe(subject)}`);
    buttons.offerFor(subject);
    assertion.offerFor(subject);
  }

  inspection.on(["selected"], () => {
    const { selected, spot } = inspection;
    form.hidden = selected === null && spot === null;
    if (!hasNewSubject([selected, spot])) return;
    selections++;
    // Otherwise "Add to flow" would add a step for an element that is no longer selected.
    if (!isBusy) fill(result);
    if (!form.hidden && !isDefined) define().catch((error) => showError(result, error));
    buttons.reset();
    assertion.reset();
    offerFor(inspection.item(selected) ?? { role: selected === null ? "a point" : `e${selected}` });
  });
  inspection.on(["target"], () => fill(result));
  onStatus((status) => status.background && Object.assign(background.input, { checked: true, disabled: true }));
  showForm(0);

  return {
    form: h("div", { class: "actions" }, form),
    result,
    /** @param {ElementInfo} info Of the selected element. */
    refine({ controlType: role, name, value, states, supportedPatterns: patterns, boundingRect: bounds }) {
      offerFor({ role, name, label: inspection.item(inspection.selected)?.label, value, states, patterns, bounds });
    },
  };
}
