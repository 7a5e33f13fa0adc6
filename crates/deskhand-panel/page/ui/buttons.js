// Buttons whose work takes time.

import { button, h } from "./dom.js";

/** @import { Attributes } from "./dom.js" */

const COPIED_MS = 1500;

/**
 * A button that does its work once for a double click, and ignores clicks until that work has ended.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 * @param {Attributes} [attributes]
 */
export function taskButton(label, work, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  let isWorking = false;
  element.addEventListener("click", async ({ detail: clicks }) => {
    if (isWorking || clicks > 1 || element.getAttribute("aria-disabled") === "true") return;
    isWorking = true;
    await work().finally(() => {
      isWorking = false;
    });
  });
  return element;
}

/**
 * @param {string} label
 * @param {string} text
 * @param {Attributes} [attributes]
 */
export function copyButton(label, text, attributes = {}) {
  const copy = async () => {
    element.textContent = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "Not copied",
    );
    setTimeout(() => element.replaceChildren(label), COPIED_MS);
  };
  const element = button(label, copy, attributes);
  return element;
}
