// Polls the kill switch's state and the panel's capabilities, and notifies listeners.

import { ask, interrupt } from "../api.js";
import { changeDetector } from "../ui/dom.js";
import { repeat } from "../ui/work.js";

/** @import { Problem, Status } from "../types.js" */

const PAUSE_MS = 500;
/** A frozen server keeps its connections open, so without a timeout a stale state would stay on screen. */
const DEADLINE_MS = 4000;

/** @type {((status: Status) => void)[]} */
const listeners = [];
/** @type {((problem: Problem) => void)[]} */
const lossListeners = [];
/** @type {Status | null} */
let current = null;
const hasChanged = changeDetector();
let requests = 0;

/** @param {(status: Status) => void} listener Called now, if there is a status, and at each change. */
export function onStatus(listener) {
  listeners.push(listener);
  if (current) listener(current);
}

/** @param {(problem: Problem) => void} listener Called when the server stops answering. */
export function onLoss(listener) {
  lossListeners.push(listener);
}

/** @param {"status" | "stop" | "reset"} name */
export async function askForStatus(name) {
  const number = ++requests;
  if (name === "stop") interrupt();
  /** @type {Status} */
  const status = await ask(name, null, name === "status" ? AbortSignal.timeout(DEADLINE_MS) : undefined);
  // Ignore outdated responses, so that one from before a stop cannot show actions as allowed.
  if (number !== requests || !hasChanged(status)) return;
  current = status;
  for (const listener of listeners) listener(status);
}

export function followStatus() {
  const lose = (/** @type {Problem} */ problem) => {
    if (hasChanged(problem)) for (const listener of lossListeners) listener(problem);
  };
  repeat(new AbortController().signal, PAUSE_MS, () => askForStatus("status"), lose);
}
