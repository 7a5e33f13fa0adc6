// The dry run: what a rule matches on the desktop now, and which guardrails would block it. Nothing is sent.

import { ask } from "../api.js";
import { onStatus } from "../shell/status.js";
import { badge, empty, fill, h, pane } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { showError } from "../ui/problem.js";
import { inaction } from "./watchers.js";

/** @import { Rule } from "./fields.js" */

/**
 * @typedef {object} Match
 * @property {string} app
 * @property {string} windowTitle
 * @property {string} controlType
 * @property {string} name
 * @property {{ guardrail: string, reason: string }[]} heldBy
 */

export function trial() {
  const body = h("div", { class: "scroll", role: "status", "aria-label": "Matches" });
  const idle = h("p", { class: "warning" });
  let asking = new AbortController();

  function clear() {
    asking.abort();
    const advice = "“Dry run” shows what the rule matches now, and which guardrail would hold it. It sends nothing.";
    fill(body, empty("Not tried yet", advice));
  }

  /** @param {() => Promise<Rule>} readRule */
  async function run(readRule) {
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    fill(body, h("p", { class: "help" }, "Looking…"));
    try {
      /** @type {{ matches: Match[], warnings: string[] }} */
      const { matches, warnings } = await ask("rules/try", await readRule(), signal);
      fill(
        body,
        h("p", { class: "help" }, `${count(matches.length, "match", "matches")} at ${moment(Date.now())}`),
        h("ul", {}, ...matches.map(matchView)),
        idle,
        ...warnings.map((warning) => h("p", { class: "warning" }, warning)),
      );
    } catch (error) {
      if (!signal.aborted) showError(body, error);
    }
  }

  onStatus((status) => {
    fill(idle, inaction(status)?.text);
    idle.hidden = !idle.textContent;
  });
  clear();
  return { element: pane("Dry run", "trial", [], body), run, clear };
}

/** @param {Match} match */
function matchView({ app, windowTitle, controlType, name, heldBy }) {
  const state = heldBy.length ? badge("held", "warn") : badge("would fire", "good");
  return h(
    "li",
    {},
    h("p", {}, h("span", { class: "role" }, controlType), " ", h("bdi", {}, name), " ", state),
    h("p", { class: "quiet" }, h("bdi", {}, windowTitle), ` (${app})`),
    ...heldBy.map(({ guardrail, reason }) => h("p", {}, h("code", {}, guardrail), ` ${reason}`)),
  );
}
