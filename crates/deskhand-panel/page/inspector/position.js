// Where the pointer aims: at the element's middle, at an offset in it, or at a pixel of the desktop.

import { button, fill, h } from "../ui/dom.js";

/** @import { Rect } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */

/**
 * @param {Inspection} inspection
 * @param {() => void} onChange
 */
export function position(inspection, onChange) {
  const input = h("input", {
    "aria-label": "Position",
    placeholder: "Position, if not the middle",
    title: "An offset such as 10,20 or 25%,50%, or point:X,Y",
    autocomplete: "off",
    spellcheck: "false",
  });
  const offers = h("div", { class: "buttons" });

  /** @param {string} text */
  function write(text) {
    input.value = text;
    onChange();
  }

  /** @param {Rect | null | undefined} bounds The whole element's, since an offset starts at its corner. */
  function offer(bounds) {
    const { spot } = inspection;
    const texts = spot ? [`point:${spot.x},${spot.y}`, ...(bounds ? [`${spot.x - bounds.x},${spot.y - bounds.y}`] : [])] : [];
    // A button that stays keeps the focus.
    if (offers.textContent === texts.map((text) => `Use ${text}`).join("")) return;
    fill(offers, ...texts.map((text) => button(`Use ${text}`, () => write(text))));
  }

  input.addEventListener("input", onChange);
  return {
    elements: [input, offers],
    offer,
    /** Call this when the selection changes. A pixel with no element can only be aimed at as a point. */
    reset() {
      const { spot, selected } = inspection;
      input.value = spot && selected === null ? `point:${spot.x},${spot.y}` : "";
      offer(null);
    },
    /** @returns {{ point?: string, at?: string }} */
    read() {
      const text = input.value.trim();
      if (!text) return {};
      return /^point:/i.test(text) ? { point: text } : { at: text };
    },
  };
}
