// Positions and clipping. Every box is in the pixels of the tab's viewport, whichever frame it is in.

import { isListBox, lineage, matches } from "./dom.js";

/** @typedef {number[]} Box Its left, top, right and bottom. */

/**
 * Where a frame lies in its tab.
 * @typedef {object} Placement
 * @property {number} x
 * @property {number} y
 * @property {number[]} matrix `a`, `b`, `c` and `d` of the CSS matrix that turns and stretches it.
 * @property {Box | null} clip `null` for the tab's own document.
 * @property {boolean} hasFocus
 */

/**
 * The clip boxes for an element's children, by their `position`. `null` is a collapsed box, which shows nothing.
 * @typedef {{flow: Box | null, absolute: Box | null, fixed: Box | null}} Clips
 */

/** @param {{left: number, top: number, width: number, height: number}} rect @param {Placement} placement */
export function placed({ left, top, width, height }, { x, y, matrix: [a, b, c, d] }) {
  const [start, upper] = [x + a * left + c * top, y + b * left + d * top];
  const [across, down] = [a * width, c * height];
  const [slope, drop] = [b * width, d * height];
  const edges = [
    start + Math.min(across, 0) + Math.min(down, 0),
    upper + Math.min(slope, 0) + Math.min(drop, 0),
    start + Math.max(across, 0) + Math.max(down, 0),
    upper + Math.max(slope, 0) + Math.max(drop, 0),
  ];
  return edges.map((edge) => Math.round(edge * 100) / 100);
}

/** How many of the tab's pixels one pixel of the frame's height takes. @param {Placement} placement */
export function scaleOf({ matrix: [, , c, d] }) {
  return Math.hypot(c, d);
}

/** @param {Box} box */
export function isEmpty(box) {
  return box[2] <= box[0] || box[3] <= box[1];
}

/** @param {Box} a @param {Box} b @returns {Box} */
export function overlap(a, b) {
  return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
}

/** @param {Placement} placement */
export function viewport(placement) {
  const whole = placed({ left: 0, top: 0, width: innerWidth, height: innerHeight }, placement);
  return placement.clip ? overlap(whole, placement.clip) : whole;
}

/** The longest line of wrapped text, as the centre of the whole box may miss the text. @param {Element | Range} drawn */
export function longestLine(drawn) {
  const lines = [...drawn.getClientRects()];
  return lines.length > 1
    ? lines.reduce((a, b) => (b.width > a.width ? b : a))
    : drawn.getBoundingClientRect();
}

/** @param {HTMLElement} element @param {CSSStyleDeclaration} style @param {Clips} around @param {Box} view */
export function clipOf(element, style, around, view) {
  if (style.position === "fixed" || style.position === "absolute") {
    const isOnTop = matches(element, ":modal") || element.hasAttribute("popover");
    return isOnTop ? view : around[style.position];
  }
  return around.flow;
}

/** The body's overflow is the viewport's, unless the root has its own. @param {HTMLElement} element @param {CSSStyleDeclaration} style */
export function clipsContent(element, style) {
  // WebKit's list boxes clip whatever their style says.
  if (isListBox(element)) return true;
  if (style.overflow === "visible" || ["inline", "contents"].includes(style.display)) return false;
  return element !== document.body || getComputedStyle(document.documentElement).overflow !== "visible";
}

/**
 * @param {HTMLElement} element @param {CSSStyleDeclaration} style
 * @param {Box} box @param {Box | null} clip @param {Clips} around @returns {Clips}
 */
export function clipsInside(element, style, box, clip, around) {
  let flow = clip;
  if (clip && clipsContent(element, style)) {
    const [across, down] = [style.overflowX !== "visible", style.overflowY !== "visible" || isListBox(element)];
    const limit = clip.map((edge, side) => ((side % 2 ? down : across) ? box[side] : edge));
    const isCollapsed = (across && box[2] <= box[0]) || (down && box[3] <= box[1]);
    flow = isCollapsed ? null : overlap(clip, limit);
  }
  const holdsFixed = style.transform !== "none" || style.filter !== "none";
  const holdsAbsolute = holdsFixed || style.position !== "static";
  return { flow, absolute: holdsAbsolute ? flow : around.absolute, fixed: holdsFixed ? flow : around.fixed };
}

/** The turning and stretching that the element and its ancestors apply to it. @param {HTMLElement} element */
function transformOf(element) {
  let matrix = new DOMMatrix();
  for (const { rotate, scale, transform } of lineage(element).map((one) => getComputedStyle(one))) {
    const turned = /^\S+deg$/.test(rotate) ? `rotate(${rotate})` : "";
    const stretched = scale && scale !== "none" ? `scale(${scale.split(" ").slice(0, 2)})` : "";
    const own = [turned, stretched, transform === "none" ? "" : transform].join(" ").trim();
    if (own) matrix = new DOMMatrix(own).multiply(matrix);
  }
  return matrix;
}

/**
 * @param {HTMLElement} frame @param {Box} box @param {Box} clip
 * @param {Placement} outer Where the frame's own document lies. @param {boolean} hasFocus @returns {Placement}
 */
export function placementOf(frame, box, clip, outer, hasFocus) {
  const turned = new DOMMatrix([...outer.matrix, 0, 0]).multiply(transformOf(frame));
  const size = { left: 0, top: 0, width: frame.offsetWidth, height: frame.offsetHeight };
  const at = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ zoom) => {
    const matrix = [turned.a, turned.b, turned.c, turned.d].map((part) => part * zoom);
    return { x, y, matrix, clip: overlap(box, clip), hasFocus };
  };
  // What the transforms leave unexplained of the frame's width is `zoom`.
  const unzoomed = placed(size, at(0, 0, 1));
  const zoom = (box[2] - box[0]) / (unzoomed[2] - unzoomed[0] || 1);
  const [left, top] = placed(size, at(0, 0, zoom));
  const style = getComputedStyle(frame);
  const inset = { left: frame.clientLeft + Number.parseFloat(style.paddingLeft), top: frame.clientTop + Number.parseFloat(style.paddingTop) };
  const [x, y] = placed({ ...inset, width: 0, height: 0 }, at(box[0] - left, box[1] - top, zoom));
  return at(x, y, zoom);
}
