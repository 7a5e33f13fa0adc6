// Reads an editable element as plain text, from its nodes.

/**
 * @param {HTMLElement} root
 * @returns {{text: string, bold: string, selection: number[]}}
 */
// biome-ignore lint/correctness/noUnusedVariables: web.js calls it
function readEditable(root) {
  /** @type {{char: string, isBold: boolean}[]} */
  const chars = [];
  /** @type {number[]} */
  const selection = [];
  const range = getSelection()?.rangeCount ? getSelection()?.getRangeAt(0) : undefined;
  // A block's last line break shows no line of its own, so each is held back until something follows.
  let owesBreak = false;
  let isLineOpen = false;
  const settle = () => {
    if (owesBreak) chars.push({ char: "\n", isBold: false });
    owesBreak = false;
  };
  /** @type {(char: string, isBold: boolean) => void} */
  const add = (char, isBold) => {
    settle();
    isLineOpen = char !== "\n";
    if (isLineOpen) chars.push({ char, isBold });
    else owesBreak = true;
  };
  const endBlock = () => {
    if (isLineOpen) add("\n", false);
  };
  /** @type {(node: Node, offset: number) => void} */
  const mark = (node, offset) => {
    const place = chars.length + Number(owesBreak);
    if (range?.startContainer === node && range.startOffset === offset) selection[0] = place;
    if (range?.endContainer === node && range.endOffset === offset) selection[1] = place;
  };
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text) {
      const isBold = Number(getComputedStyle(node.parentElement ?? root).fontWeight) >= 700;
      let offset = 0;
      for (const char of node.data) {
        mark(node, offset);
        add(char, isBold);
        offset += char.length;
      }
      mark(node, offset);
      return;
    }
    if (node instanceof HTMLBRElement) add("\n", false);
    const isBlock = node instanceof HTMLDivElement || node instanceof HTMLParagraphElement;
    if (isBlock) endBlock();
    for (const [offset, child] of [...node.childNodes].entries()) {
      mark(node, offset);
      visit(child);
    }
    mark(node, node.childNodes.length);
    if (isBlock) endBlock();
  };
  visit(root);
  return {
    text: chars.map(({ char }) => char).join(""),
    bold: chars.map(({ isBold }) => (isBold ? "b" : ".")).join(""),
    selection: selection.map((place) => Math.min(place, chars.length)),
  };
}
