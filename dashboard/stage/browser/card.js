// The arithmetic behind the pointed cell, read left to right.

import { matrixImage } from "./colors.js";
import { element } from "./dom.js";
import { lookUp } from "./slices.js";

const MOST_PRINTED = 9; // Larger blocks show as colours alone.

function print(value, digits) {
  if (typeof value === "string") return value;
  if (value < -1e29) return "−∞"; // As far as packing.py goes.
  return value.toFixed(digits).replace(/^-([0.]+$)/, "$1").replace("-", "−");
}

function matrix(values, rows, columns, scale, reach, printed) {
  const canvas = Object.assign(element("canvas"), { width: columns, height: rows });
  canvas.getContext("2d").drawImage(matrixImage(values, rows, columns, scale, -reach, reach), 0, 0);
  const numbers = printed ? values.map((value) => element("span", "", print(value, values.every(Number.isInteger) ? 0 : 2))) : [];
  const block = element("div", printed ? "gb-matrix gb-printed" : "gb-matrix", canvas, ...numbers);
  block.style.cssText = `--rows: ${rows}; --columns: ${columns}`;
  return block;
}

function cells(part, arrays, cell) {
  let { values, shape } = lookUp(part.at, arrays, cell);
  values = values.map((value) => value - part.zero);
  if (part.times) {
    // The stage's one piece of arithmetic: sending every product would take megabytes.
    const factors = lookUp(part.times, arrays, cell).values;
    values = values.map((value, i) => value * (factors[i] - part.zero));
  }
  let [rows, columns] = shape.slice(-2);
  if (rows === 1 && columns > 16 && columns % 8 === 0) [rows, columns] = [8, columns / 8]; // A long vector is folded.
  const reach = Math.max(...values.map(Math.abs)) || 1;
  const printed = values.length <= MOST_PRINTED;
  const blocks = [];
  for (let start = 0; start < values.length; start += rows * columns) {
    const block = values.slice(start, start + rows * columns);
    blocks.push(matrix(block, rows, columns, part.scale, reach, printed));
  }
  const group = element("div", "gb-cells", ...blocks);
  group.style.setProperty("--stack", blocks.length > 1 ? 2 : 1);
  return group;
}

export function cardParts(parts, arrays, cell) {
  return parts.map((part) => {
    if (typeof part === "string") return element("div", "gb-sign", part);
    const value = () => print(lookUp(part.at, arrays, cell).values[0], part.digits) + part.unit;
    const shown = part.kind === "Cells"
      ? cells(part, arrays, cell)
      : element("div", part.strong ? "gb-value gb-strong" : "gb-value", value());
    return element("div", "gb-part", element("small", "", part.caption), shown);
  });
}
