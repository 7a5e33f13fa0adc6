// The document as it is drawn: through open shadow roots and slots.

import { descend } from "./recursion.js";

/** @import { Descent } from "./recursion.js" */

/** A failure that deskhand reports under this `errorType`. */
export class Refusal extends Error {
  /** @param {string} kind @param {string} message @param {string} [hint] */
  constructor(kind, message, hint) {
    super(message);
    this.kind = kind;
    this.hint = hint;
  }
}

/** @param {string} state */
export function unable(state) {
  return new Refusal("pattern_not_supported", `The element ${state}.`);
}

const UNDRAWN = new Set(["head", "script", "style", "template", "noscript", "link", "meta", "datalist"]);

/** @param {Node} node @returns {node is HTMLElement} */
export function isElement(node) {
  return node.nodeType === 1;
}

/** @param {Node} node @returns {node is Text} */
export function isText(node) {
  return node.nodeType === 3;
}

/**
 * Unlike `instanceof`, this works for an element that was created in another frame.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {Node} node @param {K} tag @returns {node is HTMLElementTagNameMap[K]}
 */
export function is(node, tag) {
  return isElement(node) && node.localName === tag;
}

/** @param {Node} node @returns {node is HTMLInputElement | HTMLTextAreaElement} */
export function isField(node) {
  return is(node, "input") || is(node, "textarea");
}

/** @param {Node} node */
export function isUndrawn(node) {
  return isElement(node) ? UNDRAWN.has(node.localName) : !isText(node);
}

/** A form's field named "matches" would shadow the form's method. @param {Element} element @param {string} css */
export function matches(element, css) {
  return Element.prototype.matches.call(element, css);
}

/** @param {string} text */
export function tidy(text) {
  return text
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** @param {HTMLElement} element @returns {Node[]} */
export function drawnChildren(element) {
  if (isField(element) || is(element, "iframe")) return [];
  const assigned = is(element, "slot") ? element.assignedNodes() : [];
  const children = assigned.length > 0 ? assigned : [...(element.shadowRoot ?? element).childNodes];
  return children.filter((child) => !isUndrawn(child));
}

/** @param {Node} node @returns {HTMLElement | null} */
export function parentOrHost(node) {
  const parent = node.parentNode;
  const host = parent?.nodeType === 11 ? /** @type {ShadowRoot} */ (parent).host : null;
  return node.parentElement ?? /** @type {HTMLElement | null} */ (host ?? null);
}

/** The element and its ancestors, through slots and shadow hosts. @param {HTMLElement | null} element */
export function lineage(element) {
  const line = [];
  for (let at = element; at; at = at.assignedSlot ?? parentOrHost(at)) line.push(at);
  return line;
}

/** @param {ParentNode} root @param {HTMLElement[]} found @returns {HTMLElement[]} */
export function everyElement(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(/** @type {HTMLElement} */ (element));
    if (element.shadowRoot) everyElement(element.shadowRoot, found);
  }
  return found;
}

/** @param {HTMLElement} element @param {string} attribute @returns {HTMLElement[]} */
export function referenced(element, attribute) {
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return ids.flatMap((id) => (id && root.getElementById(id)) || []);
}

/** @param {HTMLElement} element @returns {HTMLLabelElement[]} */
export function labelsOf(element) {
  if (is(element, "form")) return [];
  const { labels } = /** @type {HTMLInputElement} */ (element);
  return [...(labels ?? [])];
}

export function focusedElement() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused;
}

/** @param {HTMLElement} element */
export function isListBox(element) {
  return is(element, "select") && (element.multiple || element.size > 1);
}

/** @param {HTMLElement} element */
export function listBoxOf(element) {
  const list = is(element, "option") || is(element, "optgroup") ? element.closest("select") : null;
  return list && isListBox(list) ? list : null;
}

/** @param {HTMLElement} element @param {CSSStyleDeclaration} style */
export function isRendered(element, style) {
  // In WebKit a list box draws its options itself, and they count as invisible.
  if (isReplacedSelect(element, style)) return false;
  const drawn = (style.display !== "none" && listBoxOf(element)) || element;
  return style.display === "contents" || (drawn.checkVisibility?.() ?? style.display !== "none");
}

/** @param {Text} text */
export function rangeOf(text) {
  const range = document.createRange();
  range.selectNodeContents(text);
  return range;
}

/** All of the element's text, drawn or not. @param {HTMLElement} element @param {Map<Node, string>} known @returns {string} */
export function wholeText(element, known) {
  return known.get(element) ?? descend(gatherText(element, known));
}

/** @param {HTMLElement} element @param {Map<Node, string>} known @returns {Descent<string>} */
function* gatherText(element, known) {
  let text = known.get(element);
  if (text !== undefined) return text;
  if (is(element, "input") && ["button", "reset", "submit"].includes(element.type)) return element.value;
  text = "";
  for (const child of [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])]) {
    if (isText(child)) text += child.data;
    else if (isElement(child) && !isUndrawn(child)) text += yield gatherText(child, known);
  }
  known.set(element, text);
  return text;
}

/**
 * Computes a value when it is first needed, and keeps it until the running script ends.
 * @template T @param {() => T} compute @returns {() => T}
 */
export function perTask(compute) {
  /** @type {T | undefined} */
  let kept;
  return () => {
    if (kept !== undefined) return kept;
    Promise.resolve().then(() => {
      kept = undefined;
    });
    kept = compute();
    return kept;
  };
}

/**
 * A library that draws its own drop-down keeps the `<select>` for the form, out of sight and out of the tab order.
 * @param {HTMLElement} element @param {CSSStyleDeclaration} style
 */
export function isReplacedSelect(element, style) {
  return is(element, "select") && element.tabIndex < 0 && (style.opacity === "0" || element.offsetWidth <= 1);
}
