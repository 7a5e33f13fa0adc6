// The tree's search field.

import { h } from "../ui/dom.js";

/** @import { Inspection } from "./inspection.js" */

/**
 * Enter selects the next match, and with Shift the previous one. The down arrow moves on to the tree.
 * @param {Inspection} inspection
 * @param {HTMLElement} tree
 */
export function search(inspection, tree) {
  const input = h("input", { type: "search", "aria-label": "Search the tree", placeholder: "Search" });

  /** @param {number} step */
  function selectMatch(step) {
    const refs = [...(inspection.found ?? [])];
    const at = refs.indexOf(inspection.selected ?? -1);
    inspection.point(null);
    inspection.select(refs.at(at < 0 ? Math.min(step, 0) : (at + step) % refs.length) ?? null);
  }

  input.addEventListener("input", () => inspection.search(input.value));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && inspection.found) selectMatch(event.shiftKey ? -1 : 1);
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    if (inspection.found && !inspection.found.has(inspection.selected ?? -1)) selectMatch(1);
    tree.focus();
  });
  inspection.on(["target"], () => {
    input.value = "";
    inspection.search("");
  });
  return h("div", { class: "tree-search" }, input);
}
