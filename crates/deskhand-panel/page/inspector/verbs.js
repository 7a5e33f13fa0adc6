// The inspector's buttons, made from the definitions of the verbs.

/**
 * @typedef {object} Argument
 * @property {string} name
 * @property {string | { choice?: string[] }} kind
 * @property {boolean} required
 * @property {string | null} option Null for one that goes by its position.
 * @property {{ name: string, value: unknown }[]} shorthands
 */

/** @typedef {{ name: string, action: string, access: string, pattern: string | null, arguments: Argument[] }} Definition */

/**
 * @typedef {object} Verb One button.
 * @property {string} label
 * @property {Definition} definition
 * @property {string} element The argument for the selected element.
 * @property {Record<string, unknown>} fixed The arguments that the button stands for.
 * @property {Argument} [typed] The argument for the text, if it takes one.
 */

/**
 * `select-text` has a form of its own.
 * @param {Definition[]} definitions
 */
export function buttonVerbs(definitions) {
  return definitions.filter(({ access, name }) => access === "changes" && name !== "select-text").flatMap(buttonsOf);
}

/** @param {Argument | undefined} argument */
export function choicesOf(argument) {
  return (typeof argument?.kind === "object" && argument.kind.choice) || [];
}

/**
 * @param {Definition} definition
 * @returns {Verb[]}
 */
function buttonsOf(definition) {
  const { name, arguments: all } = definition;
  const element = all.find(({ kind }) => kind === "selector");
  const [needed, ...more] = all.filter((argument) => argument.required && argument !== element);
  if (!element || more.length > 0) return [];
  const optional = all.find(({ kind, option }) => kind === "name" && !option);
  const plain = { label: capitalised(name), definition, element: element.name, fixed: {} };
  if (needed && choicesOf(needed).length > 0) {
    return choicesOf(needed).map((value) => ({ ...plain, label: `${plain.label} ${value}`, fixed: { [needed.name]: value } }));
  }
  const variants = all.flatMap((argument) =>
    argument.shorthands.map((it) => ({ label: `${capitalised(it.name)}-${name}`, fixed: { [argument.name]: it.value } })),
  );
  return [plain, ...variants].map((variant) => ({ ...plain, ...variant, typed: needed ?? optional }));
}

/** @param {string} word */
function capitalised(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
