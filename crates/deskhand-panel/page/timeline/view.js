// The timeline: what deskhand did, newest first.

import { ask } from "../api.js";
import { taskButton } from "../ui/buttons.js";
import { badge, empty, fill, h, lazyDetails, pane, segments } from "../ui/dom.js";
import { storedPicture } from "../ui/files.js";
import { moment } from "../ui/format.js";
import { problemView, showError } from "../ui/problem.js";
import { resultBadge } from "../ui/result.js";
import { repeat } from "../ui/work.js";

/** @import { View } from "../types.js" */

/**
 * @typedef {object} TimelineEvent
 * @property {number} id
 * @property {string} time
 * @property {string} kind
 * @property {string} result
 * @property {string} app
 * @property {string} summary
 * @property {Record<string, unknown> | null} detail
 * @property {boolean} hasPicture
 */

const PAUSE_MS = 1000;
const PAGE = 100;
/** A tab that stays open drops its oldest rows. */
const MOST_ROWS = 2000;
/** A longer summary may be cut off in its row. */
const LINE_CHARS = 60;
const KINDS = [null, "rule", "action", "flow", "guard", "change"];
const KIND_LABELS = ["All", "Rules", "Actions", "Flows", "Guards", "Changes"];
const NOTHING_YET = "Actions, flows, rules and guards appear here, from every deskhand process.";

/** @returns {View} */
export function timelineView() {
  const search = h("input", { type: "search", "aria-label": "Search the timeline", placeholder: "Search, such as failed" });
  const list = h("ol", { class: "steps events", "aria-label": "Events" });
  const notice = h("div", { role: "status" });
  const showOlder = () => {
    const { signal } = following;
    return addOlder().catch((error) => signal.aborted || showError(notice, error));
  };
  const older = taskButton("Show older", showOlder, { class: "older", hidden: true });
  /** @type {string | null} */
  let kind = null;
  let shown = AbortSignal.abort();
  let following = new AbortController();

  /** @param {Element | null} row */
  const idOf = (row) => (row ? Number(row.getAttribute("data-id")) : null);

  /**
   * @param {{ before?: number | null, after?: number | null }} range
   * @returns {Promise<{ events: TimelineEvent[], newest: number }>}
   */
  const read = (range) =>
    ask("timeline", { ...range, kind, text: search.value || null, limit: PAGE }, following.signal);

  async function addOlder() {
    const { events } = await read({ before: idOf(list.lastElementChild) });
    list.append(...events.map(eventView));
    older.hidden = events.length < PAGE;
  }

  function follow() {
    following.abort();
    following = new AbortController();
    let [isFirst, after] = [true, 0];
    // Until the first answer, the rows are those of the previous search.
    older.hidden = true;
    const addNewer = async () => {
      const { events, newest } = await read({ after: isFirst ? null : after });
      after = newest;
      if (!isFirst && events.length === 0) return;
      if (isFirst) fill(list);
      if (isFirst) older.hidden = events.length < PAGE;
      isFirst = false;
      list.prepend(...events.map(eventView));
      for (const row of [...list.children].slice(MOST_ROWS)) {
        row.remove();
        older.hidden = false;
      }
      const nothing =
        kind || search.value
          ? empty("No such event", "Try other words, or all kinds.")
          : empty("Nothing has happened yet", NOTHING_YET);
      fill(notice, list.childElementCount === 0 && nothing);
    };
    repeat(AbortSignal.any([shown, following.signal]), PAUSE_MS, addNewer, (problem) => {
      isFirst = true;
      fill(notice, problemView(problem));
    });
  }

  search.addEventListener("input", follow);
  const kinds = segments("Kind", KIND_LABELS, (index) => {
    kind = KINDS[index] ?? null;
    follow();
  });
  const events = pane("Events", "", [kinds, search], h("div", { class: "scroll" }, notice, list, older));
  return {
    element: h("div", { class: "view timeline" }, events),
    show(signal) {
      shown = signal;
      follow();
    },
  };
}

/** @param {TimelineEvent} event */
function eventView(event) {
  const { id, time, kind, result, summary, detail, hasPicture } = event;
  const line = [
    h("time", { class: "quiet", datetime: time }, moment(time)),
    h("span", { class: "kind role" }, kind),
    h("bdi", { class: "subject" }, summary),
    hasPicture && badge("picture"),
    resultBadge({ result, dryRun: kind === "flow" && detail?.dryRun === true }),
  ];
  return h("li", { "data-id": id }, lazyDetails(line, () => eventBody(event)));
}

/** @param {TimelineEvent} event */
function eventBody({ id, summary, app, detail, hasPicture }) {
  const facts = Object.entries({ summary: summary.length > LINE_CHARS ? summary : null, app, ...detail }).filter(
    ([, value]) => value !== null && String(value) !== "",
  );
  const words = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rows = facts.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, [value].flat().map(words).join("\n"))]);
  const picture = hasPicture && storedPicture("timeline/picture", id, "The screen at that moment");
  return h("div", { class: "step-body" }, h("dl", {}, ...rows), picture);
}
