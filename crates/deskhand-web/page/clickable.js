// Things that a person can click or drag, and that have neither a role nor any text: icons, handles and shapes.

import { SHAPES } from "./aria.js";
import { matches, parentOrHost, tidy } from "./dom.js";
import { isSurface } from "./surfaces.js";

const NO_ROLES = new Set(["", "img", "none", "presentation", "generic"]);
const ACTIVE_CURSORS = /^(pointer|grab|grabbing|move|all-scroll|\w+-resize|zoom-in|zoom-out)$/;
const HINT_ATTRIBUTES = ["title", "data-tooltip", "data-title", "data-icon", "data-testid", "name"];
const HINT_CHARS = 60;
/** Names that a build tool has made up, those of a passing state, and those too short to say anything. */
const MEANINGLESS_CLASS = /^(css|sc|jsx|svelte|jss)-|(state|corner)-|(hover|focus|active)(ed)?$|^.{1,2}$|[:[\]]|^_?[a-z]*\d[a-z\d]{4,}$/i;

/** A page's listeners cannot be seen, so this goes by what tells a person. @param {HTMLElement} element @param {CSSStyleDeclaration} style @param {string} role */
export function looksClickable(element, style, role) {
  if (!NO_ROLES.has(role) || style.pointerEvents === "none") return false;
  const parent = parentOrHost(element);
  const hasOwnCursor = ACTIVE_CURSORS.test(style.cursor) && (!parent || getComputedStyle(parent).cursor !== style.cursor);
  const isMarked = hasOwnCursor || matches(element, "[onclick], [onmousedown], [draggable=true], [tabindex]:not([tabindex^='-'])");
  return isMarked && !isSurface(element) && !matches(element, "body, label, summary, iframe, [data-radix-focus-guard]");
}

/** The best of its title, its picture's name, its classes and its place. @param {HTMLElement} element */
export function hintFor(element) {
  const parts = [element, ...element.querySelectorAll("*")].slice(0, 4);
  const given = HINT_ATTRIBUTES.flatMap((name) => parts.map((part) => part.getAttribute(name)));
  const pictures = parts.flatMap((part) => [part.getAttribute("src"), part.getAttribute("href")]).map(nameOfPicture);
  const classes = parts.map((part) => [...part.classList].filter((name) => !MEANINGLESS_CLASS.test(name)).join(" "));
  const hint = [element.querySelector("title")?.textContent, ...given, ...pictures, ...classes].find((text) => text?.trim());
  const shape = SHAPES.has(element.localName) ? [element.getAttribute("fill"), element.localName] : [];
  return tidy([...shape, hint ?? placeOf(element)].join(" ")).slice(0, HINT_CHARS);
}

/** @param {string | null} address */
function nameOfPicture(address) {
  return address?.startsWith("data:") ? undefined : /([\w-]{3,})(\.\w+)?(\?.*)?$/.exec(address ?? "")?.[1];
}

/** @param {HTMLElement} element */
function placeOf(element) {
  const alike = [...(element.parentNode?.children ?? [])].filter((other) => other.localName === element.localName);
  return `${alike.indexOf(element) + 1} of ${alike.length}`;
}
