// Selects an empty cell of a spreadsheet. A sheet's tree holds such a cell only once it has been asked for by address.

import { refOf } from "./inspection.js";

/** @import { Rect } from "../types.js" */
/** @import { Inspection } from "./inspection.js" */

const ADDRESS = /^([A-Z]{1,3})([1-9]\d*)$/;
const MOST_TRIES = 20;

/**
 * If a click in the picture has selected a sheet, selects the cell at that pixel. Otherwise the selection stays.
 * @param {Inspection} inspection
 */
export async function selectCell(inspection) {
  const { spot, selected } = inspection;
  const cells = inspection.items.filter(
    ({ parent, role, name, rect }) => parent?.ref === selected && role === "DataItem" && rect && ADDRESS.test(name ?? ""),
  );
  if (!spot || cells.length === 0) return;
  const [columns, rows] = [axis(spot.x), axis(spot.y)];
  const learn = (/** @type {string} */ address, /** @type {Rect} */ { x, y, width, height }) => {
    const [, letters, digits] = address.match(ADDRESS) ?? [];
    columns.learn(columnNumber(letters), x, width);
    rows.learn(Number(digits), y, height);
  };
  for (const { name, rect } of cells) if (name && rect) learn(name, rect);

  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const [column, row] = [columns.guess(), rows.guess()];
    if (column === null || row === null) return;
    const address = `${columnName(column)}${row}`;
    const found = await inspection.execute({ find: { selector: `DataItem#${address}` } }, { atOnce: true }).catch(() => null);
    const [cell] = found?.elements ?? [];
    if (!cell?.boundingRect || inspection.spot !== spot) return;
    const { x, y, width, height } = cell.boundingRect;
    if (spot.x >= x && spot.x < x + width && spot.y >= y && spot.y < y + height) {
      return inspection.selectUnseen(refOf(cell.ref), spot);
    }
    learn(address, cell.boundingRect);
  }
}

/**
 * Narrows down which column, or which row, holds a pixel.
 * @param {number} pixel
 */
function axis(pixel) {
  let [lowest, highest] = [1, Infinity];
  let nearest = { distance: Infinity, estimate: 1 };
  return {
    /**
     * @param {number} index
     * @param {number} start
     * @param {number} size
     */
    learn(index, start, size) {
      if (pixel >= start) lowest = Math.max(lowest, pixel >= start + size ? index + 1 : index);
      if (pixel < start + size) highest = Math.min(highest, pixel < start ? index - 1 : index);
      const distance = Math.abs(pixel - start - size / 2);
      // The cells in between are taken to be as large as the nearest one.
      if (size > 0 && distance <= nearest.distance) nearest = { distance, estimate: index + Math.floor((pixel - start) / size) };
    },
    guess() {
      if (lowest > highest) return null;
      if (nearest.estimate >= lowest && nearest.estimate <= highest) return nearest.estimate;
      return highest === Infinity ? lowest : Math.floor((lowest + highest) / 2);
    },
  };
}

/** @param {string} letters */
function columnNumber(letters) {
  return [...letters].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);
}

/**
 * @param {number} number
 * @returns {string}
 */
function columnName(number) {
  return number > 0 ? columnName(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + ((number - 1) % 26)) : "";
}
