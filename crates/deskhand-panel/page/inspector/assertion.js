// The form of an assertion about the selected element.

import { button, field, fill, h } from "../ui/dom.js";
import { choicesOf } from "./verbs.js";

/** @import { Order, Subject } from "./actions.js" */
/** @import { Definition } from "./verbs.js" */

/** @param {(order: Order) => void} perform */
export function assertionForm(perform) {
  const texts = [h("option", { value: "equals" }, "has the text"), h("option", { value: "contains" }, "contains the text")];
  const fixed = [h("option", { value: "exists" }, "exists"), ...texts];
  const kind = h("select", {}, ...fixed);
  const expected = h("textarea", { rows: 1, spellcheck: "false" });
  const expectedField = field("Expected text", expected);
  let isEdited = false;

  const isAboutText = () => texts.some(({ selected }) => selected);
  const showFields = () => Object.assign(expectedField, { hidden: !isAboutText() });

  function fields() {
    if (isAboutText()) return { text: expected.value, exact: kind.value === "equals", caseSensitive: true };
    return kind.value === "exists" ? {} : { state: kind.value };
  }

  kind.addEventListener("change", showFields);
  expected.addEventListener("input", () => {
    isEdited = true;
  });
  showFields();
  const check = button("Assert", () => perform({ label: "Assert", verb: "assert", element: "selector", fields: fields() }));
  return {
    element: h("div", { class: "fields" }, field("The element", kind), expectedField, h("div", { class: "buttons" }, check)),
    reset() {
      isEdited = false;
    },
    /** @param {Definition[]} definitions */
    define(definitions) {
      const states = choicesOf(definitions.find(({ name }) => name === "assert")?.arguments.find(({ name }) => name === "state"));
      fill(kind, ...fixed, ...states.map((state) => h("option", { value: state }, `is ${state}`)));
    },
    /** @param {Subject} subject */
    offerFor({ states, value, name }) {
      // A password is masked, and must not be written into a flow.
      const isPassword = states?.includes("password") === true;
      if (isPassword && isAboutText()) kind.value = "exists";
      for (const option of texts) option.disabled = isPassword;
      if (!isEdited) expected.value = isPassword ? "" : (value ?? name ?? "");
      showFields();
    },
  };
}
