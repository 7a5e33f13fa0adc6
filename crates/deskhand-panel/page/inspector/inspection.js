// The state that the inspector's panes share: the application, its tree, and the highlighted elements.

import { Failure, ask } from "../api.js";

/** @import { Outcome, Outline, Problem, Rect, Row, Target } from "../types.js" */

/**
 * @typedef {Row & { parent: Item | null, children: number, place: number }} Item A row with its place in the tree.
 * @typedef {"target" | "outline" | "selected" | "pointed" | "matches" | "acting"} Change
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
  /** @type {number | null} */
  pointed = null;
  /** @type {Set<number>} The refs that the selector or the query finds. */
  matches = new Set();
  /** @type {Rect[]} Matches that are only text on the screen. */
  ocrMatches = [];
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
    this.#emit("outline");
  }

  /** @param {number | null} ref */
  item(ref) {
    return ref === null ? undefined : this.byRef.get(ref);
  }

  /** @param {number | null} ref */
  select(ref) {
    this.selected = ref;
    this.#emit("selected");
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
    const outcome = await ask("command", { command, target: this.target, ...options }, signal);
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
