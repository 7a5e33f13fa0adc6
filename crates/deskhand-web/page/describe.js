// One element in deskhand's terms: UI Automation's roles, states and patterns.

import { table, words } from "./aria.js";
import { drawnChildren, is, isElement, isField, isReplacedSelect, tidy, matches, referenced } from "./dom.js";
import { drawnLines, editorOf, withoutCaretPlace } from "./editors.js";
import { accessibleName, nameWithoutPictures } from "./names.js";
import { descend } from "./recursion.js";
import { drawnTick } from "./ticks.js";

/** @import { Descent } from "./recursion.js" */

/**
 * @typedef {object} Description
 * @property {string} role
 * @property {string} name
 * @property {string[]} states
 * @property {string[]} patterns
 * @property {string} [value]
 * @property {string} [label]
 * @property {number[]} [range] The minimum, the maximum and the value.
 */

const MASK = "••••••••";
const CONTROL_TYPES = table(`alertdialog=Window button=Button cell=DataItem checkbox=CheckBox
  columnheader=HeaderItem combobox=ComboBox dialog=Window grid=DataGrid gridcell=DataItem heading=Text img=Image
  link=Hyperlink list=List listbox=List listitem=ListItem menu=Menu menubar=MenuBar menuitem=MenuItem
  menuitemcheckbox=MenuItem menuitemradio=MenuItem meter=ProgressBar option=ListItem progressbar=ProgressBar
  radio=RadioButton row=DataItem rowheader=HeaderItem scrollbar=ScrollBar searchbox=Edit separator=Separator
  slider=Slider spinbutton=Spinner switch=CheckBox tab=TabItem table=Table tablist=Tab tabpanel=Pane textbox=Edit
  toolbar=ToolBar tooltip=ToolTip tree=Tree treegrid=DataGrid treeitem=TreeItem`);
/** These roles are named by their content only if it is plain text. Otherwise each child has its own row. */
const CONTAINERS = words("row cell gridcell");
const TOGGLES = words("checkbox switch menuitemcheckbox menuitemradio");
const TICKED_ITEMS = words("option treeitem gridcell");
const NAMED_BY_TITLE = words("abbr footer header");
const CHOICES = words("option radio tab treeitem");
const PRESSED = words("button link menuitem");
const RANGES = words("slider progressbar meter scrollbar spinbutton");
/** These input types use the browser's picker, and cannot be typed as one text. */
const PICKED = words("color date datetime-local month time week");

/** @param {HTMLElement} element */
export function isEditingHost(element) {
  // `isContentEditable` looks at every ancestor, which is slow on a deep page.
  if (!element.hasAttribute("contenteditable") && element !== document.documentElement) return false;
  return element.isContentEditable === true && !element.parentElement?.isContentEditable;
}

/** A field's value, or a list's selected options. @param {HTMLElement} element @param {string} role */
export function fieldValue(element, role) {
  const editor = editorOf(element);
  if (editor) return drawnLines(editor);
  if (is(element, "input") && element.type === "file") {
    return [...(element.files ?? [])].map((file) => file.name).join(", ");
  }
  if (is(element, "select")) return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (isField(element)) {
    if (["button", "checkbox", "radio", "switch", ""].includes(role)) return undefined;
    return element.type === "password" && element.value ? MASK : element.value;
  }
  if (!isEditingHost(element) && role !== "textbox" && role !== "combobox") return undefined;
  return role === "combobox" ? tidy(editedText(element).text) : editedText(element).text;
}

/** @typedef {{node: Node, offset: number}} Boundary */

/**
 * The lines of an editable element, as its caret steps through them. `innerText` doubles empty ones.
 * `emptyLines` has the caret's place in each of those, by its offset in the text.
 * @param {HTMLElement} host
 */
export function editedText(host) {
  /** @type {Map<number, Boundary>} */
  const emptyLines = new Map();
  let length = 0;
  /** @type {string[]} */
  const lines = [];
  /** @type {string | null} */
  let line = null;
  let needsSpace = false;
  /** @param {Boundary} [end] */
  const endLine = (end) => {
    if (line === null && end) emptyLines.set(length, end);
    length += (line?.length ?? 0) + 1;
    lines.push(line ?? "");
    [line, needsSpace] = [null, false];
  };
  const add = (/** @type {string} */ words) => {
    if (words) [line, needsSpace] = [(line ?? "") + (needsSpace && line !== null ? " " : "") + words, false];
  };
  /** @param {HTMLElement} element @returns {Descent<void>} */
  function* visit(element) {
    const style = getComputedStyle(element);
    if (style.display === "none" || isReplacedSelect(element, style)) return;
    if (is(element, "br")) return endLine(line === null ? boundaryBefore(element) : undefined);
    const isBlock = !/^(inline|contents|ruby)/.test(style.display);
    const keepsSpace = /^(pre$|pre-wrap|break-spaces)/.test(style.whiteSpace);
    if (isBlock && line !== null) endLine();
    for (const child of drawnChildren(element)) {
      let offset = -1;
      if (isElement(child)) yield visit(child);
      else
        (child.textContent ?? "").split(keepsSpace ? "\n" : /[ \t\n\r\f]+/).forEach((piece, at) => {
          if (at > 0 && keepsSpace) endLine({ node: child, offset });
          else needsSpace ||= at > 0;
          add(piece);
          offset += piece.length + 1;
        });
    }
    if (isBlock && line !== null) endLine();
  }
  descend(visit(host));
  if (line !== null) endLine();
  return { text: lines.join("\n").replaceAll("\u00a0", " "), emptyLines };
}

/** @param {Element} element @returns {Boundary} */
function boundaryBefore(element) {
  const node = element.parentNode ?? element;
  return { node, offset: Array.prototype.indexOf.call(node.childNodes, element) };
}

/** @param {HTMLElement} element @param {string} role @returns {Description} */
export function describe(element, role) {
  const isSummary = is(element, "summary") && !role;
  const usual = isSummary
    ? "Button"
    : is(element, "iframe")
      ? "Pane"
      : isEditingHost(element)
        ? "Edit"
        : "Group";
  const isTitled = NAMED_BY_TITLE.has(element.localName) && element.hasAttribute("title");
  const mayBeNamed = role || usual !== "Group" || isTitled || element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");
  /** @type {Description} */
  const described = {
    role: CONTROL_TYPES.get(role) ?? usual,
    name: mayBeNamed ? accessibleName(element, CONTAINERS.has(role) ? "" : role, true) : "",
    states: [],
    patterns: [],
    value: fieldValue(element, role),
    label: element.getAttribute("placeholder") ?? element.getAttribute("title") ?? (CONTAINERS.has(role) ? undefined : nameWithoutPictures(element, role)),
  };
  if (editorOf(element)) described.name = withoutCaretPlace(described.name);
  // A style sheet may add a hint to the highlighted option.
  const written = role === "option" ? tidy(element.textContent ?? "") : "";
  if (written && described.name.startsWith(`${written} `)) described.label ??= written;
  const { states, patterns } = described;
  const aria = (/** @type {string} */ name) => element.getAttribute(`aria-${name}`);
  const input = is(element, "input") ? element : null;

  if (element.tabIndex >= 0) states.push("FOCUSABLE");
  if (element.hasAttribute("required") || aria("required") === "true") states.push("REQUIRED");
  if (aria("busy") === "true") states.push("BUSY");
  if (described.role === "Window" && (aria("modal") === "true" || matches(element, ":modal")))
    states.push("MODAL");
  if (PRESSED.has(role) || element.hasAttribute("onclick")) patterns.push("Invoke");

  const isNativeTick = input?.type === "checkbox" || input?.type === "radio";
  const ticked = isNativeTick ? String(input.checked) : (aria("checked") ?? aria("pressed") ?? drawnTick(element));
  if (TOGGLES.has(role) || aria("pressed") || (aria("checked") && TICKED_ITEMS.has(role))) patterns.push("Toggle");
  if (ticked === "mixed" || (input?.type === "checkbox" && input.indeterminate)) states.push("MIXED");
  else if (ticked === "true") states.push("CHECKED");

  if (CHOICES.has(role) || aria("selected")) patterns.push("SelectionItem");
  // A tree of links marks the page that is shown.
  const isCurrent = role === "treeitem" && !aria("selected") && (aria("current") ?? "false") !== "false";
  if (is(element, "option") ? element.selected : aria("selected") === "true" || isCurrent) states.push("SELECTED");

  const expanded = isSummary ? String(element.parentElement?.hasAttribute("open")) : aria("expanded");
  if (expanded || (role === "button" && /^(listbox|menu|true)$/.test(aria("haspopup") ?? ""))) {
    patterns.push("ExpandCollapse");
    states.push((expanded ? expanded === "true" : showsItsList(element)) ? "EXPANDED" : "COLLAPSED");
  }
  if (described.value !== undefined) patterns.push("Value");
  describeField(element, role, described);
  describeRange(element, role, described);
  return described;
}

/** Some menu buttons never set `aria-expanded`. @param {HTMLElement} button */
function showsItsList(button) {
  const isShown = (/** @type {HTMLElement} */ list) =>
    list.offsetHeight > 0 && list.checkVisibility?.({ opacityProperty: true, visibilityProperty: true });
  return referenced(button, "aria-controls").some((list) => matches(list, "[role=menu], [role=listbox]") && isShown(list));
}

/** @param {HTMLElement} element @param {string} role @param {Description} described */
function describeField(element, role, { states, patterns, value }) {
  const isTyped = isField(element) && value !== undefined && !["button", "slider"].includes(role);
  if (!isTyped && !isEditingHost(element) && !editorOf(element)) return;
  const type = is(element, "input") ? element.type : "";
  const isReadOnly = element.hasAttribute("readonly") || element.getAttribute("aria-readonly") === "true";
  states.push(isReadOnly ? "READONLY" : "EDITABLE");
  if (!PICKED.has(type)) patterns.push("Text");
  if (!type) states.push("MULTILINE");
  if (type === "password") states.push("PASSWORD");
}

/** @param {HTMLElement} element @param {string} role @param {Description} described */
function describeRange(element, role, described) {
  // A number field is treated as a text field.
  if (!RANGES.has(role) || (role === "spinbutton" && isField(element))) return;
  const native = /** @type {HTMLInputElement} */ (element);
  const number = (/** @type {string} */ name, /** @type {string | undefined} */ own) =>
    Number.parseFloat(element.getAttribute(`aria-value${name}`) ?? own ?? "");
  const [now, max] = [number("now", native.value), number("max", native.max)];
  if (!Number.isFinite(now)) return;
  const min = number("min", native.min);
  described.range = [Number.isFinite(min) ? min : 0, Number.isFinite(max) ? max : 100, now];
  const text = role === "spinbutton" ? element.getAttribute("aria-valuetext") : null;
  described.value = text && !/\d/.test(text) ? text : String(now);
  described.patterns.push("RangeValue");
}
