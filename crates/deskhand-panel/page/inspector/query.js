// Tries a selector or SQL as it is typed, and marks what it finds.

import { button, fill, h, pane, segments, set, withCode } from "../ui/dom.js";
import { count, duration } from "../ui/format.js";
import { problemView } from "../ui/problem.js";
import { debounce } from "../ui/work.js";
import { refOf } from "./inspection.js";

/** @import { Outcome } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */

const DEBOUNCE_MS = 180;
const MOST_ROWS = 200;

const SELECTOR = {
  label: "Selector",
  example: "Button#Save",
  help: 'Such as `Button#Save`, `Edit#*`, `Window#Save As >> #Cancel`, `Button#Buy[near="Row 2"]`, `ocr:Save` or `point:40,90`.',
  text: "",
};
const SQL = {
  label: "SQL",
  example: "SELECT ref, role, name FROM elements WHERE role = 'Button'",
  help:
    "The table `elements` has id, parent_id, depth, role, name, value, automation_id, enabled, offscreen, " +
    "x, y, w, h, ref, label and states. Select `ref` to see the rows in the picture.",
  text: "",
};

/** @param {Inspection} inspection */
export function query(inspection) {
  let language = SELECTOR;
  const input = h("input", { class: "code", spellcheck: "false", autocomplete: "off", autocapitalize: "off" });
  const summary = h("span", { class: "quiet summary", role: "status" });
  const results = h("div", { class: "results", tabindex: 0, role: "group", "aria-label": "Matches" });

  const run = debounce(
    DEBOUNCE_MS,
    async (signal) => {
      if (!language.text.trim() || !inspection.target)
        return clear(h("p", { class: "help" }, ...withCode(language.help)));
      fill(summary, "Looking…");
      const asked =
        language === SQL
          ? inspection.execute({ sql: { query: language.text } }, {}, signal)
          : inspection.execute({ find: { selector: language.text } }, { atOnce: true }, signal);
      show(await asked);
    },
    (problem) => clear(problemView(problem, write), problem.errorType === "element_not_found" ? "No match" : "Error"),
  );

  /**
   * @param {Node} content
   * @param {string} [verdict]
   */
  function clear(content, verdict) {
    inspection.match([], []);
    fill(summary, verdict);
    fill(results, content);
  }

  /** @param {Outcome} outcome */
  function show({ elements = [], diagnostics, ...outcome }) {
    const columns = outcome.columns ?? ["ref", "role", "name", "its own selector"];
    const rows =
      outcome.rows ?? elements.map((found) => [found.ref ?? null, found.controlType, found.name, found.selector]);
    const at = columns.indexOf("ref");
    inspection.match(
      rows.flatMap((row) => refOf(row[at]) ?? []),
      elements.flatMap(({ ref, boundingRect }) => (!ref && boundingRect) || []),
    );
    const number = outcome.rows ? count(rows.length, "row") : count(rows.length, "match", "matches");
    fill(
      summary,
      `${number}${rows.length > MOST_ROWS ? `, ${MOST_ROWS} listed` : ""} · ${duration(diagnostics.durationMs)}`,
    );
    const head = h("tr", {}, ...columns.map((name) => h("th", { scope: "col" }, name)));
    const body = rows.slice(0, MOST_ROWS).map((cells) => resultRow(cells, at));
    fill(results, h("table", {}, h("thead", {}, head), h("tbody", {}, ...body)));
  }

  /**
   * @param {(string | number | null)[]} cells
   * @param {number} at The column of the ref.
   */
  function resultRow(cells, at) {
    const ref = refOf(cells[at]);
    const cell = (/** @type {string | number | null} */ value, /** @type {number} */ index) => {
      if (value === null) return h("td", { class: "quiet" }, "null");
      // The button is for keyboard users. Its click bubbles to the row.
      const content = index === at && ref !== null ? button(String(value), () => {}, { class: "link" }) : String(value);
      return h("td", {}, content);
    };
    const row = h("tr", {}, ...cells.map(cell));
    if (ref === null) return row;
    row.addEventListener("click", () => inspection.select(ref));
    row.addEventListener("pointerenter", () => inspection.point(ref));
    row.addEventListener("pointerleave", () => inspection.point(null));
    return row;
  }

  /** @param {string} text */
  function write(text) {
    input.value = language.text = text;
    run();
  }

  /** @param {number} index */
  function choose(index) {
    language = index === 0 ? SELECTOR : SQL;
    set(input, { "aria-label": `${language.label} to try`, placeholder: language.example });
    write(language.text);
  }

  input.addEventListener("input", () => {
    language.text = input.value;
    run();
  });
  input.addEventListener("keydown", async ({ key }) => {
    if (key !== "Enter") return;
    const entered = input.value;
    await run();
    // With no match nothing stays selected, or the next action would be for an earlier element.
    const [first = null] = inspection.matches;
    if (input.value === entered) inspection.select(first);
  });
  inspection.on(["target"], run);
  choose(0);
  return pane("Try", "query", [segments("Language", [SELECTOR.label, SQL.label], choose), input, summary], results);
}
