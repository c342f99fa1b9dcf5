// What lies under a pixel of a panel.

import { clamp } from "./dom.js";
import { at, isShown } from "./paint.js";
import { tileBox } from "./tiles.js";
import { pixelOf } from "./views.js";

const covers = ({ left, top, width, height }, [x, y]) => x >= left && x < left + width && y >= top && y < top + height;

function labelAt({ labels }, pixel) {
  const label = [...labels.still, ...labels.moving].find((each) => each.trace.customdata && covers(each, pixel));
  return label && { ...label, item: label.trace.customdata[label.index] };
}

/** The nearest marker within reach, or else the one whose label is there. */
export function markerAt(panel, [x, y], reach) {
  let best = null;
  const { moment } = panel.stage.timeline;
  for (const whole of panel.traces.filter((trace) => trace.customdata && isShown(trace, moment))) {
    const [trace] = at(whole, moment);
    trace.customdata.forEach((item, index) => {
      const [px, py] = pixelOf(trace, panel.view, index);
      const distance = Math.hypot(px - x, py - y);
      if (distance <= (best?.distance ?? reach)) best = { trace, index, item, distance };
    });
  }
  return best ?? labelAt(panel, [x, y]);
}

/** The tiles that can be pointed at. */
export const tilesOf = (panel) =>
  panel.traces
    .filter((trace) => trace.meta.group)
    .map((trace) => ({ panel, ...trace.meta, ...tileBox(trace, panel.view) }));

function nearestCell(tile, [x, y]) {
  const [width, height] = [tile.width / tile.columns, tile.height / tile.rows];
  const column = clamp(Math.floor((x - tile.left) / width), 0, tile.columns - 1);
  const row = clamp(Math.floor((y - tile.top) / height), 0, tile.rows - 1);
  const middle = [tile.left + (column + 0.5) * width, tile.top + (row + 0.5) * height];
  return { group: tile.group, tile: tile.tile, key: tile.key, row, column, number: row * tile.columns + column, middle, size: [width, height] };
}

export function cellAt(panel, pixel) {
  const tile = tilesOf(panel).findLast((each) => covers(each, pixel));
  return tile && nearestCell(tile, pixel);
}

/** The next cell in a direction, in this tile or in the nearest one that way. */
export function cellTowards(panel, from, direction) {
  const size = cellAt(panel, from)?.size ?? [1, 1];
  const aim = from.map((place, axis) => place + direction[axis] * size[axis]);
  const offset = (cell) => cell.middle.map((place, axis) => place - from[axis]);
  const along = ([dx, dy]) => dx * direction[0] + dy * direction[1];
  const cost = (cell) => 3 * Math.hypot(...offset(cell)) - 2 * along(offset(cell));
  const cells = tilesOf(panel).map((tile) => nearestCell(tile, aim));
  return cells.filter((cell) => along(offset(cell)) > 0.1).sort((a, b) => cost(a) - cost(b))[0];
}
