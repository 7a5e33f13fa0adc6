// The flow that is being written. The inspector adds steps to it.

import { ask } from "../api.js";
import { draft } from "../shell/drafts.js";

/** @import { NewStep } from "../types.js" */

/** `isSaved`: the text is unchanged since it was opened or saved. Variables are not kept: they may be passwords. */
export const flowDraft = draft("flow", { text: "", fileName: "flow.json", isSaved: true });

export const draftText = () => flowDraft.get().text;

/** @param {string} text */
export function keepDraft(text) {
  flowDraft.set({ ...flowDraft.get(), text, isSaved: false });
}

const additions = new EventTarget();

/** @param {() => void} listener */
export const onStepAdded = (listener) => additions.addEventListener("added", listener);

/** @param {NewStep} step */
export async function addStep(step) {
  const text = draftText();
  /** @type {string} */
  const longer = await ask("steps/add", { text, step });
  // An edit that was made meanwhile must not be lost.
  if (text !== draftText()) return addStep(step);
  keepDraft(longer);
  additions.dispatchEvent(new Event("added"));
}
