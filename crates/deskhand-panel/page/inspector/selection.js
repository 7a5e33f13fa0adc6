// The form of `select-text`.

import { button, field, h } from "../ui/dom.js";

/** @import { Order } from "./actions.js" */

/** @param {(order: Order) => void} perform */
export function selectionForm(perform) {
  const text = h("input", { placeholder: "All of it", autocomplete: "off" });
  const nth = h("input", { type: "number", min: 1, placeholder: "Only one" });
  const lines = h("input", { placeholder: "Such as 3:7", autocomplete: "off" });
  const caret = h(
    "select",
    {},
    h("option", { value: "" }, "Select it"),
    h("option", { value: "before" }, "Put the caret before it"),
    h("option", { value: "after" }, "Put the caret after it"),
  );
  const select = button("Select text", () => {
    const entered = { text: text.value, nth: nth.value && Number(nth.value), lines: lines.value.trim(), caret: caret.value };
    const fields = Object.fromEntries(Object.entries(entered).filter(([, value]) => value !== ""));
    perform({ label: "Select text", verb: "select-text", element: "selector", fields });
  });
  const narrowing = h("div", { class: "pair" }, field("Which match", nth), field("In the lines", lines));
  const buttons = h("div", { class: "buttons" }, select);
  return h("div", { class: "fields" }, field("Text to find", text), narrowing, field("Then", caret), buttons);
}
