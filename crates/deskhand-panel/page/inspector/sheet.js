// Selects an empty cell of a spreadsheet. A sheet's tree holds such a cell only once it has been asked for.

import { refOf } from "./inspection.js";

/** @import { Inspection } from "./inspection.js" */

const ADDRESS = /^[A-Z]{1,3}[1-9]\d*$/;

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
  const selector = `point:${spot.x},${spot.y}`;
  const found = await inspection.execute({ find: { selector } }, { atOnce: true }).catch(() => null);
  const [cell] = found?.elements ?? [];
  if (cell && ADDRESS.test(cell.name) && inspection.spot === spot) inspection.selectUnseen(refOf(cell.ref), spot);
}
