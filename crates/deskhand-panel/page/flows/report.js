// Renders the verdict of a report, and the flows of a suite.

import { h, lazyDetails } from "../ui/dom.js";
import { count, duration, moment } from "../ui/format.js";
import { problemView } from "../ui/problem.js";
import { resultBadge } from "../ui/result.js";
import { stepView } from "./step.js";

/** @import { Report, Suite } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Source } from "./step.js" */

/**
 * @param {string} name
 * @param {Node} state
 * @param {Child} facts
 * @param {Child[]} more
 */
export function headline(name, state, facts, ...more) {
  const title = h("h3", {}, h("bdi", {}, name), state);
  return h("div", { class: "headline" }, title, facts && h("p", { class: "quiet" }, facts), ...more);
}

/** @param {Report} report */
export function reportHeadline(report) {
  const { testName, errorType, errorMessage, hint, skipReason } = report;
  if (report.result === "skipped") return headline(testName, resultBadge(report), skipReason);
  const steps = report.steps.filter(({ section }) => section !== "whenever");
  const having = (/** @type {string[]} */ ...statuses) => steps.filter(({ status }) => statuses.includes(status)).length;
  const facts = [
    `${having("passed", "warning")} of ${count(steps.length, "step")} passed`,
    having("skipped") > 0 && `${having("skipped")} skipped`,
    report.dryRun && "nothing was sent",
    duration(report.totalTimeMs),
    moment(report.startedAt),
  ];
  const isUnexplained = errorType && errorMessage && !report.steps.some((step) => step.error === errorMessage);
  const cause = isUnexplained && problemView({ errorType, errorMessage, hint });
  const warnings = report.warnings.map((warning) => h("p", { class: "warning" }, warning));
  return headline(testName, resultBadge(report), facts.filter(Boolean).join(" · "), cause, ...warnings);
}

/**
 * One flow of a suite, with the steps of its last attempt.
 * @param {Suite["flows"][number]} flow
 * @param {Report | undefined} report
 * @param {Source} source
 */
export function flowView({ testName, path, status }, report, source) {
  const subject = h("span", { class: "subject quiet" }, path);
  const state = resultBadge({ result: status, dryRun: report?.dryRun });
  const steps = () => h("ol", { class: "steps" }, ...(report?.steps ?? []).map((step) => stepView(step, source)));
  const body = () => h("div", { class: "flow-body" }, report && reportHeadline(report), steps());
  const details = lazyDetails([h("strong", {}, h("bdi", {}, testName)), subject, state], body);
  return h("li", { class: report?.success === false ? "failure" : null }, details);
}
