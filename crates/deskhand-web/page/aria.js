// ARIA roles and accessible names, after HTML-AAM and the accessible name computation.

import {
  drawnChildren,
  is,
  isElement,
  isField,
  isRendered,
  isText,
  labelsOf,
  lineage,
  referenced,
  tidy,
  matches,
} from "./dom.js";
import { descend } from "./recursion.js";

/** @import { Descent } from "./recursion.js" */

/** @param {string} pairs Words such as `nav=navigation`; a word alone stands for itself. */
export function table(pairs) {
  const entry = (/** @type {string} */ pair) =>
    /** @type {const} */ ([pair.replace(/=.*/, ""), pair.replace(/.*=/, "")]);
  return new Map(pairs.split(/\s+/).map(entry));
}

/** @param {string} list */
export function words(list) {
  return new Set(list.split(/\s+/));
}

const ROLE_BY_TAG =
  table(`article aside=complementary blockquote button caption code dd=definition del=deletion
  details=group dfn=term dialog dt=term em=emphasis fieldset=group figure h1=heading h2=heading h3=heading h4=heading
  h5=heading h6=heading hr=separator html=document ins=insertion li=listitem main mark math menu=list meter
  nav=navigation ol=list optgroup=group option output=status p=paragraph progress=progressbar search strong
  sub=subscript sup=superscript svg=img table tbody=rowgroup textarea=textbox tfoot=rowgroup thead=rowgroup time
  tr=row ul=list`);
const ROLE_BY_INPUT = table(`button checkbox file=button image=button number=spinbutton radio range=slider
  reset=button search=searchbox submit=button`);
const NAMED_BY_CONTENT =
  words(`button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio row rowheader switch tab tooltip treeitem`);
const CAPTION_BY_TAG = table("fieldset=legend figure=figcaption table=caption svg=title");
const SECTIONS = "article, aside, main, nav, section";

/** @param {HTMLElement} element @returns {string} Empty if the element has no role. */
export function ariaRole(element) {
  const given = element.getAttribute("role")?.trim().toLowerCase().split(/\s+/)[0];
  const isVoid = given === "none" || given === "presentation";
  // A focusable element keeps its implicit role.
  if (given && !(isVoid && element.tabIndex >= 0)) return given === "image" ? "img" : given;
  if (is(element, "input")) {
    if (element.type === "hidden") return "";
    const suggests = element.list && ["text", "search", "email", "tel", "url"].includes(element.type);
    return suggests ? "combobox" : (ROLE_BY_INPUT.get(element.type) ?? "textbox");
  }
  if (is(element, "select")) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  const isNamed = () => ["aria-label", "aria-labelledby", "title"].some((name) => element.hasAttribute(name));
  switch (element.localName) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "";
    case "img":
      return element.getAttribute("alt") === "" && !isNamed() ? "presentation" : "img";
    case "header":
      return element.closest(SECTIONS) ? "" : "banner";
    case "footer":
      return element.closest(SECTIONS) ? "" : "contentinfo";
    case "form":
      return isNamed() ? "form" : "";
    case "section":
      return isNamed() ? "region" : "";
    case "td":
      return element.closest("table")?.matches("[role$=grid]") ? "gridcell" : "cell";
    case "th": {
      const scope =
        element.getAttribute("scope") ?? (element.parentElement?.querySelector("td") ? "row" : "col");
      return scope.startsWith("row") ? "rowheader" : "columnheader";
    }
    default:
      return ROLE_BY_TAG.get(element.localName) ?? "";
  }
}

/** @param {HTMLElement} element */
export function isHiddenFromAria(element) {
  const list = is(element, "option") ? element.closest("select") : null;
  const style = getComputedStyle(list ?? element);
  if (!isRendered(list ?? element, style) || style.visibility !== "visible") return true;
  return lineage(element).some((above) => above.getAttribute("aria-hidden") === "true");
}

/**
 * @typedef {object} Naming
 * @property {Set<HTMLElement>} seen
 * @property {boolean} isPart Whether the element's text is only a part of another element's name.
 * @property {boolean} [isReferenced] Whether `aria-labelledby` led here, after which hidden text counts.
 * @property {boolean} [omitsNested] Whether to leave out a submenu or a subtree.
 */

/** @param {HTMLElement} element @param {string} role @param {boolean} omitsNested */
export function accessibleName(element, role, omitsNested = false) {
  return tidy(descend(nameOf(element, role, { seen: new Set(), isPart: false, omitsNested })));
}

/** @param {HTMLElement} element @param {string} role @param {Naming} naming @returns {Descent<string>} */
function* nameOf(element, role, naming) {
  const labelling = naming.isReferenced ? [] : referenced(element, "aria-labelledby");
  const byReference = labelling.length > 0 ? yield textOfParts(labelling, { ...naming, isReferenced: true }) : "";
  if (byReference.trim()) return byReference;
  naming.seen.add(element);
  if (naming.isPart && isField(element) && ["textbox", "searchbox", "spinbutton", "slider"].includes(role)) {
    return element.type === "password" ? "" : element.value;
  }
  if (naming.isPart && is(element, "select"))
    return [...element.selectedOptions].map((o) => o.label).join(" ");
  const own = element.getAttribute("aria-label")?.trim() || (yield* nativeName(element, naming)).trim();
  if (own) return own;
  const fromContent = naming.isPart || NAMED_BY_CONTENT.has(role) || is(element, "summary");
  const content = fromContent ? yield* contentOf(element, naming) : "";
  if (content.trim()) return content;
  return element.getAttribute("title") || (isField(element) ? element.placeholder : content);
}

/** @param {HTMLElement[]} elements @param {Naming} naming @returns {Descent<string>} */
function* textOfParts(elements, naming) {
  const texts = [];
  for (const element of elements) {
    texts.push(naming.seen.has(element) ? "" : yield nameOf(element, ariaRole(element), { ...naming, isPart: true }));
  }
  return texts.join(" ");
}

/** @param {HTMLElement} element @param {Naming} naming @returns {Descent<string>} */
function* nativeName(element, naming) {
  if (is(element, "input") && ["button", "submit", "reset"].includes(element.type)) {
    return element.value || { submit: "Submit", reset: "Reset" }[element.type] || "";
  }
  const captionTag = CAPTION_BY_TAG.get(element.localName);
  const caption = captionTag ? element.querySelector(`:scope > ${captionTag}`) : null;
  if (caption) return caption.textContent;
  const labels = yield* textOfParts(labelsOf(element), naming);
  if (labels.trim()) return labels;
  if (is(element, "option") || is(element, "optgroup")) return element.label;
  return (
    element.getAttribute("alt") ?? (is(element, "input") && element.type === "file" ? "Choose File" : "")
  );
}

/** @param {HTMLElement} element @param {Naming} naming @returns {Descent<string>} */
function* contentOf(element, naming) {
  let content = "";
  for (const child of drawnChildren(element)) {
    if (isText(child)) content += child.data;
    if (!isElement(child) || (naming.omitsNested && matches(child, "[role=group], [role=menu]"))) continue;
    const style = getComputedStyle(child);
    const isHidden =
      style.display === "none" || style.visibility !== "visible" || child.ariaHidden === "true";
    if (isHidden && !naming.isReferenced) continue;
    const text = yield* textOfParts([child], naming);
    content += ["inline", "contents"].includes(style.display) && !is(child, "br") ? text : ` ${text} `;
  }
  const generated = (/** @type {string} */ pseudo) =>
    /^"((?:[^"\\]|\\.)*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1] ?? "";
  return generated("::before") + content + generated("::after");
}
