// Opens and closes an element that has `aria-expanded`, without the pointer.

import { ariaRole } from "./aria.js";
import { nextFrame } from "./changes.js";
import { focusedElement, matches, unable } from "./dom.js";

const NESTED = "[role=group], [role=treeitem], [role=row]";
const ARROWS = `[aria-expanded], [class*=switcher i], [class*=expand i], [class*=toggle i], [class*=chevron i], [class*=caret i],
  [class*=arrow i], [class*=twist i], [class*=ocl i], [class*=iconContainer i]`;
/** A page that has taken a key may load the rows first. */
const LOADING_MS = 400;

/** @param {HTMLElement} element */
export function press(element) {
  if (element.click) element.click();
  else element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
}

/** A row is opened by its key, or else by its arrow. A click on the row comes last, as it may select or lead away. @param {HTMLElement} element */
export async function unfold(element) {
  if (!["treeitem", "row", "gridcell"].includes(ariaRole(element))) return press(element);
  const before = element.getAttribute("aria-expanded");
  const changesWithin = async (/** @type {number} */ ms) => {
    const isChanged = () => !element.isConnected || element.getAttribute("aria-expanded") !== before;
    const end = performance.now() + ms;
    do await nextFrame();
    while (!isChanged() && performance.now() < end);
    return isChanged();
  };
  element.focus({ preventScroll: true });
  // Otherwise the key would go to the tree's current item, which may be another.
  if (focusedElement() === element) {
    await nextFrame();
    const arrow = before === "true" ? { key: "ArrowLeft", keyCode: 37 } : { key: "ArrowRight", keyCode: 39 };
    // In a cell the arrow keys move on.
    const { key, keyCode } = ariaRole(element) === "gridcell" ? { key: "Enter", keyCode: 13 } : arrow;
    const event = new KeyboardEvent("keydown", { key, code: key, keyCode, bubbles: true, cancelable: true, composed: true });
    if (await changesWithin(element.dispatchEvent(event) ? 0 : LOADING_MS)) return;
  }
  const isOwn = (/** @type {Element} */ part) => part.closest(NESTED) === element.closest(NESTED);
  const arrow = [...element.querySelectorAll(ARROWS)].find(isOwn);
  if (!arrow && matches(element, "a[href]")) throw unable("is a link that opens neither by its key nor by an arrow");
  press(/** @type {HTMLElement} */ (arrow ?? element));
}
