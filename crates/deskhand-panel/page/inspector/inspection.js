// The state that the inspector's panes share: the application, its tree, and the highlighted elements.

import { Failure, ask } from "../api.js";
import { chosenDesktop } from "../shell/desktop.js";

/** @import { Outcome, Outline, Problem, Rect, Row, Target } from "../types.js" */

/**
 * @typedef {Row & { parent: Item | null, children: number, place: number }} Item A row with its place in the tree.
 * @typedef {"target" | "outline" | "selected" | "pointed" | "matches" | "found" | "acting" | "grown"} Change
 */

export class Inspection {
  /** @type {Target | null} */
  target = null;
  /** @type {Outline | null} */
  outline = null;
  /** @type {Item[]} */
  items = [];
  /** @type {Map<number, Item>} */
  byRef = new Map();
  /** @type {number | null} */
  selected = null;
  /** @type {{ x: number, y: number } | null} The pixel of the desktop, if the selection was made in the picture. */
  spot = null;
  /** @type {number | null} */
  pointed = null;
  /** @type {Set<number>} The refs that the selector or the query finds. */
  matches = new Set();
  /** @type {Rect[]} Matches that are only text on the screen. */
  ocrMatches = [];
  /** @type {Set<number> | null} The refs that the tree's search finds, in tree order. Null without a search. */
  found = null;
  /** @type {string[]} */
  #words = [];
  /** The tree is not polled during an action, because each read of a large tree would delay it. */
  isActing = false;
  #changes = new EventTarget();

  /**
   * @param {Change[]} changes
   * @param {() => void} listener
   */
  on(changes, listener) {
    for (const change of changes) this.#changes.addEventListener(change, listener);
  }

  /** @param {Change} change */
  #emit(change) {
    this.#changes.dispatchEvent(new Event(change));
  }

  /** @param {Target | null} target */
  attach(target) {
    this.target = target;
    this.point(null);
    this.select(null);
    this.match([], []);
    this.update(null);
    this.#emit("target");
  }

  /** @param {Outline | null} outline */
  update(outline) {
    this.outline = outline;
    /** @type {Item[]} */
    const above = [];
    let roots = 0;
    this.items = (outline?.rows ?? []).map((row) => {
      const parent = above[row.depth - 1] ?? null;
      const place = parent ? ++parent.children : ++roots;
      const item = { ...row, window: row.window ?? parent?.window, parent, children: 0, place };
      above[row.depth] = item;
      return item;
    });
    this.byRef = new Map(this.items.map((item) => [item.ref, item]));
    this.#find();
    this.#emit("outline");
  }

  /** @param {string} text Words that an element must all have in its role, name, label or value. */
  search(text) {
    this.#words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.#find();
    this.#emit("found");
  }

  #find() {
    const hasAll = (/** @type {Item} */ { role, name, label, value }) => {
      const text = [role, name, label, value].join(" ").toLowerCase();
      return this.#words.every((word) => text.includes(word));
    };
    this.found = this.#words.length > 0 ? new Set(this.items.filter(hasAll).map(({ ref }) => ref)) : null;
  }

  /** The arguments that name the application in a request. */
  address() {
    return { desktop: chosenDesktop(), target: this.target };
  }

  /** @param {number | null} ref */
  item(ref) {
    return ref === null ? undefined : this.byRef.get(ref);
  }

  /**
   * @param {number | null} ref
   * @param {{ x: number, y: number } | null} [spot]
   */
  select(ref, spot = null) {
    [this.selected, this.spot] = [ref, spot];
    this.#emit("selected");
  }

  /**
   * Selects an element that the tree has only just gained.
   * @param {number | null} ref
   * @param {{ x: number, y: number }} spot
   */
  selectUnseen(ref, spot) {
    this.point(null);
    this.select(ref, spot);
    this.#emit("grown");
  }

  /** @param {number | null} ref */
  point(ref) {
    if (ref === this.pointed) return;
    this.pointed = ref;
    this.#emit("pointed");
  }

  /**
   * @param {number[]} refs
   * @param {Rect[]} ocrMatches
   */
  match(refs, ocrMatches) {
    this.matches = new Set(refs);
    this.ocrMatches = ocrMatches;
    this.#emit("matches");
  }

  /**
   * Throws a `Failure` for a result that holds an error.
   * @param {unknown} command An engine command.
   * @param {{ background?: boolean, atOnce?: boolean }} options
   * @param {AbortSignal} [signal]
   * @returns {Promise<Outcome>}
   */
  async execute(command, options, signal) {
    /** @type {Outcome & Problem & { success: boolean }} */
    const outcome = await ask("command", { command, ...this.address(), ...options }, signal);
    if (!outcome.success) throw new Failure(outcome);
    return outcome;
  }

  /**
   * Takes no abort signal, because an action that raises its application may hide this tab.
   * @param {unknown} command
   * @param {boolean} background
   */
  async act(command, background) {
    this.isActing = true;
    this.#emit("acting");
    try {
      return await this.execute(command, { background });
    } finally {
      this.isActing = false;
      this.#emit("acting");
    }
  }
}

/**
 * The 12 of `e12`.
 * @param {unknown} text
 */
export function refOf(text) {
  return typeof text === "string" && /^e\d+$/.test(text) ? Number(text.slice(1)) : null;
}

/** @param {{ role: string, name?: string, label?: string }} row */
export function describe({ role, name, label }) {
  return name || label ? `${role} “${name || label}”` : role;
}
