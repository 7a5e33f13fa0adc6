// The text that CSS adds before and after an element, or gives in place of what it adds.

import { drawnChildren, isElement, perTask } from "./dom.js";
import { descend } from "./recursion.js";

/** @import { Descent } from "./recursion.js" */

/** A string, a function with its arguments, or the slash before the alternative text. */
const CONTENT_PART = /"((?:[^"\\]|\\.)*)"|([\w-]+)\(((?:"(?:[^"\\]|\\.)*"|\([^()]*\)|[^()"])*)\)|\//gs;

/** @param {HTMLElement} element @param {"::before" | "::after"} pseudo */
export function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  if (!/["(]/.test(style.content) || style.display === "none" || style.visibility !== "visible") return "";
  const parts = [...style.content.matchAll(CONTENT_PART)];
  const slash = parts.findIndex(([whole]) => whole === "/");
  // Browsers leave drawn numbering out of names, like a list's markers.
  if (slash < 0 && parts.some(([, , name]) => name?.startsWith("counter"))) return "";
  const texts = parts.slice(slash + 1).map(([, quoted, name, inside]) => {
    if (quoted !== undefined) return unescaped(quoted);
    const first = inside?.split(/[\s,]/)[0] ?? "";
    if (name === "attr") return element.getAttribute(first) ?? "";
    return name === "counter" ? (countersOfPage().get(element)?.[pseudo]?.[first] ?? 0) : "";
  });
  const text = texts.join("");
  return text && (slash >= 0 || style.display !== "inline") ? ` ${text} ` : text;
}

/** @param {string} quoted */
function unescaped(quoted) {
  return quoted.replace(/\\(?:([\da-f]{1,6}) ?|(.))/gis, (_, code, plain) => plain ?? String.fromCodePoint(Number.parseInt(code, 16)));
}

/** @typedef {Record<string, {value: number}>} Scope */

/** The counters' values at each `::before` and `::after`. No browser lets a script ask for them. */
const countersOfPage = perTask(() => {
  /** @type {Map<HTMLElement, Record<string, Record<string, number>>>} */
  const found = new Map();
  /** @param {HTMLElement} element @param {Scope} scope @returns {Descent<void>} */
  function* visit(element, scope) {
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    changeCounters(style, scope);
    const inner = { ...scope };
    const visitPseudo = (/** @type {string} */ pseudo) => {
      const own = getComputedStyle(element, pseudo);
      if (own.content === "none" || own.content === "normal") return;
      changeCounters(own, inner);
      const values = Object.entries(inner).map(([name, counter]) => [name, counter.value]);
      found.set(element, { ...found.get(element), [pseudo]: Object.fromEntries(values) });
    };
    visitPseudo("::before");
    for (const child of drawnChildren(element).filter(isElement)) yield visit(child, inner);
    visitPseudo("::after");
  }
  descend(visit(document.documentElement, {}));
  return found;
});

/** A counter that this creates holds for the later siblings too. @param {CSSStyleDeclaration} style @param {Scope} scope */
function changeCounters(style, scope) {
  for (const property of /** @type {const} */ (["counterReset", "counterIncrement", "counterSet"])) {
    for (const [, name, number] of (style[property] ?? "").matchAll(/(\S+) (-?\d+)/g)) {
      if (property === "counterReset" || !Object.hasOwn(scope, name)) scope[name] = { value: 0 };
      scope[name].value = Number(number) + (property === "counterIncrement" ? scope[name].value : 0);
    }
  }
}
