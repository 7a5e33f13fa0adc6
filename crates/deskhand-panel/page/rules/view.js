// Rules: list, switch, edit and try them.

import { ask, problemOf } from "../api.js";
import { draft } from "../shell/drafts.js";
import { taskButton } from "../ui/buttons.js";
import { badge, button, changeDetector, checkbox, empty, fill, h, pane, set } from "../ui/dom.js";
import { problemView } from "../ui/problem.js";
import { debounce, repeat } from "../ui/work.js";
import { isOn } from "./fields.js";
import { ruleForm } from "./form.js";
import { nameOf, ruleList } from "./list.js";
import { trial } from "./trial.js";
import { watchers } from "./watchers.js";

/** @import { Fault, Problem, View } from "../types.js" */
/** @import { Rule } from "./fields.js" */
/** @import { ListedRule } from "./list.js" */

/**
 * @typedef {{ revision: string, rules: ListedRule[], faults: Fault[] }} RuleList
 * @typedef {{ listed: ListedRule | null, form: ReturnType<typeof ruleForm> }} Editing A new rule is not listed.
 * @typedef {{ listed: ListedRule | null, entered: Rule, switchOn: boolean }} Unsaved
 */

const PAUSE_MS = 2000;
const DEBOUNCE_MS = 250;

const unsaved = draft("rule", /** @type {Unsaved | null} */ (null));

/** @returns {View} */
export function rulesView() {
  const listNotice = h("div", { role: "status" });
  const body = h("div", { class: "scroll" });
  const faults = h("ul", { class: "faults", "aria-label": "Faults" });
  const failure = h("div", { role: "alert" });
  const state = h("span", { class: "grow", role: "status" });
  const tried = trial();
  const hasNewList = changeDetector();
  /** @type {RuleList} */
  let config = { revision: "", rules: [], faults: [] };
  /** @type {Editing | null} */
  let editing = null;
  /** Edits go one at a time, because each needs the revision that the one before it has made. */
  let lastEdit = Promise.resolve(true);

  /** @param {Problem} problem */
  const fail = (problem) => fill(failure, problemView(problem));
  const isEdited = () => Object.keys(editing?.form.edits() ?? {}).length > 0;
  const mayLeave = () => !isEdited() || confirm("Discard the changes to this rule?");
  const same = (/** @type {unknown} */ one, /** @type {unknown} */ other) =>
    JSON.stringify(one) === JSON.stringify(other);

  const check = debounce(
    DEBOUNCE_MS,
    async (signal) => {
      /** @type {Fault[]} */
      const found =
        editing && (editing.listed || isEdited()) ? await ask("rules/check", editing.form.edited(), signal) : [];
      fill(faults, ...found.map(faultView));
    },
    fail,
  );

  const list = ruleList(
    (listed) => mayLeave() && open(listed),
    ({ index, rule }, enabled) => {
      const fields = enabled && !isOn(rule.isRunning, true) ? { enabled, isRunning: true } : { enabled };
      if (editing?.listed?.index === index) tried.clear();
      edit({ edit: "change", index, fields });
    },
  );
  const add = button("New rule", () => {
    if (!mayLeave()) return;
    open(null);
    body.querySelector("input")?.focus();
  });
  const save = taskButton("Save", saveEdits, { class: "primary" });
  const dryRun = button("Dry run", () => tried.run(ruleToTry));
  const remove = taskButton("Delete", removeRule, { class: "danger" });
  // A running watcher acts on a rule as soon as it is saved.
  const switchOn = checkbox("Switch it on", { title: "Otherwise the new rule is saved switched off" });
  switchOn.input.addEventListener("change", onEdit);
  const foot = h("div", { class: "pane-foot tools" }, save, switchOn.label, dryRun, state, remove);

  /**
   * @param {ListedRule | null | undefined} listed Null for a new rule, and undefined for none.
   * @param {Unsaved | null} [earlier]
   */
  function open(listed, earlier) {
    editing = listed === undefined ? null : { listed, form: ruleForm(listed?.rule ?? {}, earlier?.entered ?? {}, onEdit) };
    switchOn.input.checked = earlier?.switchOn ?? false;
    fill(
      body,
      editing?.form.element ??
        empty("No rule is open", "A rule watches for an element, such as a dialog's button, and acts when it appears."),
    );
    [foot.hidden, remove.hidden, switchOn.label.hidden] = [!editing, !listed, !!listed];
    list.draw(config.rules, listed?.index);
    onEdit();
  }

  /** The rule as Save would leave it, with its switch as it was last flipped. */
  async function ruleToTry() {
    await lastEdit;
    const listed = editing?.listed?.rule;
    const switches = listed ? { enabled: listed.enabled, isRunning: listed.isRunning } : { enabled: switchOn.input.checked };
    return { ...editing?.form.edited(), ...switches };
  }

  /** The form has no field for the switch, so the open rule follows the file in that. */
  function followSwitch() {
    const [opened, now] = [editing?.listed, config.rules[editing?.listed?.index ?? -1]];
    const unswitched = (/** @type {Rule} */ rule) => ({ ...rule, enabled: undefined, isRunning: undefined });
    if (!editing || !opened || !now || same(opened.rule, now.rule)) return;
    if (!same(unswitched(opened.rule), unswitched(now.rule))) return;
    editing.listed = now;
    keepEdits();
  }

  function restore() {
    open(unsaved.get()?.listed, unsaved.get());
  }

  function keepEdits() {
    const edits = editing && { listed: editing.listed, entered: editing.form.entered(), switchOn: switchOn.input.checked };
    unsaved.set(isEdited() ? edits : null);
  }

  function onEdit() {
    tried.clear();
    keepEdits();
    fill(failure);
    fill(state, isEdited() && badge("not saved", "warn"));
    set(save, { "aria-disabled": !isEdited() });
    check();
  }

  /** @param {RuleList} fresh */
  function adopt(fresh) {
    config = { ...fresh, rules: fresh.rules.map((listed) => ({ ...listed, rule: listed.rule ?? {} })) };
    followSwitch();
    const errors = fresh.faults.filter(({ severity }) => severity === "error").map(faultView);
    const none = fresh.rules.length === 0 && empty("No rules yet", "They are kept in `config.json`.");
    fill(listNotice, errors.length > 0 ? h("ul", { class: "faults" }, ...errors) : none);
    list.draw(config.rules, editing?.listed?.index);
  }

  /**
   * Returns whether the change was saved.
   * @param {{ edit: "add" | "change" | "remove", index?: number, rule?: Rule, fields?: Rule }} change
   */
  function edit(change) {
    fill(failure);
    lastEdit = lastEdit.then(async () => {
      try {
        adopt(await ask("rules/edit", { revision: config.revision, ...change }));
        return true;
      } catch (error) {
        fail(problemOf(error));
        adopt(config);
        return false;
      }
    });
    return lastEdit;
  }

  /** The file may have been edited since the rule was opened, so its index may now be another rule's. */
  function isStillThere(/** @type {ListedRule} */ { index, rule }) {
    if (same(config.rules[index]?.rule, rule)) return true;
    fail({
      errorType: "invalid_parameter",
      errorMessage: "This rule was changed in the file meanwhile.",
      hint: "Open it again from the list.",
    });
    return false;
  }

  async function saveEdits() {
    if (!editing || (editing.listed && !isStillThere(editing.listed))) return;
    const index = editing.listed?.index;
    const { edited, edits } = editing.form;
    const rule = { ...edited(), enabled: switchOn.input.checked };
    if (!(await edit(index === undefined ? { edit: "add", rule } : { edit: "change", index, fields: edits() }))) return;
    open(config.rules.at(index ?? -1));
    fill(state, badge("saved", "good"));
  }

  async function removeRule() {
    const listed = editing?.listed;
    if (!listed || !confirm(`Delete “${nameOf(listed)}”?`) || !isStillThere(listed)) return;
    if (!(await edit({ edit: "remove", index: listed.index }))) return;
    open(undefined);
    add.focus();
  }

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    const before = config;
    /** @type {RuleList} */
    const fresh = await ask("rules", null, signal);
    // An edit that was saved meanwhile is newer than this answer.
    if (config !== before || !hasNewList(fresh)) return;
    const opened = editing?.listed;
    adopt(fresh);
    if (editing?.listed !== opened) tried.clear();
  }

  restore();
  unsaved.onChange(restore);
  const listing = pane("Rules", "", [add], ...watchers(), h("div", { class: "scroll" }, listNotice, list.element));
  const editor = pane("Rule", "", [], body, faults, failure, foot);
  const failListing = (/** @type {Problem} */ problem) => hasNewList(problem) && fill(listNotice, problemView(problem));
  return {
    element: h("div", { class: "view rules" }, listing, editor, tried.element),
    show: (signal) => repeat(signal, PAUSE_MS, () => refresh(signal), failListing),
  };
}

/** @param {Fault} fault */
function faultView({ severity, message, hint }) {
  const words = h("span", {}, message, hint && h("span", { class: "quiet" }, ` ${hint}`));
  return h("li", {}, h("p", {}, badge(severity, severity === "error" ? "bad" : "warn"), words));
}
