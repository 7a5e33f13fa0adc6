// A text area with line numbers, and the list of its faults.

import { badge, button, fill, h } from "../ui/dom.js";
import { fitted } from "./paste.js";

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

/** The usual width of a monospaced character, as a share of the font's size. */
const CHAR_WIDTH = 0.6;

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
    select(offset, offset + 1);
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  function select(start, end) {
    const lines = area.value.slice(0, start).split("\n");
    area.focus();
    area.setSelectionRange(start, end);
    const { lineHeight, fontSize } = getComputedStyle(area);
    area.scrollTop = lines.length * Number.parseFloat(lineHeight) - area.clientHeight / 2;
    area.scrollLeft = (lines.at(-1)?.length ?? 0) * Number.parseFloat(fontSize) * CHAR_WIDTH - area.clientWidth / 2;
  }

  /** @param {string} text Replaces the selection. Unlike a new value, this can be undone with Ctrl+Z. */
  const insert = (text) => document.execCommand("insertText", false, text);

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
  area.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text/plain") ?? "";
    const text = fitted(pasted, area);
    if (text !== pasted && insert(text)) event.preventDefault();
  });
  return {
    read: () => area.value,
    select,
    /** @param {{ text: string, start: number, end: number }} edited It differs only between `start` and `end`. */
    replace({ text, start, end }) {
      select(start, end + area.value.length - text.length);
      insert(text.slice(start, end));
      select(start, end);
    },
    elements: [h("div", { class: "editor" }, gutter, area), list],
    showFaults: (/** @type {Fault[]} */ faults) => fill(list, ...faults.map(item)),
    /** @param {string} text */
    write(text) {
      if (area.value !== text) area.value = text;
      number();
    },
  };
}
