// Operations on an element that use neither the pointer nor keys.

import { paste } from "./clipboard.js";
import { isEditingHost } from "./describe.js";
import { Refusal, is, labelsOf, listBoxOf, unable } from "./dom.js";
import { announceInput, appendText, selectText, setText } from "./editing.js";
import { editorOf } from "./editors.js";
import { elementOf, nodeOf } from "./ids.js";
import { selectRange } from "./text.js";
import { press, unfold } from "./unfold.js";

/** @param {HTMLElement} element */
function select(element) {
  const list = is(element, "option") ? element.closest("select") : null;
  if (!list || !is(element, "option")) return press(element);
  if (element.matches(":disabled"))
    throw new Refusal("element_disabled", "The option is disabled.", "Choose another option.");
  list.selectedIndex = element.index;
  announceInput(list);
}

/** @param {HTMLElement} element @param {boolean} isWanted */
function changeSelection(element, isWanted) {
  const list = is(element, "option") ? element.closest("select") : null;
  if (!list || !is(element, "option")) {
    if ((element.getAttribute("aria-selected") === "true") === isWanted) return;
    element.dispatchEvent(new MouseEvent("click", { ctrlKey: true, bubbles: true, cancelable: true, composed: true }));
    return;
  }
  if (!list.multiple) throw unable("is in a list that takes only one option");
  element.selected = isWanted;
  announceInput(list);
}

/** @param {{id: number, operation: string, text?: string, by?: number[], range?: number[]}} ask */
export function operate({ id, operation, text = "", by = [0, 0], range = [] }) {
  const element = elementOf(id);
  switch (operation) {
    case "focus":
      if (element.tabIndex < 0 && !element.hasAttribute("tabindex") && !isEditingHost(element) && !editorOf(element))
        throw unable("takes no focus");
      return element.focus({ preventScroll: true });
    case "reveal": {
      const list = listBoxOf(element);
      if (list) {
        list.scrollIntoView({ block: "center", behavior: "instant" });
        const top = element.getBoundingClientRect().top - list.getBoundingClientRect().top;
        return list.scrollBy({ top, behavior: "instant" });
      }
      const parts = [editorOf(element) ?? element, ...labelsOf(element), ...element.children];
      const drawn = parts.find((one) => one.getBoundingClientRect().width > 1) ?? element.parentElement ?? element;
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
    case "selectRange":
      return selectRange(id, range);
    case "paste":
      return paste(text);
    case "addToSelection":
    case "removeFromSelection":
      return changeSelection(element, operation === "addToSelection");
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
