// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  set(element, attributes);
  fill(element, ...children);
  return element;
}

/**
 * `false` removes an attribute, except for ARIA's, where it is a value.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    const isFlag = typeof value === "boolean" && !name.startsWith("aria-");
    if (value === null || value === undefined || (isFlag && !value)) element.removeAttribute(name);
    else element.setAttribute(name, isFlag ? "" : String(value));
  }
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * A button that `aria-disabled` turns off. Unlike `disabled`, that lets it keep the focus.
 * @param {Child | Child[]} content
 * @param {() => unknown} onClick
 * @param {Attributes} [attributes]
 */
export function button(content, onClick, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, ...[content].flat());
  element.addEventListener("click", () => element.getAttribute("aria-disabled") !== "true" && onClick());
  return element;
}

/**
 * @param {string} text
 * @param {Attributes} [attributes]
 */
export function checkbox(text, attributes = {}) {
  const input = h("input", { type: "checkbox" });
  return { input, label: h("label", { class: "check", ...attributes }, input, text) };
}

/**
 * @param {string} text
 * @param {HTMLElement} control
 * @param {string} [kind] Its class.
 */
export function field(text, control, kind = "") {
  return h("label", { class: `field ${kind}` }, h("span", {}, text), control);
}

/**
 * A `details` element whose body is built when it first opens.
 * @param {Child[]} summary
 * @param {() => Node} body
 */
export function lazyDetails(summary, body, open = false) {
  const details = h("details", { open }, h("summary", {}, ...summary));
  if (open) details.append(body());
  else details.addEventListener("toggle", () => details.append(body()), { once: true });
  return details;
}

let groups = 0;

/**
 * Radio buttons that look like one control. The first is chosen.
 * @param {string} label
 * @param {string[]} options
 * @param {(index: number) => void} onChoice
 */
export function segments(label, options, onChoice) {
  const name = `segments-${groups++}`;
  const segment = (/** @type {string} */ text, /** @type {number} */ index) => {
    const input = h("input", { type: "radio", name, checked: index === 0 });
    input.addEventListener("change", () => onChoice(index));
    return h("label", {}, input, text);
  };
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label }, ...options.map(segment));
}

/**
 * A titled part of a view.
 * @param {string} title
 * @param {string} kind Its class.
 * @param {Child[]} tools
 * @param {Child[]} content
 */
export function pane(title, kind, tools, ...content) {
  const head = h("div", { class: "pane-head" }, h("h2", {}, title), ...tools);
  return h("section", { class: `pane ${kind}`, "aria-label": title }, head, ...content);
}

/**
 * The placeholder for a pane with no content.
 * @param {string} title
 * @param {string} advice The page's own words, with `code` in backticks.
 * @param {Child[]} more
 */
export function empty(title, advice, ...more) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, ...withCode(advice)), ...more);
}

/** @param {string} text */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {string} text
 * @param {string} [tone] `good`, `bad`, `warn` or `info`.
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * Returns a function that tells whether its argument differs from the previous one. Redrawing only on a change
 * keeps the focus and the selection, and keeps screen readers from repeating themselves.
 */
export function changeDetector() {
  /** @type {string | undefined} */
  let last;
  return (/** @type {unknown} */ value) => {
    const before = last;
    last = JSON.stringify(value ?? null);
    return last !== before;
  };
}
