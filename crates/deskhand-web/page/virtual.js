// Detects and scrolls lists and editors that draw only what is in view.

import { Refusal, is, isText, lineage, matches } from "./dom.js";
import { editorOf } from "./editors.js";
import { clipsContent, isEmpty, placed, scaleOf } from "./geometry.js";
import { elementOf } from "./ids.js";

/**
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {import("./geometry.js").Placement} Placement
 * @typedef {import("./walk.js").Row} Row
 */

/**
 * The readable content of an element.
 * @typedef {object} Content
 * @property {HTMLElement} element
 * @property {Row[]} children
 * @property {number} top
 * @property {number} bottom
 * @property {number} count The number of texts and controls in the element.
 * @property {number} members The number of descendants that are rows or declare a set size.
 * @property {number} setSize The largest declared set size.
 * @property {boolean} isAccountedFor A virtual list inside the element explains its empty space.
 */

const SETS =
  "[role=listbox], [role=list], [role=tree], [role=feed], [role=grid], [role=treegrid], [role=table], ul, ol, table";
const MEMBERS = "[aria-setsize], [role=row], tr";
/** Nobody can read a field that is smaller than this many pixels. */
const LEGIBLE = 4;
const PICTURES = new Set(["canvas", "embed", "iframe", "img", "object", "svg", "video"]);
/** Fewer rows than this do not count as a list. */
const FEWEST_ROWS = 3;

/** @type {WeakMap<Row, Content>} */
const contents = new WeakMap();
/** Maps the rows' parent to the element that reserves space for all rows. @type {WeakMap<Node, HTMLElement>} */
const rooms = new WeakMap();

/**
 * Whether the element is the hidden text area through which a code editor takes keys. Its value is not the editor's text.
 * @param {HTMLElement} element
 */
export function isEditorInput(element) {
  if (editorOf(element)) return true;
  if (!is(element, "textarea")) return false;
  const style = getComputedStyle(element);
  const isTiny = (/** @type {HTMLElement} */ box) =>
    Math.min(box.offsetWidth, box.offsetHeight) < LEGIBLE &&
    (box === element || getComputedStyle(box).overflow === "hidden");
  return style.opacity === "0" || Number(style.zIndex) < 0 || lineage(element).slice(0, 2).some(isTiny);
}

/**
 * Records an element's content after its children's, and marks the rows' parent as virtual if rows are missing.
 * @param {HTMLElement} element @param {CSSStyleDeclaration} style
 * @param {Row} row @param {Row[]} children
 * @param {Box} box @param {Placement} placement
 */
export function measureContent(element, style, row, children, box, placement) {
  /** @type {Content} */
  const own = {
    element,
    children,
    top: Infinity,
    bottom: -Infinity,
    count: 0,
    members: 0,
    setSize: 0,
    isAccountedFor: false,
  };
  for (const child of children) {
    const inner = contents.get(child);
    if (!inner) continue;
    [own.top, own.bottom] = [Math.min(own.top, inner.top), Math.max(own.bottom, inner.bottom)];
    [own.count, own.members] = [own.count + inner.count, own.members + inner.members];
    own.setSize = Math.max(own.setSize, inner.setSize);
    own.isAccountedFor ||= inner.isAccountedFor;
  }
  const isLabelledLeaf = children.length === 0 && (row.name || row.value !== undefined);
  const hasWords = [...element.childNodes].some((node) => isText(node) && /\S/.test(node.data));
  if (!isEmpty(box) && (hasWords || PICTURES.has(element.localName) || isLabelledLeaf)) {
    [own.top, own.bottom] = [Math.min(own.top, box[1]), Math.max(own.bottom, box[3])];
    own.count += 1;
  }
  if (element.hasAttribute("aria-setsize") || row.role === "DataItem") {
    own.members += Number(matches(element, MEMBERS));
    own.setSize = Math.max(own.setSize, claimed(element, "aria-setsize"));
  }
  contents.set(row, own);
  if (row.role === "Edit" && isEditorInput(element)) [row.isVirtual, own.isAccountedFor] = [true, true];
  if (own.isAccountedFor || own.count < FEWEST_ROWS) return;

  const isSet = own.members > 0 && matches(element, SETS);
  const lacksMembers = isSet && Math.max(own.setSize, claimed(element, "aria-rowcount")) > own.members;
  if (lacksMembers || reservesSpace(element, style, own, box, scaleOf(placement))) {
    const holder = row.role === "Edit" ? row : parentOfRows(row);
    // Skip content that is hidden from ARIA, such as an editor's line numbers.
    holder.isVirtual = !matches(element, "[aria-hidden=true], [aria-hidden=true] > *");
    rooms.set(contents.get(holder)?.element ?? element, element);
    own.isAccountedFor = true;
  }
}

/** In ARIA, -1 means an unknown count. @param {HTMLElement} element @param {string} attribute */
function claimed(element, attribute) {
  const count = Number(element.getAttribute(attribute)) || 0;
  return count < 0 ? Infinity : count;
}

/**
 * Whether the content fills the view, and a view's height or more beside that is empty. A column that is only
 * stretched by its neighbour looks the same, so the room must be a scroller's, or have been set by a script.
 * @param {HTMLElement} element @param {CSSStyleDeclaration} style @param {Content} content
 * @param {Box} box @param {number} scale
 */
function reservesSpace(element, style, content, box, scale) {
  const isScroller = scrollsDown(element, style);
  const height = isScroller ? element.scrollHeight : (box[3] - box[1]) / scale;
  const filled = (content.bottom - content.top) / scale;
  if (height - filled < 64) return false;
  const setsRoom = (/** @type {Element} */ one) => /height|padding/.test(one.getAttribute("style") ?? "");
  if (!isScroller && !setsRoom(element) && ![...element.children].some(setsRoom)) return false;
  const scroller = scrollerOf(element);
  const view = scroller.clientHeight;
  // A page's list may begin below a heading, and so fill less of the view.
  const isOfPage = scroller === document.scrollingElement;
  return isOfPage
    ? height - filled > 2 * view && filled > view / 2
    : height - filled > view / 2 && filled > view * 0.7;
}

/** The innermost element that holds most of the content. @param {Row} row @returns {Row} */
function parentOfRows(row) {
  const count = (/** @type {Row} */ one) => contents.get(one)?.count ?? 0;
  const most = contents
    .get(row)
    ?.children.find((child) => count(child) >= FEWEST_ROWS && count(child) > 0.6 * count(row));
  return most && row.role !== "Edit" ? parentOfRows(most) : row;
}

/** @param {HTMLElement} element @param {CSSStyleDeclaration} style */
function scrollsDown(element, style) {
  // A list with a scroll bar of its own making hides the browser's.
  const isScripted = style.overflowY === "hidden" && /^height: \d+px/.test(element.firstElementChild?.getAttribute("style") ?? "");
  return (
    (/auto|scroll/.test(style.overflowY) || isScripted) &&
    clipsContent(element, style) &&
    element.scrollHeight > element.clientHeight
  );
}

/** @param {HTMLElement} element */
function scrollerOf(element) {
  const own = lineage(element).find(
    (one) => one !== document.documentElement && scrollsDown(one, getComputedStyle(one)),
  );
  return own ?? document.scrollingElement ?? document.documentElement;
}

/** A virtual list's scroller, its view, and the list's range of scroll offsets. @param {number} id */
function layoutOf(id) {
  const room = rooms.get(elementOf(id));
  if (!room) throw new Refusal("pattern_not_supported", "The element cannot be scrolled through.");
  const scroller = scrollerOf(room);
  const isOfPage = scroller === document.scrollingElement;
  const { left, top } = isOfPage ? { left: 0, top: 0 } : scroller.getBoundingClientRect();
  const view = {
    left,
    top: top + scroller.clientTop,
    width: scroller.clientWidth,
    height: scroller.clientHeight,
  };
  const place = room.getBoundingClientRect();
  const start = room === scroller ? 0 : place.top - view.top + scroller.scrollTop;
  const height = room === scroller ? scroller.scrollHeight : Math.max(place.height, room.scrollHeight);
  const end = Math.min(height, scroller.scrollHeight - start) - view.height;
  // Such a list shows its other rows by pages, or moves them itself.
  if (end < 1) throw new Refusal("pattern_not_supported", "The element cannot be scrolled through.");
  return { scroller, view, start, end };
}

/** @param {{id: number, placement: Placement}} ask */
export function scrollPosition({ id, placement }) {
  const { scroller, view, start, end } = layoutOf(id);
  return [(scroller.scrollTop - start) * scaleOf(placement), end * scaleOf(placement), placed(view, placement)];
}

/** @param {{id: number, offset: number, placement: Placement}} ask */
export function setScrollOffset({ id, offset, placement }) {
  const { scroller, start } = layoutOf(id);
  scroller.scrollTo({ top: start + offset / scaleOf(placement), behavior: "instant" });
  // The browser's own event comes only with the next frame.
  const isOfPage = scroller === document.scrollingElement;
  (isOfPage ? document : scroller).dispatchEvent(new Event("scroll", { bubbles: isOfPage }));
}
