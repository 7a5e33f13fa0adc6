// Widget libraries hide the real input, and draw the control in an element around it. That element is its surface.

import { is, labelsOf, matches, parentOrHost } from "./dom.js";
import { editorOf } from "./editors.js";

/** Nobody can aim at less than this many pixels. */
const AIMABLE = 8;
const WRAPPERS = 4;
const OTHER_CONTROLS = "input:not([type=hidden], [aria-hidden=true]), select, textarea, a[href], [role=combobox]";
/** What acts by itself on a surface, such as the cross that clears a combo box. */
const OWN_ACTIONS = "button, [role=button], [role=img], svg, [class*=remove i], [class*=clear i]";

/** @type {WeakMap<HTMLElement, HTMLElement>} */
const controlsBySurface = new WeakMap();

/** @param {HTMLElement} element @param {CSSStyleDeclaration} style @param {string} role @returns {HTMLElement | null} */
export function surfaceOf(element, style, role) {
  const surface = editorOf(element) ?? (is(element, "input") ? wrapperOf(element, style, role) : null);
  if (surface) controlsBySurface.set(surface, element);
  return surface;
}

/** @param {HTMLElement} element */
export function isSurface(element) {
  return controlsBySurface.has(element);
}

/** The control that a click reaches through its surface. @param {HTMLElement[]} line What was hit, and its ancestors. */
export function controlBehind(line) {
  const taker = line.find((element) => controlsBySurface.has(element) || matches(element, OWN_ACTIONS));
  const control = taker && controlsBySurface.get(taker);
  return control?.isConnected ? control : undefined;
}

/** @param {HTMLInputElement} input @param {CSSStyleDeclaration} style @param {string} role */
function wrapperOf(input, style, role) {
  const own = input.getBoundingClientRect();
  if (style.display === "none" || !["combobox", "slider", "checkbox", "radio", "switch"].includes(role)) return null;
  const isClipped = style.clip !== "auto" || style.clipPath !== "none";
  const isHidden = isClipped || Math.min(own.width, own.height) < AIMABLE;
  // A combo box shows its choice over its field. A check box's label is its surface already.
  if (role === "combobox" ? input.list : !isHidden || (role !== "slider" && labelsOf(input).length > 0)) return null;
  let wrapper = null;
  for (let at = parentOrHost(input), depth = 0; at && depth < WRAPPERS; at = parentOrHost(at), depth++) {
    const { width, height } = at.getBoundingClientRect();
    const holdsOthers = [...at.querySelectorAll(`${OTHER_CONTROLS}, label`)].some((other) => other !== input);
    if (holdsOthers || is(at, "label") || at === document.body) break;
    if (Math.min(width, height) < AIMABLE) continue;
    if (role !== "combobox") return at;
    // The box that is drawn for a combo box has a border, and the form around it has none.
    const { borderBottomWidth, outlineStyle, boxShadow } = getComputedStyle(at);
    if (Number.parseFloat(borderBottomWidth) > 0 || outlineStyle !== "none" || boxShadow !== "none") {
      return Number.parseFloat(style.borderBottomWidth) > 0 && !isHidden ? null : at;
    }
    if (isHidden) wrapper ??= at;
  }
  return wrapper;
}
