// Operations on an element that use neither the pointer nor keys.

import { ariaRole } from "./aria.js";
import { nextFrame } from "./changes.js";
import { fieldValue, isEditingHost } from "./describe.js";
import {
  Refusal,
  drawnChildren,
  is,
  isElement,
  isRendered,
  isText,
  labelsOf,
  parentOrHost,
  unable,
} from "./dom.js";
import { announceInput, appendText, selectText, setText } from "./editing.js";
import { elementOf, nodeOf } from "./ids.js";
import { descend } from "./recursion.js";

/** @import { Descent } from "./recursion.js" */

/** @param {HTMLElement} element */
function select(element) {
  const list = is(element, "option") ? element.closest("select") : null;
  if (!list || !is(element, "option")) return press(element);
  if (element.matches(":disabled"))
    throw new Refusal("element_disabled", "The option is disabled.", "Choose another option.");
  list.selectedIndex = element.index;
  announceInput(list);
}

/** @param {HTMLElement} element */
function press(element) {
  if (!element.click) throw unable("cannot be pressed without the pointer");
  element.click();
}

/** In some trees a click opens a row. In the others it selects the row, and an arrow key opens it. @param {HTMLElement} element */
async function unfold(element) {
  const before = element.getAttribute("aria-expanded");
  press(element);
  if (!["treeitem", "row"].includes(ariaRole(element))) return;
  await nextFrame();
  if (element.getAttribute("aria-expanded") !== before) return;
  element.focus({ preventScroll: true });
  const [key, keyCode] = before === "true" ? ["ArrowLeft", 37] : ["ArrowRight", 39];
  element.dispatchEvent(new KeyboardEvent("keydown", { key, code: key, keyCode, bubbles: true, cancelable: true, composed: true }));
}

/** @param {{id: number, operation: string, text?: string, by?: number[]}} ask */
export function operate({ id, operation, text = "", by = [0, 0] }) {
  const element = elementOf(id);
  switch (operation) {
    case "focus":
      if (element.tabIndex < 0 && !element.hasAttribute("tabindex") && !isEditingHost(element))
        throw unable("takes no focus");
      return element.focus({ preventScroll: true });
    case "reveal": {
      const drawn =
        [element, ...labelsOf(element)].find((one) => one.getBoundingClientRect().width > 1) ?? element;
      // The centre of an expanded item is one of its children, so scroll to its start.
      const block = drawn.querySelector(":scope:is(li, [role=treeitem]) :is(li, [role=treeitem])") ? "start" : "center";
      return drawn.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    }
    case "scroll":
      return (nodeOf(id) === document ? window : element).scrollBy({
        left: by[0],
        top: by[1],
        behavior: "instant",
      });
    case "setText":
      return setText(element, text);
    case "appendText":
      return appendText(element, text);
    case "selectText":
      return selectText(element, "all");
    case "moveCaretToEnd":
      return selectText(element, "end");
    case "unfold":
      return unfold(element);
    case "select":
      return select(element);
    default:
      return press(element);
  }
}

/** Empties a file input, because WebDriver adds to what it holds. @param {{id: number, count: number}} ask */
export function prepareForFiles({ id, count }) {
  const input = /** @type {HTMLInputElement} */ (elementOf(id));
  if (count > 1 && !input.multiple)
    throw new Refusal("invalid_parameter", "The file input takes only one file.", "Give it one path.");
  input.value = "";
  if (count === 0) announceInput(input);
}

/** The element's value, or else the text that it draws. @param {{id: number}} ask */
export function textIn({ id }) {
  const node = nodeOf(id);
  const element = elementOf(id);
  return (
    (isText(node) ? undefined : fieldValue(element, ariaRole(element))) ??
    descend(drawnText(isText(node) ? node : element))
      .replace(/ *\n[ \n]*/g, "\n")
      .replace(/ +/g, " ")
      .trim()
      .replace(/[\ufdd0\ufdd1]/g, (kept) => (kept === "\ufdd0" ? " " : "\n"))
  );
}

/** Unlike `innerText`, this reads shadow roots. @param {Node} node @returns {Descent<string>} */
function* drawnText(node) {
  if (!isElement(node)) {
    const [text, parent] = [node.textContent ?? "", parentOrHost(node)];
    const keepsSpace = parent && getComputedStyle(parent).whiteSpace.startsWith("pre");
    // Two noncharacters protect preformatted spaces and line breaks until other white space has been collapsed.
    return keepsSpace ? text.replaceAll(" ", "\ufdd0").replaceAll("\n", "\ufdd1") : text.replace(/\s+/g, " ");
  }
  const style = getComputedStyle(node);
  if (!isRendered(node, style) || style.visibility !== "visible") return "";
  let text = "";
  for (const child of drawnChildren(node)) text += yield drawnText(child);
  if (style.display === "table-cell") return `${text} `;
  return /^(inline|contents)/.test(style.display) && !is(node, "br") ? text : `\n${text}\n`;
}
