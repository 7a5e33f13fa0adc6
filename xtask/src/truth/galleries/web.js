// The web gallery. widget.rs explains the fields, and gallery.rs the channel.

/**
 * @typedef {object} Spec
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {{text: string, bold: string, number: number, tick: string, rows: string[][]}} state
 * @property {string[]} options
 * @property {Spec[]} children
 * @property {boolean} disabled
 * @property {boolean} hidden
 * @property {boolean} read_only
 * @property {number | null} max_length
 * @property {boolean} digits_only
 * @property {boolean} upper_case
 * @property {number} minimum
 * @property {number} maximum
 * @property {number} decimals
 * @property {boolean} three_states
 * @property {number} block_ms
 * @property {number} late_ms
 *
 * @typedef {object} Part
 * @property {HTMLElement} element
 * @property {HTMLElement} [inner] What has the name and takes the focus, if it lies inside `element`.
 * @property {() => object} [read]
 * @property {() => number[]} [selection]
 */

/** Kinds that show their name themselves. The others get a label. */
const CAPTIONED =
  "check_box switch toggle button canvas menu context_menu group scroller tabs expander popup dialog close".split(" ");
/** @type {Map<string, Part>} */
const parts = new Map();
/** @type {Promise<unknown>[]} The timers that a dump waits for. */
const timers = [];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** @param {Spec} spec */
function block(spec) {
  const end = performance.now() + spec.block_ms;
  while (performance.now() < end);
}

/** A disabled fieldset disables only form controls, so the others ask. @param {Element} element */
function isEnabled(element) {
  return !element.closest("fieldset:disabled");
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function selectionOf(field) {
  return [field.selectionStart, field.selectionEnd].map((end) => [...field.value.slice(0, end ?? 0)].length);
}

/** @param {Spec} spec @returns {Part} */
function textField(spec) {
  const type = spec.kind === "password" ? "password" : "text";
  const field = spec.kind === "lines" ? make("textarea", { rows: 4 }) : make("input", { type });
  Object.assign(field, { value: spec.state.text, readOnly: spec.read_only, spellcheck: false });
  if (spec.max_length) field.maxLength = spec.max_length;
  /** @param {string} text */
  const filter = (text) => {
    if (spec.digits_only) return text.replace(/\D/g, "");
    return spec.upper_case ? text.replace(/[a-z]/g, (char) => char.toUpperCase()) : text;
  };
  field.oninput = () => {
    block(spec);
    if (filter(field.value) === field.value) return;
    const caret = filter(field.value.slice(0, field.selectionEnd ?? 0)).length;
    field.value = filter(field.value);
    field.setSelectionRange(caret, caret);
  };
  return { element: field, read: () => ({ text: field.value }), selection: () => selectionOf(field) };
}

/** @param {Spec} spec @returns {Part} */
function richText(spec) {
  const { text, bold } = spec.state;
  const end = bold.indexOf(".");
  const element = make("div", { className: "view rich", contentEditable: "true", spellcheck: false });
  Object.assign(element, { role: "textbox", ariaMultiLine: "true" });
  element.append(make("b", {}, text.slice(0, end)), text.slice(end));
  const read = () => ({ ...readEditable(element), selection: undefined });
  return { element, read, selection: () => readEditable(element).selection };
}

/** @param {Spec} spec @returns {Part} */
function numberField(spec) {
  const field = make("input", { type: spec.kind === "slider" ? "range" : "number" });
  let number = spec.state.number;
  const step = (10 ** -spec.decimals).toFixed(spec.decimals);
  Object.assign(field, { min: spec.minimum, max: spec.maximum, step, value: number.toFixed(spec.decimals) });
  field.onchange = () => {
    block(spec);
    const typed = field.value === "" ? number : field.valueAsNumber;
    field.value = Math.min(Math.max(typed, spec.minimum), spec.maximum).toFixed(spec.decimals);
    number = field.valueAsNumber;
  };
  field.onblur = () => {
    field.value = number.toFixed(spec.decimals);
  };
  return { element: field, read: () => ({ number, unfinished: field.valueAsNumber !== number }) };
}

/** @param {Spec} spec @returns {Part} */
function tickable(spec) {
  const order = spec.three_states ? ["off", "mixed", "on"] : ["off", "on"];
  const box = spec.kind === "check_box" ? make("input", { type: "checkbox" }) : undefined;
  const control = box ?? make("button", { role: spec.kind === "switch" ? "switch" : null }, spec.name);
  let tick = spec.state.tick;
  const show = () => {
    if (box) Object.assign(box, { checked: tick === "on", indeterminate: tick === "mixed" });
    else control[spec.kind === "switch" ? "ariaChecked" : "ariaPressed"] = String(tick === "on");
  };
  const advance = () => {
    tick = order[(order.indexOf(tick) + 1) % order.length];
    show();
  };
  control.onclick = (event) => {
    block(spec);
    if (!spec.late_ms) return advance();
    event.preventDefault();
    timers.push(new Promise((resolve) => setTimeout(resolve, spec.late_ms)).then(advance));
  };
  show();
  return {
    element: box ? make("label", {}, box, spec.name) : control,
    inner: control,
    read: () => ({ tick }),
  };
}

/** @param {Spec} spec @returns {Part} */
function pushButton(spec) {
  let clicks = 0;
  const onclick = () => {
    block(spec);
    clicks += 1;
  };
  return { element: make("button", { onclick }, spec.name), read: () => ({ clicks }) };
}

/** @param {Spec} spec @returns {Part} */
function closeButton(spec) {
  const element = make("button", {}, spec.name);
  element.onclick = () => {
    element.closest("dialog")?.close();
    /** @type {HTMLElement | null} */ (element.closest("[popover]"))?.hidePopover();
  };
  return { element };
}

/** @param {Spec} spec @returns {Part} */
function radios(spec) {
  const buttons = spec.options.map((value) => make("input", { type: "radio", name: spec.id, value }));
  buttons[0].checked = true;
  const element = make(
    "div",
    { role: "radiogroup" },
    ...buttons.map((it) => make("label", {}, it, it.value)),
  );
  return { element, read: () => ({ selected: buttons.find((it) => it.checked)?.value }) };
}

/** @param {Spec} spec @returns {Part} */
function nativeSelect(spec) {
  const element = make(
    "select",
    { size: spec.kind === "list" ? 4 : 1 },
    ...spec.options.map((it) => new Option(it)),
  );
  let selected = spec.options[0];
  element.value = selected;
  element.onchange = () => {
    block(spec);
    selected = element.value;
  };
  return { element, read: () => ({ selected, unfinished: element.matches(":open") }) };
}

/** @param {Spec} spec @returns {Part} */
function multiSelect(spec) {
  const options = spec.options.map((it, place) => new Option(it, it, false, place === 0));
  const element = make("select", { size: 5, multiple: true }, ...options);
  const selected = () => [...element.selectedOptions].map((option) => option.value).join(", ");
  return { element, read: () => ({ selected: selected() || null }) };
}

/** @param {Spec} spec @returns {Part} */
function canvas(spec) {
  const element = make("canvas", { role: "img", ariaLabel: spec.name, width: 200, height: 50 });
  /** @type {string[]} */
  const events = [];
  /** @type {(name: string, event: MouseEvent) => void} */
  const note = (name, { button, clientX, clientY, ctrlKey, shiftKey }) => {
    const { left, top } = element.getBoundingClientRect();
    const place = [clientX - Math.round(left), clientY - Math.round(top)];
    const modifiers = [ctrlKey && "Ctrl", shiftKey && "Shift"].filter(Boolean).join("+");
    if (isEnabled(element)) events.push(`${name} ${button + 1} ${place} ${modifiers}`.trimEnd());
  };
  element.onmousedown = (event) => note("down", event);
  element.onmouseup = (event) => note("up", event);
  element.oncontextmenu = (event) => event.preventDefault();
  return { element, read: () => ({ events }) };
}

/** Makes a click select one of the items, and the first one to start with. @param {HTMLElement[]} items */
function selectable(items, onSelect = () => {}) {
  /** @param {HTMLElement} chosen */
  const select = (chosen) => {
    for (const item of items) item.ariaSelected = String(item === chosen);
  };
  for (const item of items) {
    item.onclick = (event) => {
      event.stopPropagation();
      if (!isEnabled(item)) return;
      select(item);
      onSelect();
    };
  }
  select(items[0]);
  return () => items.find((item) => item.ariaSelected === "true")?.dataset.name;
}

/** @param {string} role @param {string} name */
function namedItem(role, name) {
  const item = make("li", { role, tabIndex: -1 }, name);
  item.dataset.name = name;
  return item;
}

/** @param {Spec} spec @returns {Part} */
function listBox(spec) {
  if (spec.options.length < 10) return nativeSelect(spec);
  const items = spec.options.map((name) => namedItem("option", name));
  const selected = selectable(items);
  const element = make("ul", { role: "listbox", className: "view", tabIndex: 0 }, ...items);
  return { element, read: () => ({ selected: selected() }) };
}

/** @param {Spec} spec @returns {Part} */
function autocomplete(spec) {
  const field = make("input", { role: "combobox", ariaAutoComplete: "list", value: spec.state.text });
  const items = spec.options.map((name) => namedItem("option", name));
  const list = make("ul", { role: "listbox", id: "suggestions" }, ...items);
  field.setAttribute("aria-controls", list.id);
  /** @param {boolean} isOpen */
  const open = (isOpen) => {
    list.hidden = !isOpen;
    field.ariaExpanded = String(isOpen);
  };
  const selected = selectable(items, () => {
    field.value = selected() ?? "";
    open(false);
  });
  list.onmousedown = (event) => event.preventDefault();
  field.onclick = () => open(true);
  field.onblur = () => open(false);
  field.onkeydown = ({ key }) => {
    if (key === "ArrowDown" || key === "Escape") open(key === "ArrowDown");
  };
  field.oninput = () => {
    for (const item of items) item.ariaSelected = "false";
  };
  open(false);
  return {
    element: make("div", { className: "combo" }, field, list),
    inner: field,
    read: () => ({ text: field.value, selected: selected() }),
    selection: () => selectionOf(field),
  };
}

/** @param {Spec} spec @returns {Part} */
function treeView(spec) {
  const element = make("ul", { role: "tree", className: "view" });
  const rows = new Map(spec.options.map((path) => [path, namedItem("treeitem", path.replace(/.*\//, ""))]));
  for (const [path, row] of rows) {
    if (path.includes("/")) continue;
    element.append(row);
    const children = [...rows].filter(([other]) => other.startsWith(`${path}/`)).map(([, child]) => child);
    if (children.length === 0) continue;
    const group = make("ul", { role: "group" }, ...children);
    /** @param {boolean} isOpen */
    const open = (isOpen) => {
      group.hidden = !isOpen;
      row.ariaExpanded = String(isOpen);
    };
    const arrow = make("span", { className: "arrow" });
    arrow.onclick = (event) => {
      event.stopPropagation();
      if (isEnabled(row)) open(row.ariaExpanded === "false");
    };
    row.onkeydown = ({ key, target }) => {
      if (target === row && isEnabled(row) && ["ArrowLeft", "ArrowRight"].includes(key))
        open(key === "ArrowRight");
    };
    row.ariaLabel = path;
    row.prepend(arrow);
    row.append(group);
    open(false);
  }
  const selected = selectable([...rows.values()]);
  const expanded = () => [...rows].filter(([, row]) => row.ariaExpanded === "true").map(([path]) => path);
  return { element, read: () => ({ selected: selected(), expanded: expanded().sort() }) };
}

/** @param {Spec} spec @returns {Part} */
function grid(spec) {
  const cells = spec.state.rows.map((row) =>
    row.map((text) => make("td", { contentEditable: "plaintext-only" }, text)),
  );
  for (const cell of cells.flat()) {
    // An editable element's content is its value, and not its name.
    cell.ariaLabel = cell.textContent;
    cell.oninput = () => Object.assign(cell, { ariaLabel: cell.textContent });
  }
  const rows = [spec.options.map((title) => make("th", {}, title)), ...cells];
  for (const row of rows) row[row.length - 1].hidden = true;
  const inner = make("table", { role: "grid" }, ...rows.map((row) => make("tr", {}, ...row)));
  const read = () => ({ rows: cells.map((row) => row.map((cell) => readEditable(cell).text)) });
  return { element: make("div", { className: "view" }, inner), inner, read };
}

/** @param {Spec} spec @returns {Part} */
function contextMenu(spec) {
  const list = make("ul", { role: "menu", popover: "manual" });
  const { read } = menuIn(spec, list, () => list.hidePopover());
  const inner = make("button", {}, spec.name);
  inner.oncontextmenu = (event) => {
    event.preventDefault();
    list.showPopover();
  };
  const element = make("div", {}, inner, list);
  return { element, inner, read: () => ({ ...read?.(), unfinished: list.matches(":popover-open") }) };
}

/** @param {Spec} spec @param {HTMLElement} element @returns {Part} */
function menuIn(spec, element, onClose = () => {}) {
  /** @type {Map<string, {item: HTMLElement, menu: HTMLElement}>} */
  const menus = new Map();
  /** @type {string[]} */
  const chosen = [];
  /** Opens these menus and closes the others. @param {string[]} titles */
  const open = (titles) => {
    for (const [title, { item, menu }] of menus) {
      menu.hidden = !titles.includes(title);
      item.ariaExpanded = String(!menu.hidden);
    }
    if (titles.length === 0) onClose();
  };
  for (const path of spec.options) {
    const names = path.split(" > ");
    /** @type {HTMLElement} */
    let parent = element;
    for (const [depth, name] of names.entries()) {
      const known = menus.get(name);
      if (known) {
        parent = known.menu;
        continue;
      }
      const item = make("div", { role: "menuitem", tabIndex: -1 }, name);
      const entry = parent.appendChild(make("li", { role: "none" }, item));
      if (depth < names.length - 1) {
        parent = entry.appendChild(make("ul", { role: "menu", ariaLabel: name }));
        menus.set(name, { item, menu: parent });
        Object.assign(item, { ariaHasPopup: "menu", onclick: () => open(names.slice(0, depth + 1)) });
      } else if (name === "Locked") {
        item.ariaDisabled = "true";
      } else {
        item.onclick = () => {
          chosen.push(path);
          open([]);
        };
      }
    }
  }
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    // Escape would close a dialog around the menu too.
    if (element.matches(":popover-open")) event.preventDefault();
    open([]);
  });
  addEventListener("mousedown", ({ target }) => element.contains(/** @type {Node} */ (target)) || open([]));
  open([]);
  return {
    element,
    read: () => ({ chosen, unfinished: [...menus.values()].some(({ menu }) => !menu.hidden) }),
  };
}

/** @param {Spec} spec */
function contentOf(spec) {
  return make("fieldset", { disabled: spec.disabled, hidden: spec.hidden }, ...spec.children.map(build));
}

/** @param {Spec} spec @returns {Part} */
function plainGroup(spec) {
  const element = contentOf(spec);
  if (spec.disabled) {
    element.ariaDisabled = "true";
    for (const editable of element.querySelectorAll("[contenteditable]"))
      editable.removeAttribute("contenteditable");
  }
  return { element };
}

/** @param {Spec} spec @returns {Part} */
function tabPages(spec) {
  const items = spec.options.map((name) => namedItem("tab", name));
  const page = make("div", { role: "tabpanel", hidden: true }, contentOf(spec));
  const selected = selectable(items, () => {
    page.hidden = selected() !== spec.options.at(-1);
  });
  const element = make("div", {}, make("ul", { role: "tablist" }, ...items), page);
  return { element, read: () => ({ selected: selected() }) };
}

/** @type {Record<string, (spec: Spec) => Part>} */
const BUILDERS = {
  entry: textField,
  password: textField,
  lines: textField,
  rich: richText,
  spinner: numberField,
  slider: numberField,
  check_box: tickable,
  switch: tickable,
  toggle: tickable,
  button: pushButton,
  close: closeButton,
  radios,
  combo: nativeSelect,
  editable_combo: autocomplete,
  list: listBox,
  tree: treeView,
  table: grid,
  multi_list: multiSelect,
  canvas,
  menu: (spec) => menuIn(spec, make("ul", { role: "menubar" })),
  context_menu: contextMenu,
  group: plainGroup,
  tabs: tabPages,
  scroller: (spec) => ({
    element: make("div", { className: "scroller" }, make("p", {}, "Further down"), contentOf(spec)),
  }),
  expander(spec) {
    const element = make("details", {}, make("summary", {}, spec.name), contentOf(spec));
    return { element, read: () => ({ open: element.open }) };
  },
  popup(spec) {
    const popup = make("div", { popover: "auto" }, contentOf(spec));
    const element = make("div", {}, make("button", { popoverTargetElement: popup }, spec.name), popup);
    return { element, read: () => ({ open: popup.matches(":popover-open") }) };
  },
  dialog(spec) {
    const dialog = make("dialog", { ariaLabel: "Question" }, contentOf(spec));
    const element = make("div", {}, make("button", { onclick: () => dialog.showModal() }, spec.name), dialog);
    return { element, read: () => ({ open: dialog.open }) };
  },
};

/** @param {Spec} spec @returns {HTMLElement} */
function build(spec) {
  const part = BUILDERS[spec.kind](spec);
  if (spec.id) parts.set(spec.id, part);
  if (CAPTIONED.includes(spec.kind)) return part.element;
  const label = make("span", { id: `label-${parts.size}` }, spec.name);
  (part.inner ?? part.element).setAttribute("aria-labelledby", label.id);
  return make("fieldset", { role: "none" }, label, part.element);
}

async function dump() {
  await new Promise(requestAnimationFrame);
  while (timers.length > 0) await timers.pop();
  const states = Object.fromEntries([...parts].map(([id, part]) => [id, part.read?.() ?? {}]));
  const [focus, part] =
    [...parts].find(([, it]) => (it.inner ?? it.element) === document.activeElement) ?? [];
  const selection = part?.selection?.();
  return { states, focus, selection: selection?.length === 2 ? selection : null };
}

const channel = new WebSocket(`ws://127.0.0.1:${new URLSearchParams(location.search).get("port")}`);
channel.onmessage = async ({ data }) => {
  if (data) document.body.append(.../** @type {Spec[]} */ (JSON.parse(data)).map(build));
  // A length limit can cut a surrogate pair in two.
  /** @type {(key: string, value: unknown) => unknown} */
  const mend = (_, value) => (typeof value === "string" ? value.replace(/\p{Cs}/gu, "\ufffd") : value);
  channel.send(JSON.stringify(await dump(), mend));
};
