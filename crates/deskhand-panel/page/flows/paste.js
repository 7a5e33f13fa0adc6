// Keeps the flow valid when a text with quotes, such as a selector, is pasted into one of its strings.

const STRING_OR_COMMENT = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\/.*/g;

/**
 * The text to insert in the place of `pasted`.
 * @param {string} pasted
 * @param {HTMLTextAreaElement} area
 */
export function fitted(pasted, { value, selectionStart, selectionEnd }) {
  const lineStart = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
  const [line] = value.slice(lineStart).split("\n", 1);
  const isInString = [...line.matchAll(STRING_OR_COMMENT)].some(
    ({ 0: token, index }) =>
      token.startsWith('"') && lineStart + index < selectionStart && selectionEnd < lineStart + index + token.length,
  );
  if (!isInString || isString(`"${pasted}"`)) return pasted;
  return (isString(pasted) ? pasted.trim() : JSON.stringify(pasted)).slice(1, -1);
}

/** @param {string} json */
function isString(json) {
  try {
    return typeof JSON.parse(json) === "string";
  } catch {
    return false;
  }
}
