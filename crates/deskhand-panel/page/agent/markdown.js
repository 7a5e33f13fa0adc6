// Renders a subset of Markdown by building elements. HTML stays text, no image is loaded, and links are only http(s).

import { h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */

/** Deeper nesting stays text. */
const DEEPEST = 8;
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^#{1,6} +(\S.*)$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
// Each span has a longest length, so that unclosed marks cost no quadratic time. The `*` of `Edit#*` opens nothing.
const SPAN = new RegExp(
  [
    /\\(?<escaped>[\\`*_[\]|~])/,
    /(?<!`)(?<ticks>`{1,3})(?<code>[^`].{0,999}?)\k<ticks>(?!`)/,
    /(?<image>!?)\[(?<label>[^[\]]{0,500})\]\((?<address>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})\)/,
    /(?<![\p{L}\p{N}#*_])(?<mark>\*{1,3}|_{1,3}|~~)(?<inner>[^\s*_~].{0,999}?)(?<=\S)\k<mark>(?![\p{L}\p{N}*_])/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

/** @param {string} text */
export const markdown = (text) => blocks(text.split(/\r?\n/), 0);

/**
 * @param {string[]} lines
 * @param {number} depth
 * @returns {Node[]}
 */
function blocks(lines, depth) {
  if (depth > DEEPEST) return [h("p", {}, lines.join("\n"))];
  let at = 0;
  /** @param {(line: string) => boolean} belongs */
  const takeWhile = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const isTable = () => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");

  /** @param {string} fence */
  function code(fence) {
    const indent = lines[at++].indexOf(fence);
    const inside = takeWhile((line) => !line.trim().startsWith(fence));
    at++;
    return h("pre", {}, inside.map((line) => outdent(line, indent)).join("\n"));
  }

  /** @param {RegExpMatchArray} first */
  function list([, indent, start]) {
    const element = start ? h("ol", { start }) : h("ul");
    while (at < lines.length) {
      const item = lines[at].match(ITEM);
      if (!item || Boolean(item[2]) !== Boolean(start)) break;
      const [head, width] = [lines[at++].slice(item[0].length), item[0].length];
      const rest = takeWhile((line) => !line.trim() || line.search(/\S/) > indent.length + 1);
      element.append(h("li", {}, ...blocks([head, ...rest.map((line) => outdent(line, width))], depth + 1)));
    }
    return element;
  }

  function block() {
    const line = lines[at];
    const [fence, heading, item] = [line.match(FENCE), line.match(HEADING), line.match(ITEM)];
    if (fence) return code(fence[1]);
    if (heading || RULE.test(line)) {
      at++;
      return heading ? h("h3", {}, ...spans(heading[1], 0)) : h("hr");
    }
    if (item) return list(item);
    if (QUOTE.test(line)) {
      const quoted = takeWhile((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      return h("blockquote", {}, ...blocks(quoted, depth + 1));
    }
    if (isTable()) return table(takeWhile((next) => next.includes("|")));
    const opensBlock = (/** @type {string} */ next) => [FENCE, HEADING, RULE, QUOTE, ITEM].some((it) => it.test(next));
    const paragraph = takeWhile((next) => next.trim() !== "" && !opensBlock(next) && !isTable());
    return h("p", {}, ...spans(paragraph.join("\n"), 0));
  }

  const nodes = [];
  while (at < lines.length) {
    if (lines[at].trim()) nodes.push(block());
    else at++;
  }
  return nodes;
}

/**
 * @param {string} line
 * @param {number} most
 */
function outdent(line, most) {
  return line.slice(Math.min(most, line.length - line.trimStart().length));
}

/** @param {string[]} lines The head, the rule under it, and the rows. */
function table([head, , ...rows]) {
  const row = (/** @type {string} */ line, /** @type {"th" | "td"} */ tag) => {
    const cells = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
    return h("tr", {}, ...cells.map((cell) => h(tag, {}, ...spans(cell.trim(), 0))));
  };
  return h("table", {}, h("thead", {}, row(head, "th")), h("tbody", {}, ...rows.map((line) => row(line, "td"))));
}

/**
 * @param {string} text
 * @param {number} depth
 * @returns {Child[]}
 */
function spans(text, depth) {
  if (depth > DEEPEST) return [text];
  /** @type {Child[]} */
  const children = [];
  let end = 0;
  for (const found of text.matchAll(SPAN)) {
    children.push(text.slice(end, found.index), span(found, depth));
    end = found.index + found[0].length;
  }
  return [...children, text.slice(end)];
}

/**
 * @param {RegExpMatchArray} found
 * @param {number} depth
 * @returns {Child}
 */
function span(found, depth) {
  const { escaped, code, image, label, address, mark, inner } = found.groups ?? {};
  if (escaped) return escaped;
  if (code) return h("code", {}, code);
  if (address) return (!image && link(spans(label, depth + 1), address)) || found[0];
  const content = spans(inner, depth + 1);
  if (mark === "~~") return h("s", {}, ...content);
  return mark.length === 1 ? h("em", {}, ...content) : h("strong", {}, ...content);
}

/**
 * The host is always shown, because text on the screen can steer what a model writes.
 * @param {Child[]} label
 * @param {string} address
 */
function link(label, address) {
  const url = URL.canParse(address) ? new URL(address) : null;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return null;
  return h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, ...label, ` (${url.host})`);
}
