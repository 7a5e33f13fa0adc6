// Polling and debouncing.

import { INTERRUPTED, ask, problemOf } from "../api.js";

/** @import { Problem } from "../types.js" */

const PAUSE_AFTER_FAILURE_MS = 1000;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Does `work` again and again, until `signal` aborts.
 * @param {AbortSignal} signal
 * @param {number} pauseMs
 * @param {() => Promise<unknown>} work
 * @param {(problem: Problem) => void} [onFailure]
 */
export async function repeat(signal, pauseMs, work, onFailure) {
  while (!signal.aborted) {
    try {
      await work();
      await sleep(pauseMs);
    } catch (error) {
      if (signal.aborted) return;
      if (problemOf(error).errorType !== INTERRUPTED) onFailure?.(problemOf(error));
      await sleep(PAUSE_AFTER_FAILURE_MS);
    }
  }
}

/**
 * Debounces `work` by `delayMs`. Each call of the returned function aborts the previous call's work.
 * @param {number} delayMs
 * @param {(signal: AbortSignal) => Promise<unknown>} work
 * @param {(problem: Problem) => void} onFailure
 */
export function debounce(delayMs, work, onFailure) {
  let controller = new AbortController();
  return async () => {
    controller.abort();
    controller = new AbortController();
    const { signal } = controller;
    await sleep(delayMs);
    if (!signal.aborted) await work(signal).catch((error) => signal.aborted || onFailure(problemOf(error)));
  };
}

/**
 * Returns a function that polls the events of the server's background work, resuming from its last cursor.
 * @template Event
 * @param {string} name
 * @param {(news: { events: Event[], restart: boolean, busy: boolean, round: number }) => void} onNews
 */
export function follower(name, onNews) {
  /** @type {{ busy: boolean, round: number } | null} */
  let cursor = null;
  return (/** @type {AbortSignal} */ signal) =>
    repeat(signal, 0, async () => {
      /** @type {{ cursor: { busy: boolean, round: number }, restart: boolean, events: Event[] }} */
      const news = await ask(name, cursor, signal);
      cursor = news.cursor;
      onNews({ ...news, ...cursor });
    });
}
