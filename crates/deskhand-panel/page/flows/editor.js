// A text area with line numbers, and the list of its faults.

import { badge, button, fill, h } from "../ui/dom.js";

/** @import { Fault } from "../types.js" */

const EXAMPLE = `Write a flow here, open a file, or add steps from the inspector.

{
  "testName": "Save a note",
  "targetApp": "mousepad",
  "steps": [
    { "action": "fill", "selector": "Edit#*", "text": "Hello" },
    { "action": "menu", "text": "File > Save" }
  ]
}`;

/** @param {(text: string) => void} onEdit */
export function editor(onEdit) {
  const area = h("textarea", { "aria-label": "Flow", spellcheck: "false", wrap: "off", placeholder: EXAMPLE });
  const gutter = h("pre", { class: "gutter", "aria-hidden": true });
  const list = h("ul", { class: "faults", "aria-label": "Faults" });

  function number() {
    gutter.textContent = area.value
      .split("\n")
      .map((_, index) => index + 1)
      .join("\n");
    gutter.scrollTop = area.scrollTop;
  }

  /** @param {Fault} fault */
  function goTo({ line, column }) {
    const lines = area.value.split("\n");
    const before = [...(lines[line - 1] ?? "")].slice(0, column - 1).join("");
    const offset = [...lines.slice(0, line - 1), before].join("\n").length;
    area.focus();
    area.setSelectionRange(offset, offset + 1);
    area.scrollTop = (line / lines.length) * area.scrollHeight - area.clientHeight / 2;
  }

  /** @param {Fault} fault */
  function item(fault) {
    const { severity, line, column, part, message, hint } = fault;
    const words = h("span", {}, part && `${part}: `, message, hint && h("span", { class: "quiet" }, ` ${hint}`));
    const place = badge(`${severity} ${line}:${column}`, severity === "error" ? "bad" : "warn");
    const link = button([place, words], () => goTo(fault), { class: "plain" });
    return h("li", {}, link);
  }

  area.addEventListener("scroll", () => (gutter.scrollTop = area.scrollTop));
  area.addEventListener("input", () => {
    number();
    onEdit(area.value);
  });
  return {
    elements: [h("div", { class: "editor" }, gutter, area), list],
    showFaults: (/** @type {Fault[]} */ faults) => fill(list, ...faults.map(item)),
    /** @param {string} text */
    write(text) {
      if (area.value !== text) area.value = text;
      number();
    },
  };
}
