// The only module that talks to the server.

/** @import { Problem } from "./types.js" */

const TOKEN = "deskhand-token";

/** Error types that originate in the page. */
export const INTERRUPTED = "interrupted";
export const LOCKED_OUT = "locked_out";

export class Failure extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.errorMessage);
    this.problem = problem;
  }
}

/**
 * @param {unknown} error
 * @returns {Problem}
 */
export function problemOf(error) {
  return error instanceof Failure ? error.problem : { errorType: "internal_error", errorMessage: String(error) };
}

const credentials = () => ({ Authorization: `Bearer ${localStorage.getItem(TOKEN)}` });

let pending = new AbortController();

/** Aborts every open request. A browser has only six connections for a host, and a stop must not queue. */
export function interrupt() {
  pending.abort();
  pending = new AbortController();
}

/**
 * @param {string} name
 * @param {string} body
 * @param {AbortSignal} [signal]
 */
async function post(name, body, signal) {
  const shared = pending.signal;
  // Abortable only until the response starts, since its body then arrives at once.
  const waiting = new AbortController();
  const giveUp = () => waiting.abort();
  if (name !== "stop") shared.addEventListener("abort", giveUp);
  const request = {
    method: "POST",
    headers: credentials(),
    body,
    signal: AbortSignal.any([waiting.signal, ...(signal ? [signal] : [])]),
  };
  const response = await fetch(`api/${name}`, request)
    .catch(() => {
      if (waiting.signal.aborted) throw new Failure({ errorType: INTERRUPTED, errorMessage: "Stop has cut it short." });
      throw new Failure({ errorType: "unreachable", errorMessage: "The panel does not answer." });
    })
    .finally(() => shared.removeEventListener("abort", giveUp));
  if (response.ok) return response;
  const problem = await response.json();
  throw new Failure(response.status === 401 ? { ...problem, errorType: LOCKED_OUT } : problem);
}

/**
 * Throws a `Failure` for an error.
 * @template T
 * @param {string} name
 * @param {unknown} [args]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function ask(name, args = null, signal = undefined) {
  const answer = await (await post(name, JSON.stringify(args), signal)).json();
  signal?.throwIfAborted();
  return answer;
}

/**
 * @param {string} name
 * @param {unknown} args
 * @param {AbortSignal} [signal]
 */
export function askRaw(name, args, signal) {
  return post(name, JSON.stringify(args), signal);
}

/**
 * For a page that is closing. The browser finishes the request, if it is under 64 KB.
 * @param {string} name
 * @param {unknown} args
 */
export function postOnUnload(name, args) {
  const request = { method: "POST", headers: credentials(), body: JSON.stringify(args), keepalive: true };
  fetch(`api/${name}`, request).catch(() => {});
}

/**
 * Exchanges a link's code for the token.
 * @param {string} code
 */
export async function enter(code) {
  const { token } = await (await post("enter", code)).json();
  localStorage.setItem(TOKEN, token);
}
