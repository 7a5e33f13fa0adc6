// CSS selectors as Playwright reads them: they reach into open shadow roots, and have a few more pseudo-classes.

import {
  Refusal,
  everyElement,
  is,
  isElement,
  isRendered,
  isText,
  isUndrawn,
  parentOrHost,
  tidy,
  wholeText,
  matches,
} from "./dom.js";

/**
 * @typedef {(element: HTMLElement) => boolean} Test
 * @typedef {{combinator: string, test: Test}} Part The combinator is the one before it.
 */

const EXTENSION =
  /:(?:visible(?![\w-])|(has-text|text-is|text)\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*\))/y;

/** @param {string} selector @returns {Test} */
export function cssTest(selector) {
  try {
    const alternatives = parse(selector);
    return (element) => fitsAny(element, alternatives);
  } catch {
    throw new Refusal(
      "invalid_parameter",
      `${JSON.stringify(selector)} is not a valid CSS selector.`,
      "Check its brackets, quotes and pseudo-classes.",
    );
  }
}

/** @param {string} selector @param {Test} [anchor] The element that each alternative starts from, in `:has()`. @returns {Part[][]} */
function parse(selector, anchor) {
  const start = () => (anchor ? [{ combinator: " ", test: anchor }] : []);
  const alternatives = [start()];
  /** @type {Test[]} */
  let extensions = [];
  let [plain, combinator, depth, quote] = ["", " ", 0, ""];
  const endPart = () => {
    if (!plain && extensions.length === 0) return;
    const [css, tests] = [plain || "*", extensions];
    // This throws if the selector is not valid CSS.
    document.createElement("div").matches(css);
    alternatives
      .at(-1)
      ?.push({
        combinator,
        test: (element) => matches(element, css) && tests.every((test) => test(element)),
      });
    [plain, extensions, combinator] = ["", [], " "];
  };
  const source = `${selector},`;
  for (let at = 0; at < source.length; at += 1) {
    const character = source[at];
    EXTENSION.lastIndex = at;
    const extension = quote || depth > 0 ? null : EXTENSION.exec(source);
    const nested = quote || depth > 0 ? null : /^:(has|is|not|where)\(/.exec(source.slice(at, at + 7));
    if (nested) {
      const end = closingBracket(source, at + nested[0].length);
      extensions.push(nestedTest(nested[1], source.slice(at + nested[0].length, end)));
      at = end;
    } else if (extension) {
      extensions.push(extensionTest(extension[1], extension[2] && unescaped(extension[2].slice(1, -1))));
      at += extension[0].length - 1;
    } else if (character === "\\") {
      const escaped = /^\\(?:[0-9a-f]{1,6} ?|.)/is.exec(source.slice(at))?.[0] ?? character;
      plain += escaped;
      at += escaped.length - 1;
    } else if (quote || depth > 0 || !/[\s>+~,]/.test(character)) {
      plain += character;
      if (quote) quote = character === quote ? "" : quote;
      else if ("\"'".includes(character)) quote = character;
      else depth += Number("([".includes(character)) - Number(")]".includes(character));
    } else {
      endPart();
      if (/\s/.test(character)) continue;
      const least = character === "," ? start().length + 1 : 1;
      if (combinator !== " " || (alternatives.at(-1)?.length ?? 0) < least) throw new SyntaxError();
      if (character === ",") alternatives.push(start());
      else combinator = character;
    }
  }
  if (plain) throw new SyntaxError();
  return alternatives.slice(0, -1);
}

/** @param {string} text A CSS string without its quotes. */
function unescaped(text) {
  return text.replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gi, (_, code, plain) => plain ?? String.fromCodePoint(Number.parseInt(code, 16)));
}

/** @param {string | undefined} name `undefined` for `:visible`. @param {string | undefined} text @returns {Test} */
function extensionTest(name, text = "") {
  if (!name) {
    return (element) => {
      const [style, { width, height }] = [getComputedStyle(element), element.getBoundingClientRect()];
      return isRendered(element, style) && style.visibility === "visible" && width > 0 && height > 0;
    };
  }
  if (name === "text-is") {
    return (element) => ownTexts(element).some((own) => tidy(own) === tidy(text));
  }
  return name === "text" ? smallestWithText(text, false) : withText(text, false);
}

/** The runs of text that are direct children of the element. @param {HTMLElement} element */
function ownTexts(element) {
  if (is(element, "input")) return [wholeText(element, new Map())];
  const runs = [""];
  for (const child of element.childNodes) {
    if (isText(child)) runs[runs.length - 1] += child.data;
    else if (isElement(child)) runs.push("");
  }
  return runs;
}

/** Evaluated here, as the browser rejects extensions in a nested list. @param {string} name @param {string} list @returns {Test} */
function nestedTest(name, list) {
  if (name !== "has") {
    const alternatives = parse(list);
    return (element) => fitsAny(element, alternatives) !== (name === "not");
  }
  /** @type {HTMLElement | null} */
  let anchor = null;
  const alternatives = parse(list, (element) => element === anchor);
  const looksBeside = alternatives.some((parts) => "+~".includes(parts[1].combinator));
  return (element) => {
    anchor = element;
    const others = everyElement(looksBeside ? (element.parentNode ?? element) : element);
    if (element.shadowRoot) everyElement(element.shadowRoot, others);
    return others.some((other) => fitsAny(other, alternatives));
  };
}

/** The index of the bracket that closes the one before `start`. @param {string} source @param {number} start */
function closingBracket(source, start) {
  let depth = 1;
  for (const found of source.slice(start).matchAll(/\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()]/g)) {
    depth += Number(found[0] === "(") - Number(found[0] === ")");
    if (depth === 0) return start + found.index;
  }
  throw new SyntaxError();
}

/** @param {HTMLElement} element @param {Part[][]} alternatives */
function fitsAny(element, alternatives) {
  return alternatives.some((parts) => fits(element, parts, parts.length - 1));
}

/** @param {string} wanted @param {boolean} exact @returns {(text: string) => boolean} */
export function textTest(wanted, exact) {
  const [whole, part] = [tidy(wanted), tidy(wanted).toLowerCase()];
  return (text) => (exact ? tidy(text) === whole : tidy(text).toLowerCase().includes(part));
}

/** @param {string} wanted @param {boolean} exact @returns {Test} */
export function withText(wanted, exact) {
  const [isIt, known] = [textTest(wanted, exact), new Map()];
  return (element) => !isUndrawn(element) && isIt(wholeText(element, known));
}

/** @param {string} wanted @param {boolean} exact @returns {Test} */
export function smallestWithText(wanted, exact) {
  const holdsIt = withText(wanted, exact);
  return (element) => {
    const inner = [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])].filter(isElement);
    return holdsIt(element) && !inner.some(holdsIt);
  };
}

/** @param {HTMLElement} element @param {Part[]} parts @param {number} last @returns {boolean} */
function fits(element, parts, last) {
  const { combinator, test } = parts[last];
  if (!test(element)) return false;
  if (last === 0) return true;
  const step = (/** @type {HTMLElement} */ from) =>
    "+~".includes(combinator)
      ? /** @type {HTMLElement | null} */ (from.previousElementSibling)
      : parentOrHost(from);
  for (let other = step(element); other; other = " ~".includes(combinator) ? step(other) : null) {
    if (fits(other, parts, last - 1)) return true;
  }
  return false;
}
