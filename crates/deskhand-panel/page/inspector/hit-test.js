// Finds the element at a point of the picture.

/** @import { Outline, Rect } from "../types.js" */
/** @import { Item } from "./inspection.js" */

/**
 * The smallest element at the point. An open menu or a modal dialog has priority, and then the topmost window.
 * @param {Item[]} items
 * @param {Outline} outline
 * @param {number} x
 * @param {number} y
 */
export function itemAt(items, { windows, onTop }, x, y) {
  const holds = (/** @type {Rect | undefined} */ rect) =>
    rect !== undefined && x >= rect.x && y >= rect.y && x < rect.x + rect.width && y < rect.y + rect.height;
  const there = items.filter((item) => holds(item.rect));
  const top = windows.find((window) => !window.minimized && holds(window.bounds));
  const layers = [
    there.filter((item) => onTop.includes(item.ref)),
    // The parent of an open submenu is a separate window too, but its items are in the main window's tree.
    there.filter((item) => item.window === top?.id || (top?.kind === "popup" && item.role === "MenuItem")),
    there,
  ];

  /** @type {Item | undefined} */
  let best;
  for (const item of layers.find((layer) => layer.length > 0) ?? []) {
    // A cell with text may hold an empty one of its own size.
    const losesTie = item.isUnlisted && best?.role === item.role;
    if (!best || (losesTie ? area(item) < area(best) : area(item) <= area(best))) best = item;
  }
  return best;
}

/** @param {Item} item */
function area({ rect }) {
  return rect ? rect.width * rect.height : Infinity;
}
