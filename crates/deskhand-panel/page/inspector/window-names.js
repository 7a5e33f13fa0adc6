// Tells windows apart: in the list for a person, and in a step for a flow.

/** @import { DesktopWindow } from "../types.js" */

/** Editors put such a mark before the title of a changed document. */
const UNSAVED_MARK = /^[*•●]\s*/;

/**
 * What sets a window apart from others of the same program and title, if there are any.
 * @param {DesktopWindow} window
 * @param {DesktopWindow[]} all
 */
export function distinction(window, all) {
  const alike = all.filter(({ title, processName }) => title === window.title && processName === window.processName);
  if (alike.length < 2) return null;
  const place = window.minimized ? "minimised" : `at ${window.bounds.x}, ${window.bounds.y}`;
  return `${alike.indexOf(window) + 1} of ${alike.length}, ${place}`;
}

/**
 * How a step names the window. It has a title only if the program has other windows, because titles change.
 * @param {DesktopWindow} window
 * @param {DesktopWindow[]} all
 */
export function stepTarget(window, all) {
  const others = all.filter(({ id, processName }) => id !== window.id && processName === window.processName);
  // A step's title matches any window that holds it.
  const isOwn = (/** @type {string} */ part) =>
    others.every(({ title }) => !title.toLowerCase().includes(part.toLowerCase()));
  const own = [window.title.replace(UNSAVED_MARK, ""), window.title].find(isOwn);
  return {
    app: window.processName ?? window.title,
    windowTitle: (others.length > 0 && (own ?? window.title)) || null,
    isAmbiguous: own === undefined,
  };
}
