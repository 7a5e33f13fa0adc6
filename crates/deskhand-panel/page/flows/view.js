// Flows: write or open one, see its faults as you type, and run it.

import { Failure, ask, problemOf } from "../api.js";
import { chosenDesktop, desktopPicker } from "../shell/desktop.js";
import { lastingOption } from "../shell/options.js";
import { onStatus } from "../shell/status.js";
import { taskButton } from "../ui/buttons.js";
import { badge, button, changeDetector, fill, h, pane, set } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { count } from "../ui/format.js";
import { problemView } from "../ui/problem.js";
import { debounce } from "../ui/work.js";
import { draftText, flowDraft, keepDraft, onStepAdded } from "./draft.js";
import { editor } from "./editor.js";
import { results } from "./results.js";

/** @import { Fault, Problem, Step, View } from "../types.js" */
/** @typedef {{ steps: number | null, variables: string[] | null, faults: Fault[] }} Verdict */

const DEBOUNCE_MS = 250;
const NO_FLOW = { errorType: "invalid_parameter", errorMessage: "The editor is empty.", hint: "Open the flow that ran." };

/** @returns {View} */
export function flowsView() {
  const verdict = h("span", { class: "grow", role: "status" });
  const failure = h("div", { role: "alert" });
  const variables = h("div", { class: "variables" });
  const dryRun = lastingOption("dryRun", "Dry run", "Find and check each element, and send nothing");
  const headless = lastingOption("headless", "Private desktop", "Run it on an invisible desktop of its own");
  const file = h("input", { type: "file", accept: ".json,application/json", hidden: true });
  const desktop = desktopPicker();
  const start = taskButton("Run", run, { class: "primary", title: "Ctrl+Enter" });
  const cancel = button("Cancel", () => ask("flows/cancel").catch((error) => fail(problemOf(error))), {
    "aria-disabled": true,
  });
  /** @type {Map<string, string>} */
  const values = new Map();
  const [hasNewVariables, hasNewState] = [changeDetector(), changeDetector()];

  /** @param {Problem} problem */
  const fail = (problem) => fill(failure, problemView(problem));
  const draft = () => ({ text: draftText(), variables: Object.fromEntries([...values].filter(([, value]) => value)) });

  const validate = debounce(
    DEBOUNCE_MS,
    async (signal) => showVerdict(draftText().trim() ? await ask("flows/validate", draft(), signal) : null),
    fail,
  );
  const text = editor((edited) => {
    keepDraft(edited);
    refresh();
  });
  const source = {
    /** @param {Step} step */
    async show(step) {
      const { start, end } = await askAbout("steps/locate", step);
      text.select(start, end);
    },
    mend: async (/** @type {Step} */ step) => text.replace(await askAbout("steps/mend", step)),
  };
  const outcome = results(source, (isRunning) => {
    if (hasNewState(isRunning) && !isRunning) fill(failure);
    set(start, { "aria-disabled": isRunning });
    set(cancel, { "aria-disabled": !isRunning });
  });

  /**
   * @param {string} name
   * @param {Step} step
   * @returns {Promise<{ text: string, start: number, end: number }>}
   */
  async function askAbout(name, step) {
    const before = text.read();
    if (!before.trim()) throw new Failure(NO_FLOW);
    const answer = await ask(name, { text: before, step });
    return before === text.read() ? answer : askAbout(name, step);
  }

  /** @param {Verdict | null} found */
  function showVerdict(found) {
    text.showFaults(found?.faults ?? []);
    // A flow with an error keeps its fields, since a value in one of them may be the cause.
    const names = found ? found.variables : [];
    if (names && hasNewVariables(names)) fill(variables, ...names.map(variableField));
    fill(
      verdict,
      found &&
        (found.steps === null ? badge("not valid", "bad") : badge(`valid, ${count(found.steps, "step")}`, "good")),
    );
  }

  /** @param {string} name */
  function variableField(name) {
    const input = h("input", { value: values.get(name), autocomplete: "off" });
    input.addEventListener("input", () => {
      values.set(name, input.value);
      validate();
    });
    return h("label", {}, h("code", {}, name), input);
  }

  function refresh() {
    fill(failure);
    validate();
  }

  function showDraft() {
    text.write(draftText());
    refresh();
    showDesktop();
  }

  function showDesktop() {
    desktop.disabled = headless.input.checked;
  }

  async function run() {
    fill(failure);
    try {
      const options = { dryRun: dryRun.input.checked, headless: headless.input.checked, desktop: chosenDesktop() };
      /** @type {Verdict & { round: number }} */
      const started = await ask("flows/run", { ...draft(), ...options });
      showVerdict(started);
      outcome.expect(started.round);
    } catch (error) {
      fail(problemOf(error));
      outcome.refuse(problemOf(error));
    }
  }

  file.addEventListener("change", async () => {
    const chosen = file.files?.[0];
    if (!chosen) return;
    const bytes = new Uint8Array(await chosen.arrayBuffer());
    file.value = "";
    if (draftText().trim() && !flowDraft.get().isSaved && !confirm("Replace the flow in the editor? It is not saved."))
      return;
    // Windows PowerShell saves UTF-16.
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
    try {
      const opened = new TextDecoder(encoding, { fatal: true }).decode(bytes);
      flowDraft.set({ text: opened, fileName: chosen.name, isSaved: true });
    } catch {
      return fail({
        errorType: "invalid_parameter",
        errorMessage: `${chosen.name} is not Unicode.`,
        hint: "Save it as UTF-8.",
      });
    }
    showDraft();
  });
  flowDraft.onChange(showDraft);
  onStepAdded(showDraft);
  headless.input.addEventListener("change", showDesktop);
  onStatus((status) => {
    headless.label.hidden = !status.hasPrivateDesktop;
    if (status.dryRun) Object.assign(dryRun.input, { checked: true, disabled: true });
  });

  const tools = [
    verdict,
    file,
    button("Open…", () => file.click()),
    taskButton("Save", async () => {
      download(flowDraft.get().fileName, draftText());
      flowDraft.set({ ...flowDraft.get(), isSaved: true });
    }),
  ];
  const foot = h("div", { class: "pane-foot tools" }, start, cancel, dryRun.label, headless.label, desktop);
  const writing = pane("Flow", "writing", tools, ...text.elements, variables, failure, foot);
  writing.addEventListener("keydown", (event) => event.key === "Enter" && event.ctrlKey && start.click());
  return {
    element: h("div", { class: "view flows" }, writing, ...outcome.panes),
    show(signal) {
      showDraft();
      outcome.follow(signal);
    },
  };
}
