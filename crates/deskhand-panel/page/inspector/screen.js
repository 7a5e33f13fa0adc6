// The live picture, with boxes around the highlighted elements.

import { askRaw } from "../api.js";
import { changeDetector, fill, h, segments } from "../ui/dom.js";
import { repeat } from "../ui/work.js";
import { itemAt } from "./hit-test.js";
import { describe } from "./inspection.js";
import { selectCell } from "./sheet.js";
import { sketch } from "./sketch.js";

/** @import { Problem, Rect } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */

const PAUSE_MS = 300;
const HEAD_BYTES = 24;
const MOST_BOXES = 400;
const COVERED = "Another window covers a part. That shows what was last seen, or outlines.";

/** @param {Inspection} inspection */
export function screen(inspection) {
  const canvas = h("canvas", { role: "img", "aria-label": "The application. The tree lists the same elements." });
  const outlines = h("canvas", { "aria-hidden": true });
  const boxes = h("div", { class: "boxes", "aria-hidden": true });
  const picture = h("div", { class: "picture", hidden: true }, outlines, canvas, boxes);
  const note = h("p", { class: "screen-note", role: "status" });
  const pixel = h("code", { "aria-hidden": true });
  const frame = h("div", { class: "screen", role: "group", "aria-label": "Picture", tabindex: 0 }, picture);
  const zoom = segments("Size of the picture", ["Fit", "100%"], (index) => {
    frame.classList.toggle("whole", index === 1);
    showSelected();
  });
  /** @type {Rect} */
  let area = { x: 0, y: 0, width: 0, height: 0 };
  /** @type {number | null} */
  let version = null;
  let isCovered = false;

  const hasSelectionMoved = changeDetector();
  const say = (/** @type {string} */ text) => text !== note.textContent && fill(note, text);

  /**
   * @param {Rect | undefined} rect
   * @param {string} kind
   * @param {string} [tag]
   */
  function box(rect, kind, tag) {
    if (!rect) return null;
    const [left, top] = [(rect.x - area.x) / area.width, (rect.y - area.y) / area.height];
    const sides = `${top < 0.08 ? "at-top" : ""} ${left > 0.6 ? "at-right" : ""}`;
    const element = h("div", { class: `box ${kind} ${sides}` }, tag && h("span", {}, tag));
    const [width, height] = [rect.width / area.width, rect.height / area.height];
    for (const [side, share] of Object.entries({ left, top, width, height })) {
      element.style.setProperty(side, `${share * 100}%`);
    }
    return element;
  }

  function drawBoxes() {
    const matched = [...inspection.matches].flatMap((ref) => inspection.item(ref)?.rect ?? []);
    const pointed = inspection.item(inspection.pointed);
    fill(
      boxes,
      ...[...matched, ...inspection.ocrMatches].slice(0, MOST_BOXES).map((rect) => box(rect, "match")),
      box(inspection.item(inspection.selected)?.rect, "selected"),
      inspection.spot && box({ ...inspection.spot, width: 1, height: 1 }, "spot"),
      pointed && box(pointed.rect, "pointed", describe(pointed)),
    );
    if (hasSelectionMoved([inspection.item(inspection.selected)?.rect, area])) showSelected();
  }

  function drawOutlines() {
    outlines.hidden = !isCovered;
    if (isCovered) sketch(outlines, inspection.items, area);
  }

  /** Only the picture's own frame scrolls, and only if the box is out of view. */
  function showSelected() {
    const [view, box] = [frame.getBoundingClientRect(), boxes.querySelector(".selected")?.getBoundingClientRect()];
    if (!box || (box.right > view.left && box.left < view.right && box.bottom > view.top && box.top < view.bottom))
      return;
    frame.scrollBy(box.left - view.left - view.width / 3, box.top - view.top - view.height / 3);
  }

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    const response = await askRaw("picture", { ...inspection.address(), since: version }, signal);
    const bytes = await response.arrayBuffer();
    if (bytes.byteLength === 0) return;
    const head = new DataView(bytes);
    const number = (/** @type {number} */ index) => head.getInt32(index * 4, true);
    const [width, height] = [number(3), number(4)];
    const bitmap = await createImageBitmap(new ImageData(new Uint8ClampedArray(bytes, HEAD_BYTES), width, height));
    signal.throwIfAborted();
    isCovered = number(5) === 1;
    // Setting the size clears the canvas. Covered pixels arrive transparent, so the previous ones stay visible.
    if (!isCovered || width !== area.width || height !== area.height) Object.assign(canvas, { width, height });
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    bitmap.close();
    version = number(0);
    area = { x: number(1), y: number(2), width, height };
    picture.style.setProperty("--width", String(width));
    picture.style.setProperty("--height", String(height));
    picture.hidden = false;
    say(isCovered ? COVERED : "");
    drawOutlines();
    drawBoxes();
  }

  /** @param {Problem} [problem] */
  function forget(problem) {
    version = null;
    area = { ...area, width: 0 };
    picture.hidden = true;
    // The tree's pane already reports a closed window.
    say(problem && problem.errorType !== "window_not_found" ? problem.errorMessage : "");
  }

  /** @param {MouseEvent} event */
  function under({ clientX, clientY }) {
    const shown = canvas.getBoundingClientRect();
    const along = (/** @type {number} */ share, /** @type {number} */ size) =>
      Math.min(Math.max(Math.floor(share * size), 0), size - 1);
    const x = area.x + along((clientX - shown.x) / shown.width, area.width);
    const y = area.y + along((clientY - shown.y) / shown.height, area.height);
    const ref = (inspection.outline && itemAt(inspection.items, inspection.outline, x, y)?.ref) ?? null;
    return { ref, spot: { x, y } };
  }

  canvas.addEventListener("pointermove", (event) => {
    const { ref, spot } = under(event);
    fill(pixel, `point:${spot.x},${spot.y}`);
    inspection.point(ref);
  });
  canvas.addEventListener("pointerleave", () => {
    fill(pixel);
    inspection.point(null);
  });
  canvas.addEventListener("click", (event) => {
    const { ref, spot } = under(event);
    inspection.select(ref, spot);
    selectCell(inspection);
  });
  inspection.on(["outline", "selected", "pointed", "matches"], drawBoxes);
  inspection.on(["outline"], drawOutlines);
  inspection.on(["target"], () => forget());

  return {
    elements: [frame, h("div", { class: "pane-foot screen-foot" }, note, pixel, zoom)],
    forget,
    follow: (/** @type {AbortSignal} */ signal) => repeat(signal, PAUSE_MS, () => refresh(signal), forget),
  };
}
