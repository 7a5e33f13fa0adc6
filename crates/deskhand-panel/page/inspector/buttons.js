// A button for each verb that acts on the selected element, with the text and the position that they use.

import { button, fill, h } from "../ui/dom.js";
import { position } from "./position.js";
import { buttonVerbs } from "./verbs.js";

/** @import { Inspection } from "./inspection.js" */
/** @import { Order, Subject } from "./actions.js" */
/** @import { Definition, Verb } from "./verbs.js" */

/**
 * @param {Inspection} inspection
 * @param {(order: Order) => void} perform
 */
export function verbButtons(inspection, perform) {
  const text = h("input", {
    "aria-label": "Text, option or keys",
    placeholder: "Text, option or keys",
    autocomplete: "off",
  });
  const aim = position(inspection, hideUnusable);
  const [plainRow, textRow] = [h("div", { class: "buttons" }), h("div", { class: "buttons" })];
  /** @type {{ verb: Verb, element: HTMLElement }[]} */
  let buttons = [];
  /** @type {string[]} */
  let patterns = [];

  /** A verb that takes no position is hidden while one is given, because it would ignore it. */
  function hideUnusable() {
    const { point, at } = aim.read();
    for (const { verb, element } of buttons) {
      const { pattern, arguments: all } = verb.definition;
      const isAimed = all.some(({ kind }) => kind === "offset");
      element.hidden = point || at ? !isAimed : !!pattern && !patterns.includes(pattern);
    }
  }

  /** @param {Verb} verb */
  function act({ label, definition, element, fixed, typed }) {
    const { point, at } = aim.read();
    const value = typed?.kind === "names" ? [text.value] : text.value;
    const given = typed && (typed.required || text.value !== "") && { [typed.name]: value };
    const isSecret = text.type === "password" && (typed?.kind === "typed" || typed?.kind === "content");
    const secretKey = isSecret ? typed.name : undefined;
    perform({ label, verb: definition.name, element, fields: { ...fixed, ...given, at }, point, secretKey });
  }

  return {
    element: h("div", { class: "fields" }, plainRow, ...aim.elements, text, textRow),
    reset: aim.reset,
    /** @param {Definition[]} definitions */
    define(definitions) {
      buttons = buttonVerbs(definitions).map((verb) => ({ verb, element: button(verb.label, () => act(verb)) }));
      fill(plainRow, ...buttons.filter(({ verb }) => !verb.typed).map(({ element }) => element));
      fill(textRow, ...buttons.filter(({ verb }) => verb.typed).map(({ element }) => element));
      hideUnusable();
    },
    /** @param {Subject} subject */
    offerFor(subject) {
      const type = subject.states?.includes("password") ? "password" : "text";
      // A password must not appear when another element is selected.
      if (text.type === "password" && type === "text") text.value = "";
      text.type = type;
      patterns = subject.patterns ?? [];
      aim.offer(subject.bounds);
      hideUnusable();
    },
  };
}
