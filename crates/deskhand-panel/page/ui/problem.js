// Errors and changes, shown the same way everywhere.

import { problemOf } from "../api.js";
import { button, fill, h } from "./dom.js";

/** @import { Candidate, Problem } from "../types.js" */

const RESET_HERE = "Reset, at the top of this page, clears a stop. Looking still works.";
let hasResetButton = false;

/** @param {boolean} isOffered With the button, a refusal names that and not the command. */
export function offerReset(isOffered) {
  hasResetButton = isOffered;
}

/**
 * @param {Problem} problem
 * @param {(selector: string) => void} [onCandidate] Makes the candidates buttons.
 */
export function problemView({ errorType, errorMessage, hint, candidates = [] }, onCandidate) {
  const item = (/** @type {Candidate} */ { selector, note }) => {
    const code = h("code", {}, selector);
    const shown = onCandidate ? button(code, () => onCandidate(selector), { class: "link" }) : code;
    return h("li", {}, shown, note && h("span", { class: "quiet" }, ` ${note}`));
  };
  const isForReset = hasResetButton && errorType === "stopped" && hint?.includes("`deskhand reset`");
  return h(
    "div",
    { class: "problem" },
    h("p", {}, errorMessage, " ", h("code", { class: "quiet" }, errorType)),
    hint && h("p", { class: "quiet" }, isForReset ? RESET_HERE : hint),
    candidates.length > 0 && h("ul", { "aria-label": "Candidates" }, ...candidates.map(item)),
  );
}

/** @type {(element: Element, error: unknown) => void} */
export const showError = (element, error) => fill(element, problemView(problemOf(error)));

/** @type {Record<string, string>} */
const TONES = { "+": "added", "-": "removed", "~": "changed" };

/** @param {string[]} changes Lines that start with `+`, `-` or `~`. */
export function changesView(changes) {
  const line = (/** @type {string} */ change) => h("li", { class: TONES[change.charAt(0)] }, change);
  return changes.length > 0 && h("ul", { class: "changes", "aria-label": "Changes" }, ...changes.map(line));
}
