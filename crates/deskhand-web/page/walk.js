// Reads the whole document into rows, one for each element and each loose text.

import { ariaRole, words } from "./aria.js";
import { hintFor, looksClickable } from "./clickable.js";
import { describe, isEditingHost } from "./describe.js";
import {
  drawnChildren,
  focusedElement,
  is,
  isElement,
  isRendered,
  isText,
  labelsOf,
  listBoxOf,
  rangeOf,
  tidy,
  matches,
} from "./dom.js";
import { EDITOR_ROOTS, editorOf } from "./editors.js";
import {
  clipOf,
  clipsContent,
  clipsInside,
  isEmpty,
  longestLine,
  overlap,
  placed,
  placementOf,
  viewport,
} from "./geometry.js";
import { idOf } from "./ids.js";
import { descend } from "./recursion.js";
import { surfaceOf } from "./surfaces.js";
import { drawnTick } from "./ticks.js";
import { measureContent } from "./virtual.js";

/** @import { Descent } from "./recursion.js" */

/**
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {import("./geometry.js").Placement} Placement
 * @typedef {import("./describe.js").Description &
 *   {id: number, automationId?: string, bounds?: Box, clip?: Box, isVirtual?: boolean, isEditor?: boolean,
 *   children: number[]}} Row
 */

/**
 * @typedef {object} Walk
 * @property {Placement} placement
 * @property {Box} view
 * @property {Element | null} focused
 * @property {Row[]} rows
 * @property {{id: number, placement: Placement, awaited: string}[]} frames The visible frames, each with the
 *   address that it is to load.
 * @property {HTMLElement[]} controls Form controls, whose values change without an event.
 * @property {ShadowRoot[]} shadowRoots
 * @property {number} meaningful How many rows so far have a text or can be operated.
 */

/**
 * The state that an element's descendants inherit.
 * @typedef {object} Inherited
 * @property {import("./geometry.js").Clips} clips
 * @property {boolean} isClosed No descendant is drawn.
 * @property {boolean} isInvisible The element's own text is not drawn.
 * @property {boolean} isDisabled
 * @property {boolean} isTextCovered An ancestor's name or value holds its text.
 * @property {Box | null} [editorClip] Inside a code editor, what clips the editor itself.
 */

/** The children of each plain element that holds cells. @type {WeakMap<Row, Row[]>} */
const wrappers = new WeakMap();
const FRAMES = words("frame iframe object");
const TEXT_CHARS = 4096;
const HOLD_THEIR_TEXT = words("button checkbox heading link option radio switch tab textbox combobox img");
const REGIONS = words("address article aside blockquote figure footer form header hgroup main nav search section");
const ROLES_IN_PROSE = words("code deletion emphasis insertion mark strong subscript superscript time");

/** @param {Placement} placement @returns {Walk} */
export function walkDocument(placement) {
  const view = viewport(placement);
  const focused = placement.hasFocus ? focusedElement() : null;
  /** @type {Walk} */
  const walk = { placement, view, focused, rows: [], frames: [], controls: [], shadowRoots: [], meaningful: 0 };
  const id = idOf(document);
  const clips = { flow: view, absolute: view, fixed: view };
  const inherited = { clips, isClosed: false, isInvisible: false, isDisabled: false, isTextCovered: false };
  const root = document.documentElement;
  const children = root ? descend(readAll(drawnChildren(root), inherited, walk)) : [];
  walk.rows.push({
    id,
    role: "Document",
    name: tidy(document.title).slice(0, TEXT_CHARS) || location.href.slice(0, TEXT_CHARS),
    states: document.readyState === "loading" ? ["BUSY"] : [],
    patterns: ["Scroll"],
    bounds: placed({ left: 0, top: 0, width: innerWidth, height: innerHeight }, placement),
    clip: view,
    children: children.map((child) => child.id),
  });
  return walk;
}

/** @param {Node[]} nodes @param {Inherited} inherited @param {Walk} walk @returns {Descent<Row[]>} */
function* readAll(nodes, inherited, walk) {
  const rows = [];
  for (const node of nodes) {
    const row = isElement(node) ? yield* readElement(node, inherited, walk) : readText(node, inherited, walk);
    if (!row) continue;
    const isMeaningful = row.name || row.value || row.patterns.some((pattern) => pattern !== "Scroll");
    walk.meaningful += Number(Boolean(isMeaningful) && !row.states.includes("HIDDEN"));
    walk.rows.push(row);
    rows.push(row);
  }
  return rows;
}

/** @param {Node} node @param {Inherited} inherited @param {Walk} walk @returns {Row | undefined} */
function readText(node, inherited, walk) {
  if (inherited.isTextCovered || !isText(node) || !/\S/.test(node.data)) return undefined;
  const clip = inherited.clips.flow;
  const isDrawn = clip && !inherited.isClosed && !inherited.isInvisible && !isFoldedAway(node);
  const bounds = isDrawn ? placed(longestLine(rangeOf(node)), walk.placement) : undefined;
  const states = bounds && !isEmpty(bounds) ? [] : ["HIDDEN"];
  const name = tidy(node.data).slice(0, TEXT_CHARS);
  return {
    id: idOf(node),
    role: "Text",
    name,
    states,
    patterns: [],
    bounds,
    clip: clip ?? undefined,
    children: [],
  };
}

/** @param {Node} node */
function isFoldedAway(node) {
  const parent = node.parentElement;
  return parent !== null && is(parent, "details") && !parent.open && !is(node, "summary");
}

/**
 * @param {HTMLElement} element @param {Inherited} around @param {Walk} walk
 * @returns {Generator<Descent<Row[]>, Row, Row[]>}
 */
function* readElement(element, around, walk) {
  const [style, role] = [getComputedStyle(element), drawnTick(element) ? "checkbox" : ariaRole(element)];
  /** @type {Row} */
  const row = {
    id: idOf(element),
    ...describe(element, role),
    automationId: element.getAttribute("id") ?? undefined,
    children: [],
  };
  const isClosed = around.isClosed || isFoldedAway(element) || !isRendered(element, style);
  const isInvisible = style.visibility !== "visible";
  const surface = isClosed ? null : surfaceOf(element, style, role);
  const isInline = !surface && style.display === "inline" && !listBoxOf(element);
  const box = placed(isInline ? longestLine(element) : (surface ?? element).getBoundingClientRect(), walk.placement);
  if (surface && editorOf(element)) row.isEditor = true;
  // An editor hides its field in a box of no size.
  const clip = (row.isEditor && around.editorClip) || clipOf(element, style, around.clips, walk.view);
  const isEditor = element.hasAttribute("class") && matches(element, EDITOR_ROOTS);
  const isDisabled =
    around.isDisabled ||
    element.ariaDisabled === "true" ||
    (!is(element, "fieldset") && matches(element, ":disabled"));
  const nodes = drawnChildren(element);

  // A region is not named by its text, which gets a row of its own unless markup would split it.
  const isRegion = row.role === "Group" && REGIONS.has(element.localName) && nodes.length === 1;
  const prose = around.isTextCovered || isRegion || row.name || row.value !== undefined ? undefined : proseOf(nodes, style);
  if (prose) row.name = prose;
  if (prose && row.role === "Group") row.role = "Text";
  // A drawing with no name of its own is known by the texts in it.
  const holdsOwnText = HOLD_THEIR_TEXT.has(role) && (element.localName !== "svg" || Boolean(row.name));
  const isTextCovered = around.isTextCovered || Boolean(prose) || isEditingHost(element) || holdsOwnText || isEditor;
  const meaningfulBefore = walk.meaningful;
  const isDropDown = is(element, "select") && role === "combobox";
  const clips = isClosed ? around.clips : clipsInside(element, style, box, clip, around.clips);
  const children = yield readAll(
    nodes,
    { clips, isClosed: isClosed || isDropDown, isInvisible, isDisabled, isTextCovered, editorClip: isEditor ? clip : around.editorClip },
    walk,
  );
  row.children = (role === "row" ? children.flatMap(liftCells) : children).map((child) => child.id);
  if (row.role === "Group" && children.some((child) => ["DataItem", "HeaderItem"].includes(child.role) || wrappers.has(child))) wrappers.set(row, children);
  row.name = row.name.slice(0, TEXT_CHARS);
  row.value = row.value?.slice(0, TEXT_CHARS);
  if (isDisabled) row.states.push("DISABLED");
  if (element === walk.focused && element !== document.body && !is(element, "iframe"))
    row.states.push("FOCUSED");
  if (!isClosed && scrolls(element, style)) row.patterns.push("Scroll");
  if (element.shadowRoot) walk.shadowRoots.push(element.shadowRoot);
  if (matches(element, "input, textarea, select")) walk.controls.push(element);

  const isDrawn = clip && !isClosed && !isInvisible;
  if (isDrawn && !isEmpty(box)) [row.bounds, row.clip] = [box, clip];
  if (isDrawn) measureContent(element, style, row, children, box, walk.placement);
  const isBare = !row.name && row.value === undefined && walk.meaningful === meaningfulBefore;
  if (row.bounds && isBare && !around.isTextCovered && looksClickable(element, style, role)) {
    [row.role, row.label, row.patterns] = ["Custom", hintFor(element), ["Invoke"]];
  }
  // A span in a sentence has no row for its text, which may be all that it draws.
  const holdsText = isDrawn && style.display === "contents" && isTextCovered;
  settlePresence(element, row, children, around, walk, Boolean(holdsText));
  const frame = /** @type {HTMLIFrameElement} */ (element);
  if (row.bounds && clip && FRAMES.has(element.localName) && frame.contentWindow) {
    const placement = placementOf(element, box, clip, walk.placement, element === walk.focused);
    const isDeferred = frame.loading === "lazy" && !isOnScreen(row);
    walk.frames.push({ id: row.id, placement, awaited: isDeferred ? "" : (frame.src ?? "") });
  }
  return row;
}

/** Grids wrap a row's pinned and scrolling cells apart. The cells become the row's own children. @param {Row} part @returns {Row[]} */
function liftCells(part) {
  const inner = wrappers.get(part);
  if (!inner) return [part];
  part.children = [];
  return [part, ...inner.flatMap(liftCells)];
}

/** The label's direct text nodes, outside any link or other child. @param {HTMLElement} label */
function ownWords(label) {
  return [...label.childNodes].filter(isText).filter((text) => /\S/.test(text.data));
}

/** @param {Row} row */
function isOnScreen(row) {
  const isInView = !row.bounds || !row.clip || !isEmpty(overlap(row.bounds, row.clip));
  return isInView && !row.states.includes("HIDDEN");
}

/**
 * A row without bounds is on screen unless it is hidden.
 * @param {HTMLElement} element @param {Row} row @param {Row[]} children @param {Inherited} around @param {Walk} walk
 * @param {boolean} holdsText
 */
function settlePresence(element, row, children, around, walk, holdsText) {
  const input = is(element, "input") && !around.isClosed && !around.isInvisible ? element : null;
  const isTooSmall = !row.bounds || row.bounds[2] - row.bounds[0] < 2 || row.bounds[2] < walk.placement.x;
  if (input && isTooSmall && ["checkbox", "radio"].includes(input.type)) {
    // Pages hide the box itself and draw their own in its label.
    const drawn = labelsOf(input)
      .flatMap((label) => [...ownWords(label).map(rangeOf), label])
      .map((part) => placed(longestLine(part), walk.placement))
      .find((box) => !isEmpty(box));
    if (drawn && around.clips.flow) [row.bounds, row.clip] = [drawn, around.clips.flow];
  }
  // An element with a child that is fixed on the screen does not count as scrolled away.
  if (row.bounds && !isOnScreen(row) && children.some(isOnScreen)) row.bounds = undefined;
  if (!row.bounds && row.patterns.includes("Invoke")) borrowBox(element, row, children, around, walk);
  if (row.bounds || holdsText || input?.type === "file") return;
  const shown = children.filter((child) => !child.states.includes("HIDDEN"));
  if (shown.length === 0) row.states.push("HIDDEN");
  else if (!shown.some(isOnScreen)) [row.bounds, row.clip] = [shown[0].bounds, shown[0].clip];
}

/**
 * A link has no box if its content floats or is placed, or with `display: contents`. It is clicked on that content.
 * @param {HTMLElement} element @param {Row} row @param {Row[]} children @param {Inherited} around @param {Walk} walk
 */
function borrowBox(element, row, children, around, walk) {
  const drawn = children.find((child) => child.bounds && isOnScreen(child));
  const texts = drawnChildren(element).filter(isText).map((text) => placed(longestLine(rangeOf(text)), walk.placement));
  const isDrawn = !around.isClosed && !around.isInvisible && getComputedStyle(element).display === "contents";
  const text = isDrawn ? texts.find((box) => !isEmpty(box)) : undefined;
  if (drawn) [row.bounds, row.clip] = [drawn.bounds, drawn.clip];
  else if (text && around.clips.flow) [row.bounds, row.clip] = [text, around.clips.flow];
}

/** @param {HTMLElement} element @param {CSSStyleDeclaration} style */
function scrolls(element, style) {
  if (!clipsContent(element, style) || !(/auto|scroll/.test(style.overflow) || is(element, "select"))) return false;
  return element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
}

/** The nodes' text, if it is one inline run with no control in it. @param {Node[]} nodes @param {CSSStyleDeclaration} style */
function proseOf(nodes, style) {
  if (!nodes.some((node) => isText(node) && /\S/.test(node.data))) return undefined;
  /** @param {Node[]} parts @returns {Descent<string | undefined>} */
  function* joined(parts) {
    let text = "";
    for (const node of parts) {
      if (!isElement(node)) {
        text += node.textContent ?? "";
        continue;
      }
      const [own, role] = [getComputedStyle(node), ariaRole(node)];
      if (own.display === "none" && !role) continue;
      const isPlain =
        own.display === "inline" && own.visibility === style.visibility && own.cursor === style.cursor;
      if (!isPlain || node.tabIndex >= 0 || node.hasAttribute("onclick") || (role && !ROLES_IN_PROSE.has(role)))
        return undefined;
      const inner = is(node, "br") ? " " : yield joined(drawnChildren(node));
      if (inner === undefined) return undefined;
      text += inner;
    }
    return text;
  }
  return tidy(descend(joined(nodes)) ?? "");
}
