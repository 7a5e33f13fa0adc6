// The current run, and the stored reports.

import { ask, askRaw } from "../api.js";
import { badge, button, changeDetector, empty, fill, h, pane, set } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { count, moment } from "../ui/format.js";
import { problemView, showError } from "../ui/problem.js";
import { follower, repeat } from "../ui/work.js";
import { flowView, headline, reportHeadline, resultBadge, stepView } from "./report.js";

/** @import { Problem, Report, Step, Suite } from "../types.js" */

/**
 * @typedef {{ name: string, testName: string, result: string, flaky: boolean, summary: string, startedAt: string }} Listed
 * @typedef {object} RunEvent
 * @property {{ name: string, steps: number }} [began]
 * @property {Step} [step]
 * @property {Problem} [failed]
 * @property {{ name: string, report: Report, unsaved: Problem | null }} [ended]
 */

const LIST_PAUSE_MS = 3000;

/** @param {(isRunning: boolean) => void} onBusy */
export function results(onBusy) {
  const top = h("div", { role: "status" });
  const steps = h("ol", { class: "steps", "aria-label": "Steps" });
  const body = h("div", { class: "scroll" }, top, steps);
  const list = h("div", { class: "scroll choices" });
  const save = button("Save as HTML", saveHtml, { hidden: true });
  const hasNewList = changeDetector();
  let run = { name: "", steps: 0 };
  let isRunning = false;
  /** @type {string | null} The report in view. */
  let shown = null;

  /** @param {unknown} error */
  const fail = (error) => showError(top, error);

  function markShown() {
    for (const item of list.querySelectorAll("button")) {
      set(item, {
        "aria-current": item.getAttribute("data-name") === shown ? "true" : null,
        "aria-disabled": isRunning,
      });
    }
  }

  /**
   * @param {string} name
   * @param {Node} heading
   * @param {Node[]} items
   */
  function show(name, heading, items) {
    shown = name;
    save.hidden = false;
    fill(top, heading);
    fill(steps, ...items);
    markShown();
  }

  /** @param {Listed} listed */
  async function open({ name, testName, result, summary, startedAt }) {
    /** @type {Report | Suite} */
    const stored = await ask("reports/get", { name });
    if ("steps" in stored) return show(name, reportHeadline(stored), stored.steps.map(stepView));
    const flows = stored.flows.map((flow) => flowView(flow, stored.reports[flow.attempts.at(-1) ?? -1]));
    show(name, headline(testName, resultBadge(result), `${summary} · ${moment(startedAt)}`), flows);
  }

  /** @param {RunEvent} event */
  function onEvent({ began, step, ended, failed }) {
    if (failed) return fill(top, problemView(failed));
    if (ended) {
      show(ended.name, reportHeadline(ended.report), ended.report.steps.map(stepView));
      if (ended.unsaved) top.append(problemView(ended.unsaved));
      // The list's next periodic refresh shows any failure.
      refreshList().catch(() => {});
      return;
    }
    if (began) {
      [run, shown, save.hidden] = [began, null, true];
      fill(steps);
    }
    if (step) steps.appendChild(stepView(step)).scrollIntoView({ block: "nearest" });
    const done = Math.min(steps.childElementCount, run.steps);
    const bar = h("progress", { max: run.steps, value: done, "aria-label": "Steps done" });
    fill(top, headline(run.name, badge("running", "info"), `${done} of ${count(run.steps, "step")} done`, bar));
  }

  const followRun = follower("flows/follow", ({ events, busy }) => {
    /** @type {RunEvent[]} */ (events).forEach(onEvent);
    isRunning = busy;
    markShown();
    onBusy(busy);
  });

  /** @param {Listed} listed */
  function listItem(listed) {
    const { name, testName, result, flaky, startedAt } = listed;
    const facts = h("span", { class: "facts" }, resultBadge(flaky ? "flaky" : result), moment(startedAt));
    return button([h("bdi", {}, testName), facts], () => open(listed).catch(fail), {
      class: "plain",
      "data-name": name,
    });
  }

  /** @param {AbortSignal} [signal] */
  async function refreshList(signal) {
    /** @type {Listed[]} */
    const reports = await ask("reports", null, signal);
    if (!hasNewList(reports)) return;
    fill(
      list,
      ...reports.map(listItem),
      reports.length === 0 && empty("No reports yet", "Each run leaves one, also with `deskhand run`."),
    );
    markShown();
  }

  async function saveHtml() {
    const name = shown;
    const saveResponse = async (/** @type {Response} */ response) => download(`${name}.html`, await response.blob());
    await askRaw("reports/html", { name }).then(saveResponse, fail);
  }

  fill(top, empty("Nothing has run yet", "Run the flow to watch its steps here, or open a report."));
  return {
    panes: [pane("Result", "run", [save], body), pane("Reports", "reports", [], list)],
    /** @param {AbortSignal} signal */
    follow(signal) {
      followRun(signal);
      repeat(
        signal,
        LIST_PAUSE_MS,
        () => refreshList(signal),
        (problem) => hasNewList(problem) && fill(list, problemView(problem)),
      );
    },
  };
}
