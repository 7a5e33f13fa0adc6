// An element's text, and ranges of it: selecting one, and reading the selection and the formatting.
//
// Drawn text differs from the document's in white space alone. So a place is known by the count of other characters before it.

import { ariaRole } from "./aria.js";
import { editedText, fieldValue, isEditingHost } from "./describe.js";
import { drawnChildren, is, isElement, isField, isRendered, isText, lineage, parentOrHost, unable } from "./dom.js";
import { selectionIn } from "./editing.js";
import { elementOf, nodeOf } from "./ids.js";
import { descend } from "./recursion.js";
import { isEditorInput } from "./virtual.js";

/** @import { Descent } from "./recursion.js" */

const INK = /[^\s\u200b]/g;
const POINTS_PER_PIXEL = 0.75;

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

/** The drawn text nodes of an element, in order. @param {number} id */
function textNodes(id) {
  /** @type {Text[]} */
  const found = [];
  const own = nodeOf(id);
  /** @type {Node[]} */
  const stack = [isText(own) ? own : elementOf(id)];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (isText(node)) found.push(node);
    if (!isElement(node)) continue;
    const style = getComputedStyle(node);
    if (!isRendered(node, style) || style.visibility !== "visible") continue;
    for (const child of drawnChildren(node).reverse()) stack.push(child);
  }
  return found;
}

/** @param {string} text */
function inkIn(text) {
  return text.match(INK)?.length ?? 0;
}

/**
 * The offset after `ink` characters, and then after up to `spaces` of white space.
 * @param {string} text @param {number} ink @param {number} spaces
 */
function offsetAfter(text, ink, spaces) {
  const pattern = new RegExp(INK);
  for (let passed = 0; passed < ink; passed++) if (!pattern.test(text)) return text.length;
  const start = pattern.lastIndex;
  return Math.min(start + spaces, pattern.exec(text)?.index ?? text.length);
}

/** The offset of one of deskhand's positions, which count code points. @param {string} text @param {number} position */
function offsetOf(text, position) {
  let offset = 0;
  for (let passed = 0; passed < position && offset < text.length; passed++) {
    offset += (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  }
  return offset;
}

/** The node and offset of a place in the drawn text. @param {Text[]} nodes @param {string} text @param {number} offset */
function boundaryAt(nodes, text, offset) {
  const spaces = offset - text.slice(0, offset).trimEnd().length;
  const startsWord = (spaces > 0 || offset === 0) && inkIn(text.charAt(offset)) > 0;
  // The start of a word is found from its first character, which may be in a later node.
  let ink = inkIn(text.slice(0, offset)) + (startsWord ? 1 : 0);
  for (const node of nodes) {
    const own = inkIn(node.data);
    if (own >= ink) return { node, offset: startsWord ? offsetAfter(node.data, ink, 0) - 1 : offsetAfter(node.data, ink, spaces) };
    ink -= own;
  }
  return null;
}

/** An empty line has no character to count by. @param {HTMLElement} element @param {string} text */
function emptyLinesOf(element, text) {
  const edited = isEditingHost(element) ? editedText(element) : undefined;
  return edited?.text === text ? [...edited.emptyLines] : [];
}

/** @param {number} id @param {number[]} range */
export function selectRange(id, range) {
  const [element, text] = [elementOf(id), textIn({ id })];
  const [start = 0, end = 0] = range.map((position) => offsetOf(text, position));
  if (isEditorInput(element) || (isField(element) && element.selectionStart === null)) {
    throw unable("takes a selection only from the keyboard");
  }
  if (isField(element)) return element.setSelectionRange(start, end);
  const [nodes, emptyLines] = [textNodes(id), new Map(emptyLinesOf(element, text))];
  const [from, to] = [start, end].map(
    (offset) => emptyLines.get(offset) ?? boundaryAt(nodes, text, offset) ?? { node: element, offset: 0 },
  );
  if (!from || !to) return;
  const holder = isText(from.node) ? parentOrHost(from.node) : element;
  const host = lineage(holder).find(isEditingHost);
  if (!host && holder && getComputedStyle(holder).userSelect === "none") throw unable("does not let its text be selected");
  // Keys would go on reaching a field that has the focus.
  if (host) host.focus({ preventScroll: true });
  else if (document.activeElement && isField(document.activeElement)) document.activeElement.blur();
  getSelection()?.setBaseAndExtent(from.node, from.offset, to.node, to.offset);
  holder?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
}

/** The text of `textIn` before, in and after the selection. @param {{id: number}} ask */
export function selectionInText({ id }) {
  const element = elementOf(id);
  if (isField(element) || isEditorInput(element)) return selectionIn({ id });
  const selection = getSelection();
  if (!selection?.rangeCount) return null;
  const root = element.getRootNode();
  // Into a shadow root, only a composed range leads.
  const composed = root instanceof ShadowRoot ? selection.getComposedRanges?.({ shadowRoots: [root] })[0] : undefined;
  const range = composed ?? selection.getRangeAt(0);
  if (range.collapsed && !element.contains(range.startContainer) && root === document) return null;
  const [nodes, text] = [textNodes(id), textIn({ id })];
  const emptyLines = emptyLinesOf(element, text);
  const place = (/** @type {Node} */ node, /** @type {number} */ offset) =>
    emptyLines.find(([, line]) => line.node === node && line.offset === offset)?.[0] ?? offsetInText(nodes, text, node, offset);
  const [start, end] = [place(range.startContainer, range.startOffset), place(range.endContainer, range.endOffset)];
  return { before: text.slice(0, start), selected: text.slice(start, end), after: text.slice(end) };
}

/** @param {Text[]} nodes @param {string} text @param {Node} container @param {number} offset */
function offsetInText(nodes, text, container, offset) {
  const place = new Range();
  place.setStart(container, offset);
  const isBefore = (/** @type {Text} */ node) => node.getRootNode() === container.getRootNode() && place.comparePoint(node, node.length) <= 0;
  const own = nodes.indexOf(/** @type {Text} */ (container));
  const earlier = own >= 0 ? nodes.slice(0, own) : nodes.slice(0, nodes.findLastIndex(isBefore) + 1);
  const before = earlier.map((node) => node.data).join("") + (own >= 0 ? nodes[own]?.data.slice(0, offset) : "");
  const spaces = before.length - before.trimEnd().length;
  const startsWord = own >= 0 && inkIn(nodes[own]?.data.charAt(offset) ?? "") > 0;
  return offsetAfter(text, inkIn(before), startsWord ? text.length : spaces);
}

/** @param {{id: number, start: number, end: number}} ask */
export function runsIn({ id, start, end }) {
  const [element, text] = [elementOf(id), textIn({ id })];
  const [from, to] = [offsetOf(text, start), offsetOf(text, end)];
  const nodes = isField(element) ? [] : textNodes(id).filter((node) => node.data !== "");
  const runs = [];
  let offset = 0;
  for (const node of nodes) {
    const spaces = node.data.length - node.data.trimEnd().length;
    const next = offset + offsetAfter(text.slice(offset), inkIn(node.data), spaces);
    runs.push({ text: text.slice(Math.max(offset, from), Math.min(next, to)), holder: parentOrHost(node) ?? element });
    offset = next;
  }
  runs.push({ text: text.slice(Math.max(offset, from), to), holder: element });
  return runs.filter((run) => run.text !== "").map((run) => ({ text: run.text, ...formatOf(run.holder) }));
}

/** @param {HTMLElement} element */
function formatOf(element) {
  const style = getComputedStyle(element);
  const parts = /^rgba?\((\d+), (\d+), (\d+)/.exec(style.color)?.slice(1);
  return {
    weight: Math.round(Number(style.fontWeight)),
    slant: style.fontStyle === "normal" ? "normal" : "italic",
    // An underline is drawn through what is inside, and is not inherited.
    underline: lineage(element).some((above) => getComputedStyle(above).textDecorationLine.includes("underline")),
    size: Math.round(Number.parseFloat(style.fontSize) * POINTS_PER_PIXEL * 100) / 100,
    color: parts && `#${parts.map((part) => Number(part).toString(16).padStart(2, "0")).join("")}`,
    font: style.fontFamily.split(",")[0]?.replaceAll('"', ""),
  };
}
