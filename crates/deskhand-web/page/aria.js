// ARIA roles, after HTML-AAM.

import { is, isRendered, lineage } from "./dom.js";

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
  table(`address=group article aside=complementary blockquote button caption code dd=definition del=deletion
  details=group dfn=term dialog dt=term em=emphasis fieldset=group figure h1=heading h2=heading h3=heading h4=heading
  h5=heading h6=heading hgroup=group hr=separator html=document ins=insertion li=listitem main mark math menu=list meter
  nav=navigation ol=list optgroup=group option output=status p=paragraph progress=progressbar search strong
  sub=subscript sup=superscript svg=img table tbody=rowgroup textarea=textbox tfoot=rowgroup thead=rowgroup time
  tr=row ul=list`);
const ROLE_BY_INPUT = table(`button checkbox file=button image=button number=spinbutton radio range=slider
  reset=button search=searchbox submit=button`);
const SECTIONS = "article, aside, main, nav, section";
export const SHAPES = words("circle ellipse line path polygon polyline rect");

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
      return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : "";
    case "g":
      return hasTitle(element) ? "group" : "";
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
      return SHAPES.has(element.localName) && hasTitle(element) ? "img" : (ROLE_BY_TAG.get(element.localName) ?? "");
  }
}

/** @param {HTMLElement} drawing */
function hasTitle(drawing) {
  return [...drawing.children].some((child) => child.localName === "title");
}

/** @param {HTMLElement} element */
export function isHiddenFromAria(element) {
  const list = is(element, "option") ? element.closest("select") : null;
  const style = getComputedStyle(list ?? element);
  if (!isRendered(list ?? element, style) || style.visibility !== "visible") return true;
  return lineage(element).some((above) => above.getAttribute("aria-hidden") === "true");
}
