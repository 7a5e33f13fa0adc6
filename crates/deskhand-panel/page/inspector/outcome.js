// What an action or an assertion did, and the same as a step of the flow and as Python.

import { ask } from "../api.js";
import { addStep } from "../flows/draft.js";
import { copyButton, taskButton } from "../ui/buttons.js";
import { badge, fill, h, lazyDetails, set } from "../ui/dom.js";
import { duration } from "../ui/format.js";
import { showError } from "../ui/problem.js";

/** @import { NewStep, Outcome } from "../types.js" */

const AMBIGUOUS = "Another window's title fits too, so a flow cannot tell the two apart. Close that one before a run.";

/**
 * @param {string} label
 * @param {string} selector
 * @param {Outcome} outcome
 * @param {boolean} isAssertion
 */
export function verdictView(label, selector, { route, effect, warnings, diagnostics, actions }, isAssertion) {
  if (actions) return [h("p", {}, h("strong", {}, "Actions: "), actions.join(", ") || "none")];
  const sent = effect ? badge(effect, effect === "confirmed" ? "good" : "info") : badge("nothing sent", "warn");
  const how = [route !== "none" && route, duration(diagnostics.durationMs)].filter(Boolean).join(", ");
  const verdict = isAssertion ? badge("holds", "good") : sent;
  return [
    h("p", {}, h("strong", {}, label), " ", verdict, " ", h("span", { class: "quiet" }, how)),
    h("p", { class: "subject" }, h("code", {}, selector)),
    ...warnings.map((warning) => h("p", { class: "warning" }, warning)),
  ];
}

/**
 * @param {NewStep} step
 * @param {string | null} desktop
 * @param {boolean} isAmbiguous The step's window title fits another window too.
 */
export function stepOffer(step, desktop, isAmbiguous) {
  const failure = h("div", {});
  const add = taskButton("Add to flow", async () => {
    fill(failure);
    try {
      await addStep(step);
      add.textContent = "Added to the flow";
      set(add, { "aria-disabled": true });
    } catch (error) {
      showError(failure, error);
    }
  });
  return [
    isAmbiguous && h("p", { class: "warning" }, AMBIGUOUS),
    add,
    failure,
    lazyDetails(["As Python"], () => python(step, desktop)),
  ];
}

/**
 * @param {NewStep} step
 * @param {string | null} desktop
 */
function python(step, desktop) {
  const element = h("div", { class: "snippet" });
  ask("steps/python", { step, desktop }).then(
    (/** @type {string} */ code) => {
      fill(element, h("pre", { tabindex: 0 }, code), copyButton("Copy", code));
      element.scrollIntoView({ block: "nearest" });
    },
    (error) => showError(element, error),
  );
  return element;
}
