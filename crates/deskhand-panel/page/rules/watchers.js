// Whether anything is applying the rules: this panel, or a `deskhand watch` elsewhere.

import { ask } from "../api.js";
import { askForStatus, onStatus } from "../shell/status.js";
import { taskButton } from "../ui/buttons.js";
import { changeDetector, fill, h } from "../ui/dom.js";
import { problemView, showError } from "../ui/problem.js";

/** @import { Status, Watcher } from "../types.js" */

/**
 * Why a rule that is switched on does not act now, if that is so.
 * @param {Status} status
 */
export function inaction({ watchers, stopped }) {
  const own = watchers.filter(({ otherConfig }) => !otherConfig);
  const running = own.filter(({ paused }) => !paused);
  if (own.length === 0) return { label: "not watched", text: "Nothing is watching, so no rule acts." };
  if (running.length === 0) return { label: "paused", text: "Watching is paused, so no rule acts." };
  if (stopped) return { label: "stopped", text: "The kill switch is set, so no rule acts." };
  if (running.every(({ dryRun }) => dryRun)) return { label: "logs only", text: "Watching is a dry run, so no rule acts." };
  return null;
}

export function watchers() {
  const lines = h("div", { class: "watchers", role: "group", "aria-label": "Watching", tabindex: -1 });
  const failure = h("div", { role: "alert" });
  const hasChanged = changeDetector();

  /**
   * @param {string} label
   * @param {string} name
   * @param {unknown} [args]
   */
  function command(label, name, args) {
    return taskButton(label, async () => {
      fill(failure);
      // The button is about to be replaced.
      lines.focus();
      await ask(name, args)
        .then(() => askForStatus("status"))
        .catch((error) => showError(failure, error));
    });
  }

  /** @param {Watcher} watcher */
  function line({ id, pid, isOwn, otherConfig, paused, dryRun, configError }) {
    const words = `${paused ? "Paused" : "Watching"}${dryRun ? ", as a dry run" : ""}${isOwn ? "" : ` (pid ${pid})`}`;
    return h(
      "div",
      {},
      h("span", { class: `state ${paused ? "warn" : "good"}` }, words),
      command(paused ? "Resume" : "Pause", "watch/pause", { id, paused: !paused }),
      isOwn && command("End", "watch/end"),
      otherConfig && h("p", { class: "quiet" }, `With the rules of ${otherConfig}.`),
      configError && h("p", { class: "warning" }, `It keeps its last good rules. ${configError}`),
    );
  }

  onStatus((status) => {
    const shown = status.watchers.map((watcher) => ({ ...watcher, rules: 0, confirmations: 0 }));
    if (!hasChanged([status.watchFailure, shown])) return;
    const isIdle = status.watchers.every(({ otherConfig }) => otherConfig);
    const idle = h("div", {}, h("span", { class: "state" }, "Not watching"), command("Start watching", "watch/start"));
    fill(lines, status.watchFailure && problemView(status.watchFailure), isIdle && idle, ...status.watchers.map(line));
  });
  return [failure, lines];
}
