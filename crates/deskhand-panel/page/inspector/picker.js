// The choice of application: a list in the tool bar, and cards while none is chosen.

import { ask } from "../api.js";
import { chosenDesktop, onDesktopChange } from "../shell/desktop.js";
import { button, changeDetector, empty, fill, h } from "../ui/dom.js";
import { problemView } from "../ui/problem.js";
import { repeat } from "../ui/work.js";
import { distinction, stepTarget } from "./window-names.js";

/** @import { DesktopWindow, Problem } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */

const PAUSE_MS = 1500;
const CHOICE = "deskhand-window";

/**
 * @param {Inspection} inspection
 * @param {() => void} onListed Called for each list that holds the chosen window.
 */
export function picker(inspection, onListed) {
  const select = h("select", { "aria-label": "Application" });
  const cards = h("div", { class: "welcome" });
  const hasChanged = changeDetector();
  /** @type {DesktopWindow[]} */
  let choices = [];
  let isFirstList = true;
  let shown = AbortSignal.abort();
  let listing = new AbortController();

  /** @param {number | null} id */
  function choose(id) {
    sessionStorage.setItem(CHOICE, String(id));
    inspection.attach(id === null ? null : { window: id });
    draw();
  }

  /** @param {DesktopWindow} window */
  function optionText(window) {
    const { title, processName } = window;
    const facts = [title !== processName && processName, distinction(window, choices)].filter(Boolean).join(", ");
    return (title || "Untitled") + (facts && ` (${facts})`);
  }

  /** @param {DesktopWindow} window */
  function card(window) {
    const { id, title, processName, pid } = window;
    const facts = [`${processName} · pid ${pid}`, distinction(window, choices)];
    const lines = facts.map((text) => text && h("span", { class: "quiet" }, text));
    return button([h("bdi", {}, title || "Untitled"), ...lines], () => {
      choose(id);
      select.focus();
    });
  }

  function draw() {
    const chosen = inspection.target?.window;
    if (!hasChanged([chosen, choices.map((window) => [window.id, optionText(window)])])) return;
    const isGone = chosen !== undefined && !choices.some(({ id }) => id === chosen);
    fill(
      select,
      h("option", { value: "" }, "Choose an application…"),
      ...choices.map((window) => h("option", { value: window.id }, optionText(window))),
      isGone && h("option", { value: chosen }, "A window that has closed"),
    );
    select.value = String(chosen ?? "");
    fill(
      cards,
      choices.length === 0
        ? empty("No window is open", "Start an application. With an allowlist, only those on it appear here.")
        : empty(
            "Choose an application",
            "Its picture and its tree then stay live here.",
            h("div", { class: "cards" }, ...choices.map(card)),
          ),
    );
  }

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {{ windows: DesktopWindow[], preferred: number | null }} */
    const { windows, preferred } = await ask("windows", chosenDesktop(), signal);
    const isMain = (/** @type {DesktopWindow} */ { kind, pid }) =>
      kind === "normal" ||
      (kind === "dialog" && !windows.some((other) => other.pid === pid && other.kind === "normal"));
    // Not in stacking order, which changes with every click.
    choices = windows.filter(isMain).sort((a, b) => a.pid - b.pid || a.id - b.id);
    const wanted = [Number(sessionStorage.getItem(CHOICE)), preferred];
    const first = isFirstList ? wanted.find((id) => choices.some((window) => window.id === id)) : null;
    isFirstList = false;
    if (first) choose(first);
    if (choices.some(({ id }) => id === inspection.target?.window)) onListed();
    draw();
  }

  /** @param {Problem} problem */
  function fail(problem) {
    if (hasChanged(problem)) fill(cards, empty("The desktop is out of reach", "", problemView(problem)));
  }

  function follow() {
    listing.abort();
    listing = new AbortController();
    const signal = AbortSignal.any([shown, listing.signal]);
    repeat(signal, PAUSE_MS, () => refresh(signal), fail);
  }

  onDesktopChange(() => {
    [choices, isFirstList] = [[], false];
    choose(null);
    hasChanged(null);
    fill(cards, empty("Looking for windows…", ""));
    follow();
  });
  select.addEventListener("change", () => choose(select.value ? Number(select.value) : null));
  fill(select, h("option", { value: "" }, "Choose an application…"));
  return {
    select,
    cards,
    stepTarget() {
      const chosen = choices.find(({ id }) => id === inspection.target?.window);
      // The tree's title is newer than the list's.
      const title = inspection.outline?.windows.find(({ id }) => id === chosen?.id)?.title;
      return chosen && stepTarget({ ...chosen, title: title ?? chosen.title }, choices);
    },
    /** @param {AbortSignal} signal */
    follow(signal) {
      shown = signal;
      follow();
    },
  };
}
