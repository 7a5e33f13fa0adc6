// Runs the user's script. Unlike the scripts one folder up, this runs among the page's own.

/** What JSON would lose or refuse. @param {string} _key @param {unknown} value */
function asJson(_key, value) {
  if (typeof value === "bigint" || value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set || value instanceof NodeList || value instanceof HTMLCollection) return [...value];
  if (value instanceof Node) return value instanceof Element ? value.outerHTML : value.textContent;
  return value;
}

/**
 * @param {(this: {hasBegun: boolean}) => unknown} script
 * @param {boolean} hasBegun If false, the script sets it once it has been parsed.
 */
export async function evaluate(script, hasBegun) {
  const run = { hasBegun };
  try {
    return `{"value": ${JSON.stringify(await script.call(run), asJson) ?? null}}`;
  } catch (error) {
    return JSON.stringify({ [run.hasBegun ? "thrown" : "unparsed"]: String(error) });
  }
}
