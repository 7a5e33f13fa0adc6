// The entry points that deskhand calls in a page. Where the browser allows it, this runs in a world that the page cannot see.

import { about, announceTo, changesSince, nextFrame, stay } from "./changes.js";
import { interceptClipboard, releaseClipboard } from "./clipboard.js";
import { Refusal } from "./dom.js";
import { emulateDragAndDrop } from "./dragging.js";
import { lengthOf, selectionIn } from "./editing.js";
import { pathToEditorOf } from "./editors.js";
import { elementOf } from "./ids.js";
import { operate, prepareForFiles } from "./operate.js";
import { find, hitsAt, popupOf } from "./query.js";
import { runsIn, selectionInText, textIn } from "./text.js";
import { scrollPosition, setScrollOffset } from "./virtual.js";

/** @param {Parameters<typeof changesSince>[0]} ask */
async function changesAfterFrame(ask) {
  await nextFrame();
  return changesSince(ask);
}

const methods = {
  about,
  changesAfterFrame,
  changesSince,
  emulateDragAndDrop,
  find,
  hitsAt,
  interceptClipboard,
  lengthOf,
  operate,
  pathToEditor: (/** @type {{id: number}} */ { id }) => pathToEditorOf(elementOf(id)),
  popupOf,
  prepareForFiles,
  releaseClipboard,
  runsIn,
  scrollPosition,
  selectionIn,
  selectionInText,
  setScrollOffset,
  stay,
  textIn,
};

/** @param {keyof typeof methods} method @param {string} argument The argument and the answer are JSON. */
async function call(method, argument) {
  let answer;
  try {
    answer = { value: (await methods[method](JSON.parse(argument))) ?? null };
  } catch (error) {
    const { kind, hint } = error instanceof Refusal ? error : { kind: "internal_error", hint: undefined };
    answer = { error: { errorType: kind, errorMessage: /** @type {Error} */ (error).message, hint } };
  }
  return JSON.stringify(answer);
}

/** @param {(() => void) | null} announce */
export function install(announce) {
  announceTo(announce);
  return { call, document, elementOf };
}
