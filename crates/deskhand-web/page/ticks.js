// Check boxes that a library draws with no role and no input, and whose state is only in its classes: jsTree's.

import { matches } from "./dom.js";

const TICKED = ".jstree-checked > *, .jstree-checkbox-selection .jstree-clicked > *";

/** What `aria-checked` would say, if the element is such a box. @param {HTMLElement} element */
export function drawnTick(element) {
  if (element.localName !== "i" || !matches(element, ".jstree-checkbox")) return undefined;
  return matches(element, ".jstree-undetermined") ? "mixed" : String(matches(element, TICKED));
}
