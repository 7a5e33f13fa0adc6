// Accessible names, after the W3C's Accessible Name and Description Computation and HTML-AAM.

import { ariaRole, isHiddenFromAria, table, words } from "./aria.js";
import { drawnChildren, is, isElement, isField, isRendered, isText, labelsOf, matches, perTask, referenced, tidy } from "./dom.js";
import { generatedText } from "./generated.js";
import { descend } from "./recursion.js";

/** @import { Descent } from "./recursion.js" */

const NAMED_BY_CONTENT = words(`button cell checkbox columnheader comment gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio row rowheader switch tab tooltip treeitem doc-backlink doc-biblioref doc-glossref doc-noteref`);
const CAPTION_BY_TAG = table("fieldset=legend figure=figcaption table=caption");
const VALUED_RANGES = words("meter progressbar scrollbar slider spinbutton");
const PICTURES_WITH_NAMES = "img[alt], [role=img]";
const SVG = "http://www.w3.org/2000/svg";
/** Icon fonts use these characters, which print as nothing. */
const PRIVATE_USE = /\p{Co}/gu;
const STATEFUL = "[aria-selected], [aria-checked], [aria-pressed], [aria-expanded], [aria-sort], [aria-sort] *";
/** Ticks, bullets, arrows and triangles. */
const STATE_MARKS = /^[\s\u2022\u2190-\u21ff\u25a0-\u25ff\u2610-\u2612\u2713\u2714]+$/;

/**
 * @typedef {object} Naming
 * @property {Set<HTMLElement>} seen
 * @property {boolean} isPart Whether the element's text is only a part of another element's name.
 * @property {boolean} isForTree Whether to leave out a submenu or a subtree, and to follow `text-transform`.
 * @property {boolean} [omitsMarks] Whether to leave out what a style sheet draws to show a state.
 * @property {boolean} [isReferenced] Whether `aria-labelledby` led here.
 * @property {boolean} [countsHidden] Whether the label that led here is hidden itself.
 */

/** @param {HTMLElement} element @param {string} role @param {boolean} isForTree */
export function accessibleName(element, role, isForTree = false) {
  const name = (/** @type {boolean} */ omitsMarks) =>
    tidy(descend(nameOf(element, role, { seen: new Set(), isPart: false, isForTree, omitsMarks })).replace(PRIVATE_USE, ""));
  // A name that changed with the state would find its element only once.
  return (isForTree && matches(element, STATEFUL) && name(true)) || name(false);
}

/** The name as a person would read it, if icons with names of their own are a part of it. @param {HTMLElement} element @param {string} role */
export function nameWithoutPictures(element, role) {
  if (!NAMED_BY_CONTENT.has(role) || !element.querySelector(PICTURES_WITH_NAMES)) return undefined;
  const seen = new Set(/** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll(PICTURES_WITH_NAMES)));
  return tidy(descend(contentOf(element, { seen, isPart: false, isForTree: true })).replace(PRIVATE_USE, "")) || undefined;
}

/** @param {HTMLElement} element @param {string} role @param {Naming} naming @returns {Descent<string>} */
function* nameOf(element, role, naming) {
  const labelling = naming.isReferenced ? [] : referenced(element, "aria-labelledby");
  const byReference = labelling.length > 0 ? yield textOfLabels(labelling, { ...naming, isReferenced: true }, element) : "";
  if (byReference.trim()) return byReference;
  naming.seen.add(element);
  const embedded = naming.isPart ? yield* valueAsPart(element, role, naming) : undefined;
  if (embedded !== undefined) return embedded;
  const label = is(element, "slot") ? "" : element.getAttribute("aria-label")?.trim();
  const own = label || (yield* nativeName(element, role, naming)).trim();
  if (own) return own;
  const fromContent = naming.isPart || NAMED_BY_CONTENT.has(role) || is(element, "summary");
  const content = fromContent ? yield* contentOf(element, naming) : "";
  if (content.trim()) return content;
  const placeholder = (isField(element) && element.placeholder) || element.getAttribute("aria-placeholder");
  const title = isPresentational(role) ? "" : element.getAttribute("title")?.trim();
  return title || placeholder || (is(element, "input") && element.type === "file" ? "Choose File" : content);
}

/** @param {string} role */
function isPresentational(role) {
  return role === "none" || role === "presentation";
}

/**
 * @param {HTMLElement[]} labels @param {Naming} naming
 * @param {HTMLElement} [named] It may be one of its own labels, and then gives its name and not its value.
 * @returns {Descent<string>}
 */
function* textOfLabels(labels, naming, named) {
  const texts = [];
  for (const label of labels) {
    if (naming.seen.has(label) && !naming.isReferenced) continue;
    const role = label === named && isField(label) ? "" : ariaRole(label);
    texts.push(yield nameOf(label, role, { ...naming, isPart: true, countsHidden: isHiddenFromAria(label) }));
  }
  return texts.join(" ");
}

/**
 * What a control gives to a label that it lies in.
 * @param {HTMLElement} element @param {string} role @param {Naming} naming
 * @returns {Generator<Descent<string>, string | undefined, string>}
 */
function* valueAsPart(element, role, naming) {
  if (VALUED_RANGES.has(role)) {
    const own = "value" in element ? String(element.value) : "";
    return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? own;
  }
  if (is(element, "select")) return [...element.selectedOptions].map((option) => option.label).join(" ");
  if (!["textbox", "searchbox", "combobox", "listbox"].includes(role)) return undefined;
  if (isField(element)) return element.type === "password" ? "" : element.value;
  const chosen = /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[role=option][aria-selected=true]")]);
  return chosen.length > 0 || role === "listbox" ? yield textOfLabels(chosen, naming) : yield contentOf(element, naming);
}

/** @param {HTMLElement} element @param {string} role @param {Naming} naming @returns {Descent<string>} */
function* nativeName(element, role, naming) {
  if (isPresentational(role)) return "";
  const labels = yield* textOfLabels(labelsOf(element), naming);
  if (labels.trim()) return labels;
  if (is(element, "input") && ["button", "submit", "reset"].includes(element.type)) {
    return element.value || { submit: "Submit", reset: "Reset" }[element.type] || "";
  }
  if (element.namespaceURI === SVG) {
    return element.querySelector(":scope > title")?.textContent || (element.getAttribute("xlink:title") ?? "");
  }
  const captionTag = CAPTION_BY_TAG.get(element.localName);
  const caption = captionTag ? element.querySelector(`:scope > ${captionTag}`) : null;
  if (caption) return yield textOfLabels([/** @type {HTMLElement} */ (caption)], naming);
  if (is(element, "option") || is(element, "optgroup")) return element.label;
  return element.getAttribute("alt") ?? "";
}

/** The elements that `aria-owns` takes from their parents. */
const ownedElements = perTask(() => {
  const owners = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[aria-owns]")]);
  return new Set(owners.filter((owner) => !isHiddenFromAria(owner)).flatMap(ownedBy));
});

/** @param {HTMLElement} owner */
function ownedBy(owner) {
  return referenced(owner, "aria-owns").filter((owned) => isRendered(owned, getComputedStyle(owned)));
}

/** @param {HTMLElement} element @param {Naming} naming @returns {Descent<string>} */
function* contentOf(element, naming) {
  const own = getComputedStyle(element);
  const showsText = own.visibility === "visible" || naming.countsHidden || !naming.isPart;
  const children = drawnChildren(element).filter((child) => !(isElement(child) && child.id && ownedElements().has(child)));
  let content = "";
  for (const child of [...children, ...ownedBy(element)]) {
    if (isText(child) && showsText) content += naming.isForTree ? transformed(child.data, own.textTransform) : child.data;
    if (isField(child) && naming.seen.has(child)) content += " ";
    if (!isElement(child) || naming.seen.has(child)) continue;
    if (naming.isForTree && matches(child, "[role=group], [role=menu]")) continue;
    const style = getComputedStyle(child);
    if (!naming.countsHidden && (style.display === "none" || child.getAttribute("aria-hidden") === "true")) continue;
    const part = { ...naming, isPart: true };
    // An invisible element may hold visible ones.
    const isShown = style.visibility === "visible" || naming.countsHidden;
    const text = yield isShown ? nameOf(child, ariaRole(child), part) : contentOf(child, part);
    content += ["inline", "contents"].includes(style.display) && !is(child, "br") ? text : ` ${text} `;
  }
  const [before, after] = [generatedText(element, "::before"), generatedText(element, "::after")].map((text) =>
    naming.omitsMarks ? text.replace(STATE_MARKS, " ") : text,
  );
  return before + content + after;
}

/** @param {string} text @param {string} transform */
function transformed(text, transform) {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "capitalize") return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (first) => first.toUpperCase());
  return transform === "lowercase" ? text.toLowerCase() : text;
}
