// Authenticates this browser, and builds the page.

import { agentView } from "./agent/view.js";
import { LOCKED_OUT, ask, enter, problemOf } from "./api.js";
import { flowsView } from "./flows/view.js";
import { inspectorView } from "./inspector/view.js";
import { rulesView } from "./rules/view.js";
import { confirmations } from "./shell/confirmations.js";
import { draftNotice, loadDrafts } from "./shell/drafts.js";
import { killSwitch } from "./shell/kill-switch.js";
import { router } from "./shell/router.js";
import { askForStatus, followStatus } from "./shell/status.js";
import { timelineView } from "./timeline/view.js";
import { empty, h } from "./ui/dom.js";

const codeInAddress = () => new URLSearchParams(location.hash.slice(1)).get("code");

/** @returns {Promise<string | null>} Why this browser is refused, if it is. */
async function refusal() {
  const code = codeInAddress();
  let reason = null;
  if (code) {
    history.replaceState(null, "", location.pathname);
    // A used link is not an error if this browser already has the token.
    reason = await enter(code).then(
      () => null,
      (error) => problemOf(error).errorMessage,
    );
  }
  try {
    await ask("status");
  } catch (error) {
    if (problemOf(error).errorType === LOCKED_OUT) return reason ?? problemOf(error).errorMessage;
  }
  return null;
}

function start() {
  const { links, main } = router([
    { name: "inspector", title: "Inspector", create: inspectorView },
    { name: "flows", title: "Flows", create: flowsView },
    { name: "rules", title: "Rules", create: rulesView },
    { name: "timeline", title: "Timeline", create: timelineView },
    { name: "agent", title: "Agent", create: agentView },
  ]);
  const { control, banners } = killSwitch();
  const brand = h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "deskhand");
  const bar = h("div", { class: "bar" }, brand, links, control);
  document.body.replaceChildren(h("header", {}, bar, banners, draftNotice, confirmations()), main);
  followStatus();
}

// A link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => codeInAddress() && location.reload());
const reason = await refusal();
if (reason) {
  const advice = "Press Enter in the terminal where `deskhand panel` runs, and open the link that it prints.";
  const title = h("h1", { class: "unseen" }, "deskhand");
  document.body.replaceChildren(h("main", { class: "locked" }, title, empty(reason, advice)));
} else {
  // The wording of a refusal depends on the status. If that fails, `followStatus` says so.
  await Promise.all([loadDrafts(), askForStatus("status").catch(() => {})]);
  start();
}
