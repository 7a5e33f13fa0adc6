// Lists and editors that draw only what is in view: how they are known, and how they are scrolled.

import { Refusal, is, isText, lineage, matches } from "./dom.js";
import { clipsContent, isEmpty, placed } from "./geometry.js";
import { elementOf } from "./ids.js";

/**
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {import("./geometry.js").Placement} Placement
 * @typedef {import("./walk.js").Row} Row
 */

/**
 * What an element holds that a person can read.
 * @typedef {object} Content
 * @property {HTMLElement} element
 * @property {Row[]} children
 * @property {number} top
 * @property {number} bottom
 * @property {number} count Of the texts and controls in it.
 * @property {number} members Of the elements in it that say how large their set is.
 * @property {number} setSize The largest that they say.
 * @property {boolean} isAccountedFor A virtual list in it explains its empty room.
 */

/** These editors take keys in a hidden field, which holds only the text around the caret. */
const PARTIAL_FIELDS = ":is(.CodeMirror, .monaco-editor, .ace_editor) :is(textarea, [role=textbox])";
const SETS =
  "[role=listbox], [role=list], [role=tree], [role=feed], [role=grid], [role=treegrid], [role=table], ul, ol, table";
const MEMBERS = "[aria-setsize], [role=row], tr";
/** Nobody can read a field that is smaller than this many pixels. */
const LEGIBLE = 4;
const PICTURES = new Set(["canvas", "embed", "iframe", "img", "object", "svg", "video"]);
/** Fewer than this are no list. */
const FEWEST_ROWS = 3;

/** @type {WeakMap<Row, Content>} */
const contents = new WeakMap();
/** For the element around the rows, the one that keeps room for all of them. @type {WeakMap<Node, HTMLElement>} */
const rooms = new WeakMap();

/**
 * Whether it is the unseen text area through which a code editor takes keys. Its value is not the editor's text.
 * @param {HTMLElement} element
 */
export function isKeyCatcher(element) {
  if (matches(element, PARTIAL_FIELDS)) return true;
  if (!is(element, "textarea")) return false;
  const style = getComputedStyle(element);
  const isTiny = (/** @type {HTMLElement} */ box) =>
    Math.min(box.offsetWidth, box.offsetHeight) < LEGIBLE &&
    (box === element || getComputedStyle(box).overflow === "hidden");
  return style.opacity === "0" || Number(style.zIndex) < 0 || lineage(element).slice(0, 2).some(isTiny);
}

/**
 * Notes what an element holds, once its children are measured, and marks the rows' parent if some are missing.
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
  if (row.role === "Edit" && isKeyCatcher(element)) row.isVirtual = true;
  if (own.isAccountedFor || own.count < FEWEST_ROWS) return;

  const isSet = own.members > 0 && matches(element, SETS);
  const lacksMembers = isSet && Math.max(own.setSize, claimed(element, "aria-rowcount")) > own.members;
  if (lacksMembers || keepsRoom(element, style, own, box, placement.scale)) {
    const holder = row.role === "Edit" ? row : parentOfRows(row);
    // Such as an editor's line numbers.
    holder.isVirtual = !matches(element, "[aria-hidden=true], [aria-hidden=true] > *");
    rooms.set(contents.get(holder)?.element ?? element, element);
    own.isAccountedFor = true;
  }
}

/** -1 stands for a number that is not known. @param {HTMLElement} element @param {string} attribute */
function claimed(element, attribute) {
  const count = Number(element.getAttribute(attribute)) || 0;
  return count < 0 ? Infinity : count;
}

/**
 * Whether its content fills the view, and a view's height or more beside that is empty. A column that is only
 * stretched by its neighbour looks the same, so the room must be a scroller's, or have been set by a script.
 * @param {HTMLElement} element @param {CSSStyleDeclaration} style @param {Content} content
 * @param {Box} box @param {number} scale
 */
function keepsRoom(element, style, content, box, scale) {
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
  return (
    /auto|scroll/.test(style.overflowY) &&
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

/** Its scroller, the view, and where its room lies in all that scrolls. @param {number} id */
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
  return [(scroller.scrollTop - start) * placement.scale, end * placement.scale, placed(view, placement)];
}

/** @param {{id: number, offset: number, placement: Placement}} ask */
export function setScrollOffset({ id, offset, placement }) {
  const { scroller, start } = layoutOf(id);
  scroller.scrollTo({ top: start + offset / placement.scale, behavior: "instant" });
  // The browser's own event comes only with the next frame.
  const isOfPage = scroller === document.scrollingElement;
  (isOfPage ? document : scroller).dispatchEvent(new Event("scroll", { bubbles: isOfPage }));
}
