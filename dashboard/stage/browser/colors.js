// Plotly colour scales as look-up tables, and matrices as images.

import { clamp } from "./dom.js";

const LEVELS = 256;
const tables = new Map();

function table(scale) {
  const key = String(scale);
  if (!tables.has(key)) {
    const context = new OffscreenCanvas(LEVELS, 1).getContext("2d");
    const gradient = context.createLinearGradient(0, 0, LEVELS, 0);
    for (const [at, color] of scale) gradient.addColorStop(at, color);
    context.fillStyle = gradient;
    context.fillRect(0, 0, LEVELS, 1);
    tables.set(key, new Uint32Array(context.getImageData(0, 0, LEVELS, 1).data.buffer));
  }
  return tables.get(key);
}

const parser = new OffscreenCanvas(1, 1).getContext("2d");

/** Any colour in sRGB as ["#rrggbb", opacity]. */
export function hexAndOpacity(color) {
  parser.fillStyle = color;
  const spelt = parser.fillStyle;
  if (spelt.startsWith("#")) return [spelt, 1];
  const [red, green, blue, opacity = 1] = spelt.match(/[\d.]+/g).map(Number);
  const byte = (value) => Math.round(spelt.startsWith("color") ? 255 * value : value).toString(16).padStart(2, "0");
  return [`#${[red, green, blue].map(byte).join("")}`, opacity];
}

/** One pixel per cell. NaN cells stay clear. */
export function matrixImage(values, rows, columns, scale, low, high) {
  const colors = table(scale);
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < pixels.length; i++) {
    if (Number.isNaN(values[i])) continue;
    pixels[i] = colors[Math.round(clamp((values[i] - low) / (high - low), 0, 1) * (LEVELS - 1))];
  }
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return canvas;
}
