// The current run, and the stored reports.

import { ask, askRaw } from "../api.js";
import { taskButton } from "../ui/buttons.js";
import { badge, button, changeDetector, empty, fill, h, pane, set } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { count, moment } from "../ui/format.js";
import { problemView, showError } from "../ui/problem.js";
import { resultBadge } from "../ui/result.js";
import { follower, repeat } from "../ui/work.js";
import { flowView, headline, reportHeadline } from "./report.js";
import { stepView } from "./step.js";

/** @import { Problem, Report, Step, Suite } from "../types.js" */
/** @import { Source } from "./step.js" */

/**
 * @typedef {{ name: string, testName: string, result: string, flaky: boolean, dryRun: boolean, summary: string,
 *   startedAt: string }} Listed
 * @typedef {{ name: string, report: Report, unsaved: Problem | null }} Ended
 * @typedef {object} RunEvent
 * @property {{ name: string, steps: number, rows: number, dryRun: boolean }} [began] Once for each row of the data.
 * @property {Step} [step]
 * @property {Ended} [ended]
 * @property {Problem} [refused] Nothing has run.
 * @property {Problem} [failed] The remaining rows cannot run.
 */

const LIST_PAUSE_MS = 3000;

/**
 * @param {Source} source
 * @param {(isRunning: boolean) => void} onBusy
 */
export function results(source, onBusy) {
  const top = h("div", { class: "verdict", role: "status", tabindex: -1 });
  const rowList = h("div", { class: "data-rows", role: "group", "aria-label": "Rows of the data" });
  const steps = h("ol", { class: "steps", "aria-label": "Steps" });
  const body = h("div", { class: "scroll" }, steps);
  const list = h("div", { class: "scroll choices" });
  const save = taskButton("Save as HTML", saveHtml, { hidden: true });
  const hasNewList = changeDetector();
  let run = { name: "", steps: 0, rows: 0, dryRun: false, done: 0 };
  /** @type {Ended[]} */
  let rows = [];
  /** The round of events that has arrived, and that of this tab's last run. */
  let [round, awaitedRound] = [0, 0];
  let isBusy = false;
  /** @type {string | null} The report in view. */
  let shown = null;

  const isRunning = () => isBusy || round < awaitedRound;
  /** @param {unknown} error */
  const fail = (error) => showError(top, error);

  function markShown() {
    for (const item of [...list.querySelectorAll("button"), ...rowList.querySelectorAll("button")]) {
      set(item, {
        "aria-current": item.getAttribute("data-name") === shown ? "true" : null,
        "aria-disabled": isRunning(),
      });
    }
  }

  /**
   * @param {string | null} name
   * @param {Node} heading
   * @param {Node[]} items
   */
  function show(name, heading, items) {
    [shown, save.hidden] = [name, name === null];
    fill(top, heading);
    fill(steps, ...items);
    markShown();
    const failure = steps.querySelector(".failure");
    body.scrollTop = failure instanceof HTMLElement ? failure.offsetTop : 0;
  }

  /** @param {Ended} ended */
  function showReport({ name, report, unsaved }) {
    show(
      name,
      reportHeadline(report),
      report.steps.map((step) => stepView(step, source)),
    );
    if (unsaved) top.append(problemView(unsaved));
  }

  /** @param {Problem} problem */
  function showRefusal(problem) {
    fill(rowList);
    show(null, headline("The flow", badge("did not run", "bad"), null, problemView(problem)), []);
  }

  /** @param {Listed} listed */
  async function open(listed) {
    const { name, testName, summary, startedAt } = listed;
    /** @type {Report | Suite} */
    const stored = await ask("reports/get", { name });
    if (isRunning()) return;
    fill(rowList);
    if ("steps" in stored) return showReport({ name, report: stored, unsaved: null });
    const flows = stored.flows.map((flow) => flowView(flow, stored.reports[flow.attempts.at(-1) ?? -1], source));
    show(name, headline(testName, resultBadge(listed), `${summary} · ${moment(startedAt)}`), flows);
  }

  /** @param {Ended} ended */
  function addRow(ended) {
    const { name, report } = ended;
    const passed = rows.filter((row) => row.report.success && row.report.result !== "skipped").length;
    const tally = h("p", {}, `${passed} of ${count(run.rows, "row")} passed`);
    if (rowList.firstChild) rowList.firstChild.replaceWith(tally);
    else rowList.append(tally);
    const attributes = { "data-name": name, title: report.testName };
    rowList.append(button([`${rows.length} `, resultBadge(report)], () => showReport(ended), attributes));
  }

  /** @param {RunEvent} event */
  function onEvent({ began, step, ended, refused, failed }) {
    if (refused) return showRefusal(refused);
    if (failed) return fill(top, problemView(failed));
    if (ended) {
      rows.push(ended);
      if (run.rows > 1) addRow(ended);
      // A row that passes must not hide an earlier one that failed.
      return showReport(rows.find(({ report }) => !report.success) ?? ended);
    }
    if (began) {
      [run, shown, save.hidden] = [{ ...began, done: 0 }, null, true];
      fill(steps);
    }
    if (step) {
      const item = steps.appendChild(stepView(step, source));
      if (step.section !== "whenever") run.done++;
      if (step.status !== "skipped") item.scrollIntoView({ block: "nearest" });
    }
    const bar = h("progress", { max: run.steps, value: run.done, "aria-label": "Steps done" });
    const state = badge(run.dryRun ? "dry run" : "running", "info");
    fill(top, headline(run.name, state, `${run.done} of ${count(run.steps, "step")} done`, bar));
  }

  const followRun = follower("flows/follow", (news) => {
    const events = /** @type {RunEvent[]} */ (news.events);
    if (news.restart && news.round > 0) {
      rows = [];
      fill(rowList);
      show(null, empty("Starting…", ""), []);
    }
    events.forEach(onEvent);
    // The list's next periodic refresh shows any failure.
    if (events.some(({ ended }) => ended)) refreshList().catch(() => {});
    [round, isBusy] = [news.round, news.busy];
    markShown();
    onBusy(isRunning());
  });

  /** @param {Listed} listed */
  function listItem(listed) {
    const facts = h("span", { class: "facts" }, resultBadge(listed), moment(listed.startedAt));
    const attributes = { class: "plain", "data-name": listed.name };
    return button([h("bdi", {}, listed.testName), facts], () => open(listed).catch(fail), attributes);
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
    panes: [pane("Result", "run", [save], rowList, top, body), pane("Reports", "reports", [], list)],
    /** @param {number} started The round of a run that the server has accepted. */
    expect(started) {
      awaitedRound = started;
      onBusy(isRunning());
    },
    /** @param {Problem} problem Why the server did not take a run. Another tab's run stays in view. */
    refuse: (problem) => isRunning() || showRefusal(problem),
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
