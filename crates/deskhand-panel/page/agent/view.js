// A chat with the built-in agent.

import { ask } from "../api.js";
import { onStatus } from "../shell/status.js";
import { taskButton } from "../ui/buttons.js";
import { badge, button, empty, fill, h, pane, set } from "../ui/dom.js";
import { problemView, showError } from "../ui/problem.js";
import { follower } from "../ui/work.js";
import { markdown } from "./markdown.js";

/** @import { Problem, View } from "../types.js" */

/**
 * @typedef {object} ChatEvent
 * @property {string} [said] By the person.
 * @property {string} [did] A line about a tool call.
 * @property {string} [answered]
 * @property {string | null} [flowError] Why the last flow failed, even if the model claims success.
 * @property {Problem} [failed]
 */

const READY =
  "It looks at windows, acts in them, and writes and runs flows. What it reads goes to the model's endpoint.";
const UNSET = "Set `endpoint` and `modelId` under `agentSettings` in `config.json`. Any OpenAI-compatible API works.";

/** @returns {View} */
export function agentView() {
  const model = h("span", { class: "grow" });
  const welcome = h("div", { class: "welcome" });
  const log = h("div", { class: "messages", role: "log", "aria-label": "Conversation" });
  const working = h("p", { class: "working", hidden: true }, "Working…");
  const failure = h("div", { role: "alert" });
  const scroller = h("div", { class: "scroll", tabindex: 0 }, welcome, log, working);
  const input = h("textarea", { "aria-label": "Message", rows: 2, placeholder: "What should it do? Enter sends." });

  /**
   * @param {string} name
   * @param {unknown} [args]
   */
  async function tell(name, args) {
    fill(failure);
    try {
      await ask(name, args);
      return true;
    } catch (error) {
      showError(failure, error);
      return false;
    }
  }

  async function submit() {
    const text = input.value;
    if (text.trim() && (await tell("chat/send", { text })) && input.value === text) input.value = "";
  }

  const send = taskButton("Send", submit, { class: "primary" });
  const cancel = button("Cancel", () => tell("chat/cancel"), { "aria-disabled": true });
  const clear = taskButton("New chat", () => tell("chat/clear"));

  /** @param {ChatEvent} event */
  function add({ said, did, answered, flowError, failed }) {
    if (did !== undefined) {
      const last = log.lastElementChild;
      const calls = last?.matches(".calls") ? last : log.appendChild(h("div", { class: "calls" }));
      calls.append(h("p", { class: did.startsWith("[") ? "call" : "" }, did));
    }
    if (said !== undefined) log.append(h("div", { class: "said" }, h("span", { class: "unseen" }, "You: "), said));
    if (answered !== undefined)
      log.append(h("div", { class: "answered" }, h("span", { class: "unseen" }, "Agent: "), ...markdown(answered)));
    if (flowError)
      log.append(problemView({ errorType: flowError, errorMessage: "The last flow that it ran did not pass." }));
    if (failed) log.append(problemView(failed));
  }

  const follow = follower("chat/follow", ({ events, restart, busy }) => {
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
    if (restart) fill(log);
    /** @type {ChatEvent[]} */ (events).forEach(add);
    welcome.hidden = log.childElementCount > 0;
    working.hidden = !busy;
    for (const idle of [send, clear]) set(idle, { "aria-disabled": busy });
    set(cancel, { "aria-disabled": !busy });
    if (wasAtEnd && events.length > 0) scroller.scrollTop = scroller.scrollHeight;
  });

  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send.click();
  });
  onStatus((status) => {
    fill(model, status.model && badge(status.model));
    fill(welcome, status.model ? empty("Give the agent a goal", READY) : empty("No model is set up", UNSET));
  });

  const composer = h("div", { class: "composer" }, input, send, cancel);
  return {
    element: h("div", { class: "view agent" }, pane("Chat", "chat", [model, clear], scroller, failure, composer)),
    show: follow,
  };
}
