// The tree. Only the rows in view exist as elements, so its size does not matter.

import { badge, fill, h, set } from "../ui/dom.js";

/** @import { Inspection, Item } from "./inspection.js" */

/** As in inspector.css. */
const ROW_HEIGHT = 24;
const SPARE_ROWS = 8;

/** @param {Inspection} inspection */
export function tree(inspection) {
  const rows = h("div", { class: "rows", role: "presentation" });
  const element = h("div", { class: "tree", role: "tree", "aria-label": "Elements", tabindex: 0 }, rows);
  /** @type {Set<number>} */
  const collapsed = new Set();
  /** @type {Item[]} The items that no collapsed ancestor hides. */
  let listed = [];
  /** @type {Map<string, HTMLElement>} The rows in view, keyed by their content. */
  let drawn = new Map();
  let roots = 0;

  const selectedIndex = () => listed.findIndex(({ ref }) => ref === inspection.selected);

  /** @param {(number | null)[]} refs */
  function withAncestors(refs) {
    /** @type {Set<number>} */
    const all = new Set();
    for (const ref of refs) {
      for (let item = inspection.item(ref) ?? null; item && !all.has(item.ref); item = item.parent) all.add(item.ref);
    }
    return all;
  }

  function showFound() {
    for (const ref of withAncestors([...(inspection.found ?? [])])) collapsed.delete(ref);
    element.scrollTop = 0;
    if (inspection.found) list();
    else showSelected();
  }

  function list() {
    let hiddenBelow = Infinity;
    const { found, matches, selected } = inspection;
    const kept = found && withAncestors([...found, selected]);
    listed = inspection.items.filter(({ ref, depth, isUnlisted }) => {
      const isWanted = kept ? kept.has(ref) : !isUnlisted || ref === selected || matches.has(ref);
      if (!isWanted || depth > hiddenBelow) return false;
      hiddenBelow = collapsed.has(ref) ? depth : Infinity;
      return true;
    });
    roots = listed.filter(({ depth }) => depth === 0).length;
    rows.style.height = `${listed.length * ROW_HEIGHT}px`;
    draw();
  }

  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const length = Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    // The selected row stays, because a screen reader's cursor is on it.
    const selected = selectedIndex();
    const indices = [...new Set([selected, ...Array.from({ length }, (_, index) => first + index)])];
    const depths = listed.slice(first, first + length).map(({ depth }) => depth);
    rows.style.setProperty("--shallowest", String(depths.length > 0 ? Math.min(...depths) : 0));
    const before = drawn;
    drawn = new Map();
    for (const index of indices.sort((a, b) => a - b)) {
      const item = listed[index];
      if (!item) continue;
      const key = JSON.stringify([item.ref, item.role, item.name, item.label, item.value, item.states, item.away]);
      const row = before.get(key) ?? rowOf(item);
      place(row, item, index);
      drawn.set(key, row);
    }
    // Unchanged rows stay in the DOM, because moving one during a mouse press would lose the click.
    for (const [key, row] of before) if (!drawn.has(key)) row.remove();
    for (const [at, row] of [...drawn.values()].entries()) {
      if (rows.children[at] !== row) rows.insertBefore(row, rows.children[at] ?? null);
    }
    set(element, { "aria-activedescendant": selected < 0 ? null : `element-${inspection.selected}` });
  }

  /**
   * @param {HTMLElement} row
   * @param {Item} item
   * @param {number} index
   */
  function place(row, { ref, depth, children, place, parent }, index) {
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.style.setProperty("--depth", String(depth));
    row.classList.toggle("match", inspection.matches.has(ref));
    row.classList.toggle("found", inspection.found?.has(ref) === true);
    row.classList.toggle("pointed", ref === inspection.pointed);
    set(row, {
      "aria-level": depth + 1,
      "aria-posinset": place,
      "aria-setsize": parent?.children ?? roots,
      "aria-expanded": children > 0 ? !collapsed.has(ref) : null,
      "aria-selected": ref === inspection.selected,
    });
  }

  function showSelected() {
    const item = inspection.item(inspection.selected);
    for (let above = item?.parent; above; above = above.parent) collapsed.delete(above.ref);
    list();
    const top = selectedIndex() * ROW_HEIGHT;
    const [highest, lowest] = [top + ROW_HEIGHT - element.clientHeight, top];
    if (top < 0 || (element.scrollTop >= highest && element.scrollTop <= lowest)) return;
    const nearest = Math.min(Math.max(element.scrollTop, highest), lowest);
    const isFar = Math.abs(nearest - element.scrollTop) > 2 * ROW_HEIGHT;
    element.scrollTop = isFar ? top - element.clientHeight / 2 : nearest;
    draw();
  }

  /** @param {number} ref */
  function toggle(ref) {
    if (!collapsed.delete(ref)) collapsed.add(ref);
    list();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const at = selectedIndex();
    const item = listed[at];
    const page = Math.floor(element.clientHeight / ROW_HEIGHT) - 1;
    const go = (/** @type {number} */ index) => {
      inspection.point(null);
      inspection.select(listed[Math.min(Math.max(index, 0), listed.length - 1)]?.ref ?? null);
    };
    const isOpen = item && item.children > 0 && !collapsed.has(item.ref);
    /** @type {Record<string, () => unknown>} */
    const keys = {
      ArrowDown: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      PageDown: () => go(at + page),
      PageUp: () => go(at - page),
      Home: () => go(0),
      End: () => go(listed.length),
      ArrowRight: () => (isOpen ? go(at + 1) : item?.children && toggle(item.ref)),
      ArrowLeft: () => (isOpen ? toggle(item.ref) : item?.parent && go(listed.indexOf(item.parent))),
    };
    const move = keys[event.key];
    if (!move || event.altKey) return;
    event.preventDefault();
    move();
  }

  /** @param {Event} event */
  function refAt({ target }) {
    const row = target instanceof Element ? target.closest("[data-ref]") : null;
    return row && Number(row.getAttribute("data-ref"));
  }

  element.addEventListener("keydown", onKey);
  element.addEventListener("scroll", draw);
  element.addEventListener("pointermove", (event) => inspection.point(refAt(event)));
  element.addEventListener("pointerleave", () => inspection.point(null));
  element.addEventListener("click", (event) => {
    const ref = refAt(event);
    if (ref === null) return;
    if (event.target instanceof Element && event.target.matches("[aria-expanded] > .twisty")) toggle(ref);
    else inspection.select(ref);
  });
  new ResizeObserver(draw).observe(element);
  inspection.on(["outline", "matches"], list);
  inspection.on(["found"], showFound);
  inspection.on(["selected"], showSelected);
  inspection.on(["pointed"], draw);
  return element;
}

/** @param {Item} item */
function rowOf({ ref, role, name, label, value, states = [], away }) {
  const row = h("div", { class: away ? "row away" : "row", role: "treeitem", id: `element-${ref}`, "data-ref": ref });
  fill(
    row,
    h("span", { class: "twisty", "aria-hidden": true }),
    h("span", { class: "role" }, role),
    name ? h("bdi", { class: "name" }, name) : label && h("bdi", { class: "name label" }, label),
    value && h("bdi", { class: "value" }, value),
    ...states.map((state) => badge(state)),
    away && h("span", { class: "unseen" }, away),
  );
  return row;
}
