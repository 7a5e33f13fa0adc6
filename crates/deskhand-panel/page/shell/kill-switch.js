// The kill switch in the top bar, and the banners under it.

import { problemOf } from "../api.js";
import { badge, button, fill, h, withCode } from "../ui/dom.js";
import { offerReset, problemView } from "../ui/problem.js";
import { askForStatus, onLoss, onStatus } from "./status.js";

export function killSwitch() {
  const state = h("span", { class: "state", role: "status" });
  const notes = h("span", { class: "notes" });
  const alerts = h("div", { role: "alert" });
  const failures = h("div", { role: "alert" });

  const press = async (/** @type {"stop" | "reset"} */ name) => {
    fill(failures);
    await askForStatus(name).catch((error) => fill(failures, banner("bad", problemView(problemOf(error)))));
  };
  // Reset is in a different place than Stop, so that a second click on Stop cannot undo it.
  const stop = button("Stop", () => press("stop"), { class: "stop", title: "Stop every action, flow, rule and agent" });
  const reset = button("Reset", () => press("reset").then(() => stop.focus()));

  onStatus(({ stopped, atTerminal, hotkey, dryRun, configError }) => {
    const canReset = atTerminal && !dryRun;
    offerReset(canReset);
    state.className = `state ${stopped ? "bad" : "good"}`;
    state.textContent = stopped ? "Stopped" : "Actions allowed";
    fill(notes, dryRun && badge("Dry run", "warn"), hotkey && h("kbd", { title: "The kill switch's hotkey" }, hotkey));
    const elsewhere = h("span", {}, ...withCode("Run `deskhand reset` at a terminal."));
    const cause = h("span", {}, h("strong", {}, stopped), " Nothing acts until it is reset. Looking still works.");
    fill(
      alerts,
      stopped && banner("bad", cause, canReset ? reset : elsewhere),
      configError && banner("warn", problemView(configError)),
    );
  });
  onLoss(({ errorMessage }) => {
    state.className = "state";
    state.textContent = "State unknown";
    const advice = withCode(" To stop, run `deskhand stop`. If the panel has ended, start it again and open its link.");
    fill(alerts, banner("warn", h("span", {}, h("strong", {}, errorMessage), ...advice)));
  });

  const control = h("div", { class: "kill-switch", role: "group", "aria-label": "Kill switch" }, state, notes, stop);
  return { control, banners: h("div", {}, alerts, failures) };
}

/**
 * @param {string} tone
 * @param {Node[]} content
 */
export function banner(tone, ...content) {
  return h("div", { class: `banner ${tone}` }, ...content);
}
