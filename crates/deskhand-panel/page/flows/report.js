// Renders a report and its steps, live or stored.

import { badge, h, lazyDetails } from "../ui/dom.js";
import { storedPicture } from "../ui/files.js";
import { count, duration, moment } from "../ui/format.js";
import { changesView, problemView } from "../ui/problem.js";

/** @import { Report, Step, Suite } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */

/** @type {Record<string, string>} */
const TONES = {
  passed: "good",
  passed_with_warnings: "warn",
  warning: "warn",
  failed: "bad",
  error: "bad",
  aborted: "bad",
  flaky: "warn",
};

/** @param {string} result The result of a flow or a step. */
export const resultBadge = (result) => badge(result.replaceAll("_", " "), TONES[result]);

/**
 * @param {string} name
 * @param {Node} state
 * @param {string} facts
 * @param {Child[]} more
 */
export function headline(name, state, facts, ...more) {
  const title = h("h3", {}, h("bdi", {}, name), state);
  return h("div", { class: "headline" }, title, h("p", { class: "quiet" }, facts), ...more);
}

/** @param {Report} report */
export function reportHeadline({ testName, result, steps, passedCount, errorType, errorMessage, hint, ...report }) {
  const facts = [
    `${passedCount} of ${count(steps.length, "step")} passed`,
    duration(report.totalTimeMs),
    moment(report.startedAt),
    report.dryRun && "dry run",
    report.skipReason,
  ];
  const isUnexplained = errorType && errorMessage && !steps.some((step) => step.error === errorMessage);
  const cause = isUnexplained && problemView({ errorType, errorMessage, hint });
  const state = resultBadge(report.flaky ? "flaky" : result);
  const warnings = report.warnings.map((warning) => h("p", { class: "warning" }, warning));
  return headline(testName, state, facts.filter(Boolean).join(" · "), cause, ...warnings);
}

/** @param {Step} step */
export function stepView(step) {
  const subject = [step.selector && h("code", {}, step.selector), step.description && ` ${step.description}`];
  const summary = [
    h("span", { class: "number" }, String(step.step)),
    step.section && badge(step.section),
    step.optional && badge("optional"),
    h("strong", {}, step.action),
    h("span", { class: "subject" }, ...subject),
    step.status !== "skipped" && h("span", { class: "quiet" }, duration(step.timeMs)),
    resultBadge(step.status),
  ];
  // Lazy, because a flow may have thousands of steps, each with a picture.
  return h("li", {}, lazyDetails(summary, () => stepBody(step), Boolean(step.error)));
}

/** @param {Step["assertionResults"][number]} result */
function assertionView({ type, passed, expected, diff, comparison }) {
  const pictures = Object.entries(comparison ?? {}).flatMap(([kind, path]) =>
    path ? [h("p", { class: "quiet" }, kind), storedPicture("reports/picture", { path }, `The ${kind} picture`)] : [],
  );
  const verdict = h("p", {}, resultBadge(passed ? "passed" : "failed"), ` ${type} `, h("code", {}, expected));
  return [verdict, diff.length > 0 && changesView(diff), ...pictures];
}

/** @param {Step} step */
function stepBody({ errorType, error, hint, candidates, expected, found, screenshot, suggestion, ...step }) {
  const log = step.backendCallLog.map(
    ({ timestampMs, message }) => `${String(timestampMs).padStart(5)} ms  ${message}`,
  );
  const path = step.picture?.path ?? screenshot;
  const mismatch = errorType !== "element_not_found" && expected !== null && found !== null;
  return h(
    "div",
    { class: "step-body" },
    step.file && h("p", { class: "quiet" }, `${step.file}:${step.line}`),
    errorType && error && problemView({ errorType, errorMessage: error, hint, candidates }),
    step.diagnostics && h("p", { class: "quiet" }, step.diagnostics),
    suggestion && h("p", {}, "Likely fix: ", h("code", {}, suggestion.selector)),
    mismatch && h("dl", {}, h("dt", {}, "Expected"), h("dd", {}, expected), h("dt", {}, "Found"), h("dd", {}, found)),
    ...step.assertionResults.flatMap(assertionView),
    changesView(step.changes),
    Boolean(step.output) && h("pre", {}, JSON.stringify(step.output, null, 2)),
    path && storedPicture("reports/picture", { path }, `The screen at step ${step.step}`),
    h("pre", { class: "quiet" }, log.join("\n") || "Nothing was done."),
  );
}

/**
 * One flow of a suite, with the steps of its last attempt.
 * @param {Suite["flows"][number]} flow
 * @param {Report | undefined} report
 */
export function flowView({ testName, path, status }, report) {
  const subject = h("span", { class: "subject quiet" }, path);
  const summary = [h("strong", {}, h("bdi", {}, testName)), subject, resultBadge(status)];
  const content = () =>
    report ? [reportHeadline(report), h("ol", { class: "steps" }, ...report.steps.map(stepView))] : [];
  return h("li", {}, lazyDetails(summary, () => h("div", { class: "flow-body" }, ...content())));
}
