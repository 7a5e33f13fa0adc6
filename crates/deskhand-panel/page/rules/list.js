// The rules of the config, each with its switch.

import { onStatus } from "../shell/status.js";
import { badge, button, fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { isOn } from "./fields.js";
import { inaction } from "./watchers.js";

/** @import { Fault } from "../types.js" */
/** @import { Rule } from "./fields.js" */
/** @typedef {{ index: number, key: string, rule: Rule, faults: Fault[] }} ListedRule */

/** @param {ListedRule} listed */
export const nameOf = ({ rule, index }) => String(rule.name || rule.id || `Rule ${index + 1}`);

/**
 * @param {(listed: ListedRule) => void} onOpen
 * @param {(listed: ListedRule, isOn: boolean) => void} onSwitch
 */
export function ruleList(onOpen, onSwitch) {
  const element = h("ul", { class: "rule-list choices", "aria-label": "Rules" });

  /** @type {Map<string, number>} How often each has fired since its watcher started. */
  let firings = new Map();
  /** @type {string | undefined} Why no rule acts. */
  let idle;

  function showState() {
    element.classList.toggle("idle", idle !== undefined);
    for (const note of element.querySelectorAll(".inaction")) fill(note, idle && badge(idle, "warn"));
    for (const tally of element.querySelectorAll("[data-key]")) {
      const times = firings.get(tally.getAttribute("data-key") ?? "");
      fill(tally, !!times && badge(`fired ${count(times, "time")}`, "good"));
    }
  }

  onStatus((status) => {
    idle = inaction(status)?.label;
    const rules = status.watchers.flatMap((watcher) => (watcher.otherConfig ? [] : watcher.rules));
    firings = new Map(rules.map(({ key, executions }) => [key, executions]));
    showState();
  });

  /**
   * @param {ListedRule} listed
   * @param {boolean} isOpen
   */
  function item(listed, isOpen) {
    const { index, key, rule, faults } = listed;
    const checked = isOn(rule.enabled, true) && isOn(rule.isRunning, true);
    const facts = h(
      "span",
      { class: "facts" },
      h("bdi", {}, `${rule.action ?? "Click"} “${rule.matchText ?? ""}” in ${rule.targetApp || "any application"}`),
      faults.some(({ severity }) => severity === "error") && badge("faulty", "bad"),
      isOn(rule.dryRun) && badge("dry run", "warn"),
      isOn(rule.confirmBeforeAction) && badge("asks first", "info"),
      checked && h("span", { class: "inaction" }),
      h("span", { "data-key": key }),
    );
    const attributes = { class: "plain", id: `rule-${index}`, "aria-current": isOpen ? "true" : null };
    const toggle = h("input", {
      type: "checkbox",
      role: "switch",
      class: "switch",
      id: `switch-${index}`,
      checked,
      "aria-label": nameOf(listed),
    });
    toggle.addEventListener("change", () => onSwitch(listed, toggle.checked));
    const link = button([h("bdi", {}, nameOf(listed)), facts], () => onOpen(listed), attributes);
    return h("li", {}, link, toggle);
  }

  return {
    element,
    /**
     * @param {ListedRule[]} rules
     * @param {number | null | undefined} open The index of the rule in the form.
     */
    draw(rules, open) {
      const focused = element.contains(document.activeElement) ? document.activeElement?.id : null;
      fill(element, ...rules.map((listed) => item(listed, listed.index === open)));
      showState();
      if (focused) document.getElementById(focused)?.focus();
    },
  };
}
