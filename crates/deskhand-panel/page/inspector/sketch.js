// Draws the elements as outlines under the picture. They show where a covering window left no pixels.

/** @import { Rect } from "../types.js" */
/** @import { Item } from "./inspection.js" */

/** Legible on both the light and the dark background. */
const COLOR = "#7b8496";
const PADDING = 4;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Item[]} items
 * @param {Rect} area
 */
export function sketch(canvas, items, area) {
  Object.assign(canvas, { width: area.width, height: area.height });
  const context = canvas.getContext("2d");
  if (!context) return;
  Object.assign(context, { strokeStyle: COLOR, fillStyle: COLOR, font: "13px sans-serif", textBaseline: "middle" });
  context.translate(-area.x, -area.y);
  for (const { rect, name, value, children } of items) {
    if (!rect) continue;
    context.save();
    context.beginPath();
    context.rect(rect.x + 0.5, rect.y + 0.5, rect.width - 1, rect.height - 1);
    context.stroke();
    context.clip();
    if (children === 0) context.fillText(value ?? name ?? "", rect.x + PADDING, rect.y + rect.height / 2);
    context.restore();
  }
}
