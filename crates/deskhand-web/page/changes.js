// Reports the changes since deskhand's last request. The document is read again only if it may have changed.

import { is, isField } from "./dom.js";
import { forget } from "./ids.js";
import { walkDocument } from "./walk.js";

const EVENTS =
  `animationend change click focusin focusout hashchange input keyup load mousedown mouseover popstate
  readystatechange resize scroll toggle transitionend`.split(/\s+/);
/** Style sheets and new shadow roots change a page with no event, so no reading is trusted for longer. */
const TRUSTED_MS = 200;
/** Limits the wait for an animation frame, which a tab that is not drawn never gets. */
const FRAME_TIMEOUT_MS = 300;

/** If the page still exists this long after a navigation began, the navigation was a download or similar. */
const LEAVING_MS = 30_000;

const token = Math.random().toString(36).slice(2);
const observer = new MutationObserver(noteChange);
/** @type {WeakSet<Node>} */
const watched = new WeakSet();
/** @type {Map<number, string>} */
let sent = new Map();
/** @type {Pick<import("./walk.js").Walk, "frames" | "controls">} */
let last = { frames: [], controls: [] };
let [revision, trustedUntil, unannounced, hasChanged] = [0, 0, "", true];
let leftAt = -LEAVING_MS;
/** The event that started a download. @type {Event | null} */
let leftBy = null;
let announce = () => {};
let traversals = 0;

/**
 * @param {(() => void) | null} listener Called for the first change after each reading. It is null for a browser
 * that has no events. Such a browser does not report navigations either, so the page detects them.
 */
export function announceTo(listener) {
  if (listener) announce = listener;
  else addEventListener("beforeunload", () => noteLeaving(null));
  // No browser announces a link with `download` until its server has answered.
  const navigation = /** @type {{navigation?: EventTarget}} */ (globalThis).navigation;
  navigation?.addEventListener("navigate", (event) => {
    if ("downloadRequest" in event && event.downloadRequest !== null) noteLeaving(event);
  });
  addEventListener("click", noteDownloadLink, { capture: true, passive: true });
  addEventListener("popstate", noteTraversal);
  addEventListener("pageshow", (event) => event.persisted && noteTraversal());
  if (!navigation) watchDetachedLinks();
}

/** The browser may have kept this document since it was left. */
function noteTraversal() {
  traversals += 1;
  stay();
  noteChange();
}

/** @param {Event | null} event The event, if the navigation is for a download. */
function noteLeaving(event) {
  [leftAt, leftBy] = [performance.now(), event];
}

/** @param {Event} event */
function noteDownloadLink(event) {
  const isLink = (/** @type {EventTarget} */ target) =>
    target instanceof HTMLAnchorElement && target.hasAttribute("download") && /^(http|blob|data)/.test(target.href);
  if (event.composedPath().some(isLink)) noteLeaving(event);
}

/** Scripts save a file by clicking a link that is in no document, whose events do not reach the window. */
function watchDetachedLinks() {
  for (const name of /** @type {const} */ (["click", "dispatchEvent"])) {
    const original = HTMLAnchorElement.prototype[name];
    /** @this {HTMLAnchorElement} @param {unknown[]} given */
    function value(...given) {
      if (!this.isConnected) this.addEventListener("click", noteDownloadLink, { once: true });
      return Reflect.apply(original, this, given);
    }
    Object.defineProperty(HTMLAnchorElement.prototype, name, { value, configurable: true, writable: true });
  }
}

/** Forgets the pending navigation, which turned out to be a download. */
export function stay() {
  leftAt = -LEAVING_MS;
}

function noteChange() {
  if (!hasChanged) announce();
  hasChanged = true;
}

/** @param {Document | ShadowRoot} root */
function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  const targets = root === document ? [window, document] : [root];
  for (const target of targets) {
    for (const name of EVENTS) target.addEventListener(name, noteChange, { capture: true, passive: true });
  }
}

/** The state that scripts can change without a mutation or an event. @param {object} placement */
function unannouncedState(placement) {
  const state = (/** @type {HTMLElement} */ control) =>
    is(control, "select")
      ? control.selectedIndex
      : isField(control) && [control.value, control.matches(":checked")];
  return JSON.stringify([placement, location.href, scrollX, scrollY, last.controls.map(state)]);
}

/** Resolves once the next frame's own callbacks have run. */
export function nextFrame() {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, FRAME_TIMEOUT_MS);
    requestAnimationFrame(() => {
      clearTimeout(timer);
      setTimeout(resolve);
    });
  });
}

/**
 * @param {{known: string, afresh: boolean, placement: import("./geometry.js").Placement}} ask
 * `known` is the version that deskhand holds. If it is not the last one sent, every row is sent.
 */
export function changesSince({ known, afresh, placement }) {
  watch(document);
  const isWhole = known !== `${token}.${revision}`;
  const running = document.getAnimations().filter((animation) => animation.playState === "running");
  const isAnimated = running.length > 0;
  const isStarting = running.some((animation) => animation.pending || animation.currentTime === 0);
  const mayHaveChanged = hasChanged || observer.takeRecords().length > 0 || performance.now() > trustedUntil;
  /** @type {import("./walk.js").Row[]} */
  let rows = [];
  /** @type {number[]} */
  let gone = [];
  if (isWhole || afresh || isAnimated || mayHaveChanged || unannouncedState(placement) !== unannounced) {
    const started = performance.now();
    const walk = walkDocument(placement);
    const now = new Map(walk.rows.map((row) => [row.id, JSON.stringify(row)]));
    rows = walk.rows.filter((row) => isWhole || sent.get(row.id) !== now.get(row.id));
    gone = [...sent.keys()].filter((id) => !now.has(id));
    gone.forEach(forget);
    walk.shadowRoots.forEach(watch);
    [sent, last, hasChanged] = [now, { frames: walk.frames, controls: walk.controls }, false];
    unannounced = unannouncedState(placement);
    trustedUntil = performance.now() + Math.max(TRUSTED_MS, 5 * (performance.now() - started));
    revision += 1;
  }
  const { frames } = last;
  return { version: `${token}.${revision}`, isWhole, isStarting, rows, gone, frames, about: about() };
}

export function about() {
  if (leftBy?.defaultPrevented) stay();
  const leavingFor = performance.now() - leftAt < LEAVING_MS ? Math.round(performance.now() - leftAt) : null;
  const isError = /^(chrome-error:|about:(\w+error|blocked))/.test(document.documentURI);
  // Firefox never calls its own error pages complete.
  const isLoaded = leavingFor === null && (document.readyState === "complete" || isError);
  const size = [innerWidth, innerHeight];
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? { scrollWidth: innerWidth, scrollHeight: innerHeight };
  const layout = { size, extent: [scrollWidth, scrollHeight], scroll: [scrollX, scrollY].map(Math.round) };
  return { token, title: document.title, url: location.href, isLoaded, isError, leavingFor, traversals, ...layout };
}
