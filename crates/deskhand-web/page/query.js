// Finding elements: by Playwright's five kinds of selector, and by a point.

import { ariaRole, isHiddenFromAria } from "./aria.js";
import { cssTest, smallestWithText, textTest, withText } from "./css.js";
import {
  drawnChildren,
  everyElement,
  is,
  isText,
  labelsOf,
  lineage,
  rangeOf,
  referenced,
  matches,
} from "./dom.js";
import { elementOf, idOf } from "./ids.js";
import { accessibleName } from "./names.js";
import { controlBehind } from "./surfaces.js";

/** @typedef {{kind: string, value: string, name: string | null, exact: boolean}} Query */

/** @param {Query} query */
export function find(query) {
  const found = everyElement().filter(testFor(query));
  return found.map((element) => idOf(element === document.documentElement ? document : element));
}

/** @param {Query} query @returns {import("./css.js").Test} */
function testFor({ kind, value, name, exact }) {
  switch (kind) {
    case "css":
      return cssTest(value);
    case "testid":
      return (element) => element.getAttribute("data-testid") === value;
    case "text":
      return smallestWithText(value, exact);
    case "label": {
      const [isIt, holdsIt] = [textTest(value, exact), withText(value, exact)];
      return (element) => {
        const [labelling, own] = [referenced(element, "aria-labelledby"), element.getAttribute("aria-label")];
        if (labelling.length > 0) return labelling.some(holdsIt);
        return own?.trim() ? isIt(own) : labelsOf(element).some(holdsIt);
      };
    }
    default: {
      const isNamed = textTest(name ?? "", exact);
      return (element) =>
        ariaRole(element) === value &&
        !isHiddenFromAria(element) &&
        (name === null || isNamed(accessibleName(element, value)));
    }
  }
}

/**
 * What an element controls, if it is shown. Some libraries name a list of no size that is for screen readers, and
 * draw another beside it.
 * @param {{id: number}} ask
 */
export function popupOf({ id }) {
  const element = elementOf(id);
  const [named] = [...referenced(element, "aria-controls"), ...referenced(element, "aria-owns")];
  const around = lineage(named ?? null).slice(0, 3).filter((one) => !one.contains(element));
  const popup = around.find((one) => one.getBoundingClientRect().height > 0);
  return popup && idOf(popup);
}

/** Where this document last saw the real pointer. */
let pointer = { x: -9, y: -9 };
for (const name of ["pointermove", "pointerover"]) {
  const note = (/** @type {Event} */ event) => {
    const { clientX, clientY } = /** @type {PointerEvent} */ (event);
    if (event.isTrusted) pointer = { x: clientX, y: clientY };
  };
  addEventListener(name, note, { capture: true, passive: true });
}

/**
 * The element that a click at this point of the frame would hit, then every node for which that click counts.
 * @param {{x: number, y: number, needsPointer: boolean}} ask With `needsPointer`, empty unless the pointer is there.
 */
export function hitsAt({ x, y, needsPointer }) {
  const frameUnder = document.elementFromPoint(x, y)?.localName === "iframe";
  if (needsPointer && !frameUnder && Math.hypot(pointer.x - x, pointer.y - y) > 4) return [];
  let hit = /** @type {HTMLElement | null} */ (document.elementFromPoint(x, y));
  while (hit?.shadowRoot) {
    const root = hit.shadowRoot;
    const inner = root.elementsFromPoint(x, y).find((element) => element.getRootNode() === root);
    if (!inner) break;
    hit = /** @type {HTMLElement} */ (inner);
  }
  const line = lineage(hit);
  const holdsPoint = (/** @type {DOMRect} */ box) =>
    x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  const slots = hit ? [...hit.querySelectorAll("slot")] : [];
  const texts = [...line.slice(0, 1), ...slots].flatMap(drawnChildren).filter(isText);
  const underPoint = texts.filter((text) => [...rangeOf(text).getClientRects()].some(holdsPoint));
  // A click on a link or a control inside a label does not reach the label's control.
  const taker = line.find((element) => matches(element, "a[href], button, input, label, select, textarea"));
  const labelled = taker && is(taker, "label") && taker.control ? [taker.control] : [];
  // A button's children often pass their clicks to the button.
  const parts = line
    .slice(0, 1)
    .flatMap((top) => (matches(top, "button, a, [role=button]") ? everyElement(top) : []));
  return [...line, ...underPoint, ...labelled, ...parts, ...[controlBehind(line) ?? []].flat(), document].map(idOf);
}
