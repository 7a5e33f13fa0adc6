// Gives each node of this document a number that is never reused.

import { Refusal } from "./dom.js";

/** @type {WeakMap<Node, number>} */
const numbers = new WeakMap();
/** @type {Map<number, Node>} */
const nodes = new Map();
let lastNumber = 1;
numbers.set(document, lastNumber);

/** @param {Node} node */
export function idOf(node) {
  const id = numbers.get(node) ?? ++lastNumber;
  numbers.set(node, id);
  nodes.set(id, node);
  return id;
}

/** @param {number} id */
export function forget(id) {
  nodes.delete(id);
}

/** @param {number} id */
export function nodeOf(id) {
  const node = nodes.get(id);
  if (!node?.isConnected) throw new Refusal("element_stale", "The element is gone.");
  return node;
}

/** The element with this id, a text node's parent, or the document's root element. @param {number} id */
export function elementOf(id) {
  const node = nodeOf(id);
  const element = node.nodeType === 1 ? node : (node.parentElement ?? document.documentElement);
  return /** @type {HTMLElement} */ (element);
}
