// The inspector: lays out its panes, and keeps the tree live.

import { ask } from "../api.js";
import { desktopPicker } from "../shell/desktop.js";
import { button, changeDetector, fill, h, pane, segments, set } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { problemView, showError } from "../ui/problem.js";
import { repeat } from "../ui/work.js";
import { actions } from "./actions.js";
import { details } from "./details.js";
import { Inspection } from "./inspection.js";
import { picker } from "./picker.js";
import { query } from "./query.js";
import { screen } from "./screen.js";
import { search } from "./search.js";
import { tree } from "./tree.js";

/** @import { Outline, Problem, View } from "../types.js" */

/** An application that never stops changing is shown at most this often. */
const PAUSE_MS = 150;
const CLOSED = {
  errorType: "window_not_found",
  errorMessage: "The window has closed.",
  hint: "Choose another application.",
};

/** @returns {View} */
export function inspectorView() {
  const inspection = new Inspection();
  const choice = picker(inspection, () => isRefused && follow());
  const picture = screen(inspection);
  const acting = actions(inspection, choice.stepTarget);
  const size = h("p", { class: "pane-foot" });
  const elements = tree(inspection);
  const treeProblem = h("div", { role: "alert" });
  const frontProblem = h("div", { role: "alert" });
  const hasNewProblem = changeDetector();
  let everything = false;
  let isRefused = false;
  let shown = AbortSignal.abort();
  let reading = new AbortController();
  let following = new AbortController();

  const front = button("Bring to front", async () => {
    fill(frontProblem);
    set(front, { "aria-disabled": true });
    await inspection.execute({ activate: {} }, {}).catch((error) => showError(frontProblem, error));
    set(front, { "aria-disabled": null });
  });
  const scope = segments("Elements to list", ["On screen", "Everything"], (index) => {
    everything = index === 1;
    fill(size, "Reading…");
    followTree();
  });
  const properties = h("div", { class: "scroll" }, details(inspection, acting.refine), acting.form);
  const advice = h("p", { class: "help" }, "Act on an element. You can then add that step to the flow.");
  const element = h(
    "div",
    { class: "view inspector" },
    pane("Application", "stage", [desktopPicker(), choice.select, front], frontProblem, choice.cards, ...picture.elements),
    pane("Tree", "outline", [scope], search(inspection, elements), treeProblem, elements, size),
    query(inspection),
    pane("Element", "element", [], properties),
    pane("Last action", "outcome", [], h("div", { class: "scroll", tabindex: 0 }, acting.result, advice)),
  );

  /** @param {Problem | null} problem */
  function showProblem(problem) {
    if (hasNewProblem(problem)) fill(treeProblem, problem && problemView(problem));
  }

  function showSize() {
    const { outline, found } = inspection;
    if (!outline) return;
    const all = count(outline.rows.filter(({ ref, isUnlisted }) => !isUnlisted || found?.has(ref)).length, "element");
    const caveat = outline.isCut ? ", cut at a limit" : outline.isBuilding ? ", still loading" : "";
    const advice = found?.size === 0 && !everything ? ". Try Everything." : "";
    fill(size, (found ? `${found.size.toLocaleString("en")} of ${all}` : all) + caveat + advice);
  }

  function followTree() {
    reading.abort();
    reading = new AbortController();
    if (!inspection.target || inspection.isActing) return;
    const signal = AbortSignal.any([shown, reading.signal]);
    /** @type {string | null} */
    let since = null;
    let recheck = false;
    const refresh = async () => {
      /** @type {Outline | null} */
      const outline = await ask("tree", { ...inspection.address(), everything, since, recheck }, signal);
      // After a wait with no change, check for changes that raised no event.
      recheck = outline === null;
      showProblem(null);
      if (!outline) return;
      since = outline.version;
      inspection.update(outline);
    };
    repeat(signal, PAUSE_MS, refresh, (problem) => {
      since = null;
      showProblem(problem.errorType === CLOSED.errorType ? CLOSED : problem);
      fill(size);
      inspection.update(null);
      if (problem.errorType !== "not_allowed") return;
      // Each refusal is audited, so nothing more is asked until the window is listed again.
      isRefused = true;
      reading.abort();
      following.abort();
      picture.forget();
    });
  }

  function follow() {
    isRefused = false;
    following.abort();
    following = new AbortController();
    const isAttached = inspection.target !== null;
    element.classList.toggle("detached", !isAttached);
    showProblem(null);
    fill(frontProblem);
    fill(size, "Reading…");
    followTree();
    if (isAttached) picture.follow(AbortSignal.any([shown, following.signal]));
  }

  inspection.on(["target"], follow);
  inspection.on(["outline", "found"], showSize);
  inspection.on(["acting", "grown"], followTree);
  follow();
  return {
    element,
    show(signal) {
      shown = signal;
      choice.follow(signal);
      follow();
    },
  };
}
