// Pasting into a field, and reaching the browser's clipboard during a real Ctrl+C or Ctrl+V.

import { focusedElement, unable } from "./dom.js";

/** @typedef {{ text: string, html: string }} Texts */

/** @type {(() => Texts | null) | null} */
let endInterception = null;

/** The page gets the event of a paste, and the field gets the text unless the page takes it. @param {string} text */
export function paste(text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  // Firefox gives the event a transfer of its own.
  if (!event.clipboardData?.getData("text/plain")) event.clipboardData?.setData("text/plain", text);
  if (focusedElement()?.dispatchEvent(event) && !document.execCommand("insertText", false, text)) throw unable("takes no text");
}

/** Takes the next Ctrl+C to copy `content`, or with none the next Ctrl+V. @param {{content: Texts | null}} ask */
export function interceptClipboard({ content }) {
  releaseClipboard();
  const focused = /** @type {HTMLElement | null} */ (focusedElement());
  const selection = getSelection();
  const ranges = Array.from({ length: selection?.rangeCount ?? 0 }, (_, at) => selection?.getRangeAt(at).cloneRange());
  /** @type {Texts | null} */
  let texts = null;
  const listeners = new AbortController();
  const options = { capture: true, signal: listeners.signal };
  for (const type of ["keydown", "keyup", "keypress", "blur", "focus", "focusin", "focusout", "select", "selectionchange"]) {
    addEventListener(type, (event) => event.stopImmediatePropagation(), options);
  }
  const exchange = (/** @type {ClipboardEvent} */ event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    const data = event.clipboardData;
    if (content) data?.setData("text/plain", content.text);
    if (content?.html) data?.setData("text/html", content.html);
    texts = content ?? { text: data?.getData("text/plain") ?? "", html: data?.getData("text/html") ?? "" };
  };
  addEventListener(content ? "copy" : "paste", exchange, options);
  // A frame, a password field and WebKit's page keep these keys from the document, so a field of our own takes them.
  const field = document.createElement("textarea");
  field.value = " ";
  field.style.cssText = "position: fixed; top: 0; left: 0; opacity: 0; pointer-events: none";
  (document.querySelector(":modal") ?? document.documentElement).append(field);
  field.focus({ preventScroll: true });
  field.select();
  endInterception = () => {
    field.remove();
    focused?.focus?.({ preventScroll: true });
    if (!focused || !("selectionStart" in focused)) {
      selection?.removeAllRanges();
      for (const range of ranges) if (range) selection?.addRange(range);
    }
    listeners.abort();
    return texts;
  };
}

/** What the intercepted keys found on the clipboard, or put there. */
export function releaseClipboard() {
  const texts = endInterception?.() ?? null;
  endInterception = null;
  return texts;
}
