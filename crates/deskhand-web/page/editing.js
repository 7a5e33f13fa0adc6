// A field's selection, and changing its text without keys.

import { nextFrame } from "./changes.js";
import { isEditingHost } from "./describe.js";
import { Refusal, focusedElement, is, isField, unable } from "./dom.js";
import { editorOf } from "./editors.js";
import { elementOf } from "./ids.js";
import { isEditorInput } from "./virtual.js";

/** @param {HTMLElement} element */
export function announceInput(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLElement} element @param {string} text */
export function setText(element, text) {
  if (isEditingHost(element)) {
    element.focus();
    getSelection()?.selectAllChildren(element);
    // Firefox would put the text outside any paragraph. An editor makes a new one once it is empty.
    if (!text || isFirefox()) document.execCommand("delete");
    return text ? nextFrame().then(() => insertLines(text)) : undefined;
  }
  if (!isField(element) || (is(element, "input") && text.includes("\n"))) throw unable("takes no such text");
  // The browser enforces maxLength only for typed text, and ignores it for numbers and dates.
  if (element.maxLength >= 0 && text.length > element.maxLength && /^(text|search|url|tel|email|password)/.test(element.type)) {
    const message = `The field takes at most ${element.maxLength} characters.`;
    throw new Refusal("not_applied", message, "Shorten the text. Nothing was changed.");
  }
  // Frameworks put a setter of their own on the element, and ignore an event for a value that went through it.
  const { prototype } = is(element, "input") ? HTMLInputElement : HTMLTextAreaElement;
  const set = (/** @type {string} */ value) =>
    Object.getOwnPropertyDescriptor(prototype, "value")?.set?.call(element, value);
  const before = element.value;
  set(text);
  if (text && !element.value) {
    set(before);
    throw new Refusal(
      "invalid_parameter",
      `The text is not in the form that a field of the type ${element.type} takes.`,
      "Write a date like 2030-12-31, a time like 23:59, both like 2030-12-31T23:59, and a number like 2.5.",
    );
  }
  announceInput(element);
}

/** @param {HTMLElement} element @param {string} text */
export function appendText(element, text) {
  // A form field's value is all of its content, and is plain.
  if (isField(element)) return setText(element, element.value + text);
  if (!isEditingHost(element)) throw unable("takes no text");
  element.focus();
  getSelection()?.selectAllChildren(element);
  getSelection()?.collapseToEnd();
  insertLines(text);
}

function isFirefox() {
  return CSS.supports("-moz-appearance: none");
}

/** Firefox alone inserts a line break as a character, which editors fold into a space. @param {string} text */
function insertLines(text) {
  const lines = isFirefox() ? text.split("\n") : [text];
  lines.forEach((line, at) => {
    if (at > 0) document.execCommand("insertParagraph");
    if (line) document.execCommand("insertText", false, line);
  });
}

/**
 * Only in an `input`: a larger field may be an editor that draws only part of its text, and so needs keys.
 * @param {HTMLElement} element @param {"all" | "end"} extent
 */
export function selectText(element, extent) {
  if (!is(element, "input") || element.selectionStart === null)
    throw unable("takes a selection only from the keyboard");
  element.setSelectionRange(extent === "all" ? 0 : element.value.length, element.value.length);
}

/** @param {{id: number}} ask */
export function lengthOf({ id }) {
  const element = elementOf(id);
  return isField(element) ? element.value.length : null;
}

/** The element's text before, in and after the selection. @param {{id: number}} ask */
export function selectionIn({ id }) {
  const element = elementOf(id);
  if (editorOf(element)) return null;
  if (isField(element)) {
    const { selectionStart: start, selectionEnd: end, value } = element;
    if (start === null || end === null || isEditorInput(element)) return null;
    const shown = (/** @type {string} */ part) => (element.type === "password" && part ? "•" : part);
    const [before, selected, after] = [value.slice(0, start), value.slice(start, end), value.slice(end)].map(shown);
    return { before, selected, after };
  }
  const selection = getSelection();
  // The document's selection does not lead into a shadow root.
  if (!selection?.rangeCount || element.getRootNode() !== document || focusedElement() !== element) return null;
  const range = selection.getRangeAt(0);
  const [before, after] = [new Range(), new Range()];
  for (const side of [before, after]) side.selectNodeContents(element);
  // A selection that extends outside the element is reported as empty.
  if (!element.contains(range.commonAncestorContainer)) return { before: `${before}`, selected: "", after: "" };
  before.setEnd(range.startContainer, range.startOffset);
  after.setStart(range.endContainer, range.endOffset);
  const plain = (/** @type {Range} */ part) => `${part}`.replaceAll("\u00a0", " ");
  return { before: plain(before), selected: plain(range), after: plain(after) };
}
