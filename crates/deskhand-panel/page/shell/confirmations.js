// Rules that are waiting for confirmation. Every view shows them, since no answer counts as no.

import { ask } from "../api.js";
import { button, h, set } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { showError } from "../ui/problem.js";
import { banner } from "./kill-switch.js";
import { askForStatus, onLoss, onStatus } from "./status.js";

/** @import { Confirmation } from "../types.js" */

/** Yes is disabled this long after the layout shifts, so that a click aimed elsewhere cannot confirm. */
const SETTLE_MS = 700;

export function confirmations() {
  const element = h("div", { role: "alert" });
  /** @type {Map<string, HTMLElement>} */
  const shown = new Map();
  let settling = 0;

  /** @param {boolean} isOff */
  function turnOffYes(isOff) {
    for (const yes of element.querySelectorAll(".primary")) set(yes, { "aria-disabled": isOff });
  }

  /** @param {Confirmation} confirmation */
  function question({ id, summary, expiresAt }) {
    const failure = h("div", {});
    const give = (/** @type {"yes" | "no"} */ answer) =>
      ask("watch/answer", { id, answer })
        .then(() => askForStatus("status"))
        .catch((error) => showError(failure, error));
    const words = h("span", {}, h("strong", {}, "A rule asks. "), h("bdi", {}, summary));
    const buttons = h(
      "span",
      { class: "buttons" },
      button("Yes", () => give("yes"), { class: "primary" }),
      button("No", () => give("no")),
    );
    const expiry = h("span", { class: "quiet" }, `No answer by ${moment(expiresAt)} means no.`);
    return banner("info", words, buttons, expiry, failure);
  }

  /** @param {Confirmation[]} open */
  function draw(open) {
    if (open.length === shown.size && open.every(({ id }) => shown.has(id))) return;
    for (const [id, old] of shown) {
      if (open.some((confirmation) => confirmation.id === id)) continue;
      old.remove();
      shown.delete(id);
    }
    for (const confirmation of open.filter(({ id }) => !shown.has(id))) {
      shown.set(confirmation.id, element.appendChild(question(confirmation)));
    }
    turnOffYes(true);
    clearTimeout(settling);
    settling = setTimeout(() => turnOffYes(false), SETTLE_MS);
  }

  onStatus((status) => draw(status.watchers.flatMap((watcher) => watcher.confirmations)));
  onLoss(() => draw([]));
  return element;
}
