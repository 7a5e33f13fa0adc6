// Code editors: CodeMirror, Monaco and Ace. Each draws only the lines in view, and most take keys in a hidden field.

import { matches, parentOrHost } from "./dom.js";

export const EDITOR_ROOTS = ".CodeMirror, .cm-editor, .monaco-editor[role=code], .ace_editor";
const EDITOR_INPUTS = `.CodeMirror > div > textarea, .CodeMirror-code[contenteditable], .cm-content, .ace_text-input,
  .monaco-editor :is(.inputarea, .native-edit-context)`;
const EDITOR_LINES = ".CodeMirror-code .CodeMirror-line, .cm-line, .view-lines > .view-line, .ace_line";

/** The editor whose keys this element takes. @param {HTMLElement} element @returns {HTMLElement | null} */
export function editorOf(element) {
  const mayBeInput = element.localName === "textarea" || element.hasAttribute("role") || element.hasAttribute("contenteditable");
  return mayBeInput && matches(element, EDITOR_INPUTS) ? element.closest(EDITOR_ROOTS) : null;
}

/** Ace ends its name with the caret's row, so the name would change with each move. @param {string} name */
export function withoutCaretPlace(name) {
  return name.replace(/(^|, )Cursor at row \d+$/, "");
}

/** Monaco keeps its lines in any order. @param {HTMLElement} editor */
export function drawnLines(editor) {
  const placed = [...editor.querySelectorAll(EDITOR_LINES)].map((line) => ({ line, top: line.getBoundingClientRect().top }));
  const lines = placed.sort((one, other) => one.top - other.top).map(({ line }) => line.textContent);
  return lines.join("\n").replaceAll("\u00a0", " ").replace(/[\u200b\u200c]/g, "");
}

/** How a script in another world finds the element's editor; see `own/editor.js`. @param {HTMLElement} element */
export function pathToEditorOf(element) {
  const path = [];
  for (let at = editorOf(element); at?.parentNode; at = parentOrHost(at)) {
    path.push(Array.prototype.indexOf.call(at.parentNode.children, at));
    if (at.parentNode.nodeType === Node.DOCUMENT_FRAGMENT_NODE) path.push(-1);
  }
  return path.reverse();
}
