// Unsaved edits. The server stores them, so they outlast the tab and the panel, and all tabs share them.

import { INTERRUPTED, ask, problemOf, postOnUnload } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { problemView } from "../ui/problem.js";
import { banner } from "./kill-switch.js";

/** @import { Problem } from "../types.js" */
/** @typedef {"flow" | "rule" | "options"} Name */
/** @typedef {{ changedAt: number, value: unknown }} Version */

const RETRY_MS = 1000;

export const draftNotice = h("div", { role: "alert" });
/** @type {Map<Name, Problem>} */
const problems = new Map();
/** @type {(() => Promise<void>)[]} */
const refreshers = [];

/** @param {Name} name @param {Problem | null} problem */
function report(name, problem) {
  if (problem?.errorType === INTERRUPTED || problem?.errorMessage === problems.get(name)?.errorMessage) return;
  if (problem) problems.set(name, problem);
  else problems.delete(name);
  const [first] = problems.values();
  fill(draftNotice, first && banner("warn", h("strong", {}, "Unsaved work is only in this tab."), problemView(first)));
}

/**
 * @template T
 * @param {Name} name
 * @param {T} blank The initial value.
 */
export function draft(name, blank) {
  // A reload may come before the server has the last change, so the tab holds that too.
  const backup = `deskhand-draft-${name}`;
  /** @type {Version} */
  let current = JSON.parse(sessionStorage.getItem(backup) ?? "null") ?? { changedAt: 0, value: blank };
  let [storedAt, isSending] = [0, false];
  /** @type {(() => void)[]} */
  const listeners = [];
  const isUnsent = () => current.changedAt > storedAt;

  async function send() {
    if (isSending) return;
    isSending = true;
    while (isUnsent()) {
      const sent = current;
      try {
        await ask("drafts/keep", { name, ...sent });
        storedAt = Math.max(storedAt, sent.changedAt);
        report(name, null);
      } catch (error) {
        report(name, problemOf(error));
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    isSending = false;
  }

  refreshers.push(async () => {
    try {
      /** @type {Version | null} */
      const stored = await ask("drafts/get", name);
      storedAt = Math.max(storedAt, stored?.changedAt ?? 0);
      if (stored && stored.changedAt > current.changedAt) {
        current = { changedAt: stored.changedAt, value: stored.value };
        for (const listener of listeners) listener();
      }
      if (!isUnsent()) report(name, null);
    } catch (error) {
      report(name, problemOf(error));
    }
    send();
  });
  addEventListener("beforeunload", (event) => isUnsent() && event.preventDefault());
  addEventListener("pagehide", () => isUnsent() && postOnUnload("drafts/keep", { name, ...current }));

  return {
    get: () => /** @type {T} */ (current.value),
    /** @param {T} value */
    set(value) {
      if (JSON.stringify(value) === JSON.stringify(current.value)) return;
      // The clock may have been set back.
      current = { changedAt: Math.max(Date.now(), current.changedAt + 1), value };
      try {
        sessionStorage.setItem(backup, JSON.stringify(current));
      } catch {
        // The draft is too large for the tab's storage. The server's copy is then the newer one.
      }
      send();
    },
    /** @param {() => void} listener Called when another tab's change has arrived. */
    onChange: (listener) => void listeners.push(listener),
  };
}

const refresh = () => Promise.all(refreshers.map((refreshOne) => refreshOne()));

/** Call this before creating the views. The drafts are reloaded whenever this tab is focused or shown. */
export async function loadDrafts() {
  await refresh();
  addEventListener("focus", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
