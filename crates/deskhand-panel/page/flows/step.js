// Renders one step of a report, with its mend and the way to its line.

import { copyButton, taskButton } from "../ui/buttons.js";
import { badge, fill, h, lazyDetails, set } from "../ui/dom.js";
import { storedPicture } from "../ui/files.js";
import { duration } from "../ui/format.js";
import { changesView, problemView, showError } from "../ui/problem.js";
import { resultBadge } from "../ui/result.js";

/** @import { Step } from "../types.js" */

/**
 * @typedef {object} Source The flow in the editor. Each call throws a `Failure` if that does not hold the step.
 * @property {(step: Step) => Promise<void>} show
 * @property {(step: Step) => Promise<void>} mend
 */

/** @type {Record<string, string>} */
const MEND_KINDS = { renamed: "renamed", moved: "moved", role_changed: "given another role" };

/**
 * @param {Step} step
 * @param {Source} source
 */
export function stepView(step, source) {
  const isSkipped = step.status === "skipped";
  const subject = [
    ...[step.selector, step.argument].flatMap((text) => (text ? [h("code", {}, text), " "] : [])),
    step.description,
    isSkipped && step.diagnostics && h("span", { class: "quiet" }, ` ${step.diagnostics}`),
  ];
  const summary = [
    // A step of `whenever` has the number of the step that follows it.
    h("span", { class: "number" }, step.section !== "whenever" && String(step.step)),
    h("strong", {}, step.action),
    h("span", { class: "subject" }, ...subject),
    step.section && badge(step.section),
    step.file && badge("included"),
    step.optional && badge("optional"),
    !isSkipped && h("span", { class: "quiet" }, duration(step.timeMs)),
    resultBadge({ result: step.status }),
  ];
  // Lazy, because a flow may have thousands of steps, each with a picture.
  const details = lazyDetails(summary, () => stepBody(step, source), Boolean(step.error));
  return h("li", { class: step.error ? "failure" : null }, details);
}

/**
 * @param {Step} step
 * @param {Source} source
 */
function stepBody(step, source) {
  const { errorType, error, hint, candidates, expected, found } = step;
  const log = step.backendCallLog.map(
    ({ timestampMs, message }) => `${String(timestampMs).padStart(5)} ms  ${message}`,
  );
  const path = step.picture?.path ?? step.screenshot;
  const mismatch = errorType !== "element_not_found" && expected !== null && found !== null;
  return h(
    "div",
    { class: "step-body" },
    errorType && error && problemView({ errorType, errorMessage: error, hint, candidates }),
    ...repairs(step, source),
    step.diagnostics && h("p", { class: "quiet" }, step.diagnostics),
    mismatch && h("dl", {}, h("dt", {}, "Expected"), h("dd", {}, expected), h("dt", {}, "Found"), h("dd", {}, found)),
    ...step.assertionResults.flatMap(assertionView),
    changesView(step.changes),
    Boolean(step.output) && lazyDetails(["Output"], () => h("pre", {}, JSON.stringify(step.output, null, 2)), !error),
    path && storedPicture("reports/picture", { path }, `The screen at step ${step.step}`),
    (log.length > 0 || step.status === "skipped") && h("pre", { class: "quiet" }, log.join("\n") || "It did not run."),
  );
}

/**
 * @param {Step} step
 * @param {Source} source
 */
function repairs(step, source) {
  const { suggestion, file, line } = step;
  const failure = h("div", { role: "alert" });
  const attempt = (/** @type {() => Promise<void>} */ work) => () => {
    fill(failure);
    return work().catch((error) => showError(failure, error));
  };
  const mend = async () => {
    await source.mend(step);
    apply.textContent = "Applied";
    set(apply, { "aria-disabled": true });
  };
  const apply = taskButton("Apply mend", attempt(mend), { class: "primary" });
  const quoted = JSON.stringify(suggestion?.selector);
  const change = suggestion && `The element was probably ${MEND_KINDS[suggestion.kind] ?? "changed"}. Try `;
  return [
    suggestion && h("p", { class: "mend" }, change, h("code", {}, suggestion.selector)),
    file && h("p", { class: "quiet" }, `This step is in ${file}, line ${line}.`),
    h(
      "div",
      { class: "buttons" },
      suggestion && !file && apply,
      suggestion && copyButton("Copy mend", quoted, { title: "The selector as a JSON string" }),
      !file && line !== null && taskButton("Show in the flow", attempt(() => source.show(step))),
    ),
    failure,
  ];
}

/** @param {Step["assertionResults"][number]} result */
function assertionView({ type, passed, expected, diff, comparison }) {
  const pictures = Object.entries(comparison ?? {}).flatMap(([kind, path]) =>
    path ? [h("p", { class: "quiet" }, kind), storedPicture("reports/picture", { path }, `The ${kind} picture`)] : [],
  );
  const verdict = resultBadge({ result: passed ? "passed" : "failed" });
  return [h("p", {}, verdict, ` ${type} `, h("code", {}, expected)), changesView(diff), ...pictures];
}
