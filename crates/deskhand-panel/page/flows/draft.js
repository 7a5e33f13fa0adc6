// The flow that is being written. The inspector adds steps to it.

import { draft } from "../shell/drafts.js";

/** `isSaved`: the text is unchanged since it was opened or saved. Variables are not kept: they may be passwords. */
export const flowDraft = draft("flow", { text: "", fileName: "flow.json", isSaved: true });

export const draftText = () => flowDraft.get().text;

/** @param {string} text */
export function keepDraft(text) {
  flowDraft.set({ ...flowDraft.get(), text, isSaved: false });
}

/**
 * Returns false, and changes nothing, if rewriting the draft would damage it, such as one with comments.
 * @param {Record<string, unknown>} step
 * @param {string | undefined} application
 */
export function addStep(step, application) {
  let flow;
  try {
    flow = draftText().trim()
      ? JSON.parse(draftText())
      : { schemaVersion: 1, testName: "New flow", targetApp: application, steps: [] };
  } catch {
    return false;
  }
  if (!Array.isArray(flow?.steps)) return false;
  const order = Math.max(0, ...flow.steps.map(orderOf));
  // A step without an order sorts by its position, which may come before the numbered steps.
  const place = order > 0 && { order: Math.max(order, flow.steps.length) + 1 };
  flow.steps.push({ ...place, ...step, ...(flow.targetApp !== application && { app: application }) });
  keepDraft(`${JSON.stringify(flow, null, 2)}\n`);
  return true;
}

/** @param {unknown} step */
function orderOf(step) {
  return Number(Object.entries(step ?? {}).find(([key]) => key.toLowerCase() === "order")?.[1]) || 0;
}
