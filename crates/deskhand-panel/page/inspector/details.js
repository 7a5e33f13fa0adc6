// The properties and the best selector of the hovered element, or else of the selected one.

import { copyButton } from "../ui/buttons.js";
import { badge, changeDetector, empty, fill, h } from "../ui/dom.js";
import { debounce } from "../ui/work.js";
import { refOf } from "./inspection.js";

/** @import { ElementInfo, Problem } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Inspection, Item } from "./inspection.js" */

const DEBOUNCE_MS = 60;

/**
 * @param {Inspection} inspection
 * @param {(info: ElementInfo) => void} onSelectedInfo
 */
export function details(inspection, onSelectedInfo) {
  const element = h("div", { class: "details" });
  const hasChanged = changeDetector();
  const shownRef = () => inspection.pointed ?? inspection.selected;
  /** @type {ElementInfo | undefined} */
  let info;
  /** @type {Problem | undefined} */
  let problem;

  const refresh = debounce(
    DEBOUNCE_MS,
    async (signal) => {
      const ref = shownRef();
      if (ref === null || inspection.item(ref)?.away === "hidden") return;
      const outcome = await inspection.execute({ find: { selector: `e${ref}` } }, {}, signal);
      [info, problem] = [outcome.elements?.[0], undefined];
      draw();
    },
    (failure) => {
      [info, problem] = [undefined, failure];
      draw();
    },
  );

  function draw() {
    const ref = shownRef();
    const item = inspection.item(ref);
    const known = refOf(info?.ref) === ref ? info : undefined;
    if (known && ref === inspection.selected) onSelectedInfo(known);
    if (!hasChanged([ref, known, problem, item && { ...item, parent: null }])) return;
    if (ref === null)
      fill(element, empty("No element", "Point at the picture or the tree. Click to keep one selected."));
    else fill(element, ...content(ref, item, known, problem));
  }

  inspection.on(["selected", "pointed"], () => {
    problem = undefined;
    draw();
    refresh();
  });
  // No new lookup starts while one runs, or a constantly changing application would postpone it for ever.
  let isRefreshing = false;
  inspection.on(["outline"], async () => {
    draw();
    if (isRefreshing) return;
    isRefreshing = true;
    await refresh();
    isRefreshing = false;
  });
  draw();
  return element;
}

/**
 * @param {number} ref
 * @param {Item | undefined} item The tree's row, which is available before `info`.
 * @param {ElementInfo | undefined} info
 * @param {Problem | undefined} problem
 */
function content(ref, item, info, problem) {
  const bounds = info?.boundingRect ?? item?.rect;
  const badges = (/** @type {string[]} */ words = []) => words.map((word) => badge(word));
  /** @type {[string, Child[]][]} */
  const properties = [
    ["Name", [info?.name ?? item?.name]],
    ["Label", [item?.label]],
    ["Value", [info?.value ?? item?.value]],
    ["Id", [info?.automationId]],
    ["States", badges(info?.states ?? item?.states)],
    ["Patterns", badges(info?.supportedPatterns)],
    ["Bounds", [bounds && `${bounds.width} × ${bounds.height} at ${bounds.x}, ${bounds.y}`]],
    ["Place", [item?.away]],
  ];
  const given = properties.filter(([, values]) => values.some(Boolean));
  const waiting = item?.away === "hidden" ? "Selectors do not find what is hidden." : (problem?.errorMessage ?? "…");
  const role = h("span", { class: "role" }, info?.controlType ?? item?.role);
  return [
    h("h3", {}, role, h("code", { class: "quiet" }, `e${ref}`)),
    h(
      "div",
      { class: "selector", role: "group", "aria-label": "Best selector" },
      info ? h("code", {}, info.selector) : h("span", { class: "quiet" }, waiting),
      info && copyButton("Copy", info.selector),
      // A JSON string is a Python string too.
      info && copyButton("Python", `app.locate(${JSON.stringify(info.selector)})`, { title: "Copy as a Python locator" }),
    ),
    h("dl", {}, ...given.flatMap(([name, values]) => [h("dt", {}, name), h("dd", {}, ...values)])),
  ];
}
