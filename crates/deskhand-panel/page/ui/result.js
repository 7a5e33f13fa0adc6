// The badge for the result of a flow, a step or an event.

import { badge } from "./dom.js";

/** @type {Record<string, string>} */
const TONES = {
  passed: "good",
  fired: "good",
  done: "good",
  passed_with_warnings: "warn",
  warning: "warn",
  flaky: "warn",
  held: "warn",
  audited: "warn",
  failed: "bad",
  error: "bad",
  aborted: "bad",
  broken: "bad",
  unsent: "bad",
  asked: "info",
};

/**
 * A dry run is never green, because it has not shown that the flow works.
 * @param {{ result: string, flaky?: boolean, dryRun?: boolean }} outcome
 */
export function resultBadge({ result, flaky, dryRun }) {
  const word = flaky ? "flaky" : result;
  const [text, tone] = [word.replaceAll("_", " "), TONES[word]];
  return dryRun ? badge(`dry run ${text}`, tone === "good" ? "info" : tone) : badge(text, tone);
}
