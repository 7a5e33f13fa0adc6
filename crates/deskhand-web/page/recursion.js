// A page may be nested deeper than the call stack allows, so functions that descend it are generators.

/**
 * In place of calling itself, such a function yields the call, and is resumed with its result.
 * @template T
 * @typedef {Generator<Descent<T>, T, T>} Descent
 */

/** @template T @param {Descent<T>} first @returns {T} */
export function descend(first) {
  const calls = [first];
  let step = first.next();
  for (;;) {
    if (step.done) calls.pop();
    else calls.push(step.value);
    const call = calls[calls.length - 1];
    if (!step.done) step = call.next();
    else if (call) step = call.next(step.value);
    else return step.value;
  }
}
