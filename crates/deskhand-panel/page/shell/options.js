// Check boxes that restrict an action. They persist, because a reload that cleared one would lift its restriction.

import { checkbox } from "../ui/dom.js";
import { draft } from "./drafts.js";

const options = draft("options", /** @type {Record<string, boolean>} */ ({}));

/**
 * @param {string} key
 * @param {string} text
 * @param {string} title
 */
export function lastingOption(key, text, title) {
  const box = checkbox(text, { title });
  // A disabled box was set by the command line.
  const show = () => box.input.disabled || Object.assign(box.input, { checked: options.get()[key] === true });
  box.input.addEventListener("change", () => options.set({ ...options.get(), [key]: box.input.checked }));
  options.onChange(show);
  show();
  return box;
}
