// HTML drag and drop for browsers whose automation never drops. The pointer's real events drive emulated drag events.

import { lineage } from "./dom.js";

/** A press becomes a drag after this many pixels. */
const DRAG_THRESHOLD = 4;

/** Watches the next press until its release. */
export function emulateDragAndDrop() {
  const listeners = new AbortController();
  /** @param {string} type @param {(event: MouseEvent) => void} listener */
  const listen = (type, listener) => {
    const real = (/** @type {Event} */ event) => event.isTrusted && listener(/** @type {MouseEvent} */ (event));
    addEventListener(type, real, { capture: true, signal: listeners.signal });
  };
  const swallow = (/** @type {Event} */ event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  /** @type {{event: MouseEvent, line: HTMLElement[]} | undefined} */
  let pressed;
  /** @type {Drag | undefined} */
  let drag;
  listen("mousedown", (event) => {
    pressed = { event, line: lineage(/** @type {HTMLElement} */ (event.composedPath()[0])) };
  });
  listen("dragstart", swallow);
  listen("pointermove", (event) => {
    if (pressed && Math.hypot(event.clientX - pressed.event.clientX, event.clientY - pressed.event.clientY) >= DRAG_THRESHOLD) {
      const source = pressed.event.defaultPrevented ? undefined : pressed.line.find((element) => element.draggable);
      drag = source && Drag.start(source, pressed.event);
      pressed = undefined;
    }
    drag?.move(event);
  });
  listen("pointerup", (event) => {
    drag?.drop(event);
    // The events that follow this one at once are swallowed too.
    setTimeout(() => listeners.abort());
  });
  // A page gets none of these during a real drag.
  for (const type of ["pointermove", "mousemove", "pointerup", "mouseup", "click"]) listen(type, (event) => drag && swallow(event));
}

class Drag {
  /** @param {HTMLElement} source */
  constructor(source) {
    this.source = source;
    this.data = new DataTransfer();
    /** @type {Element | null} */
    this.over = null;
    this.isAccepted = false;
  }

  /** Gives nothing if the page refuses. @param {HTMLElement} source @param {MouseEvent} press */
  static start(source, press) {
    const drag = new Drag(source);
    const address = source.getAttribute("href") ?? source.getAttribute("src");
    for (const type of address ? ["text/uri-list", "text/plain"] : []) drag.data.setData(type, `${new URL(address ?? "", location.href)}`);
    return drag.send("dragstart", source, press) ? drag : undefined;
  }

  /** @param {MouseEvent} pointer */
  move(pointer) {
    let under = document.elementFromPoint(pointer.clientX, pointer.clientY);
    for (let inner; under?.shadowRoot; under = inner) {
      inner = under.shadowRoot.elementFromPoint(pointer.clientX, pointer.clientY);
      if (!inner || inner === under) break;
    }
    this.send("drag", this.source, pointer);
    if (under !== this.over) {
      this.send("dragenter", under, pointer, this.over);
      this.send("dragleave", this.over, pointer, under);
      this.over = under;
    }
    this.isAccepted = !this.send("dragover", under, pointer);
  }

  /** @param {MouseEvent} pointer */
  drop(pointer) {
    this.move(pointer);
    this.send(this.isAccepted ? "drop" : "dragleave", this.over, pointer);
    this.send("dragend", this.source, pointer);
  }

  /**
   * Returns false if the page has cancelled the event.
   * @param {string} type @param {Element | null} target @param {MouseEvent} pointer @param {Element | null} relatedTarget
   */
  send(type, target, pointer, relatedTarget = null) {
    const { clientX, clientY, screenX, screenY, ctrlKey, shiftKey, altKey, metaKey } = pointer;
    const state = { clientX, clientY, screenX, screenY, ctrlKey, shiftKey, altKey, metaKey, relatedTarget };
    const event = new DragEvent(type, { ...state, dataTransfer: this.data, bubbles: true, cancelable: true, composed: true });
    return target?.dispatchEvent(event) ?? true;
  }
}
