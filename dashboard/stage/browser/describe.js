// A panel in words, for screen readers, taken from the same traces that are painted.

import { textOf } from "./labels.js";
import { isShown } from "./paint.js";

const MOST_SERIES = 8;
const MOST_TEXTS = 60;
const rounded = (value) => String(Number(value.toPrecision(3)));
const filled = (template, details) => template.replace(/\{(\w+)\}/g, (_, key) => details[key]);

function axis(template, { title, range, type, tickvals } = {}) {
  if (!title || tickvals) return "";
  const [low, high] = range.map((end) => rounded(type === "log" ? 10 ** end : end));
  return filled(template, { title: title.text, low, high });
}

function series(trace, labels) {
  const drawn = [...trace.x.keys()].filter((i) => !Number.isNaN(trace.x[i] + trace.y[i]));
  const isLine = trace.mode.includes("lines");
  const name = trace.meta.series?.name;
  const broken = drawn.at(-1) - drawn[0] >= drawn.length; // Contours, or many lines in one.
  if (!drawn.length || (isLine && (broken || trace.fill))) return "";
  const [low, high] = [Math.min, Math.max].map((pick) => rounded(drawn.reduce((y, i) => pick(y, trace.y[i]), trace.y[drawn[0]])));
  const [first, last] = [drawn[0], drawn.at(-1)].map((i) => `${rounded(trace.x[i])}, ${rounded(trace.y[i])}`);
  return isLine
    ? filled(labels.line, { name: name || labels.unnamed, first, last, low, high })
    : filled(labels.dots, { name: name || labels.points, count: drawn.length, low, high });
}

/** Without axes, places mean nothing in words. What is left is who is there, and how many. */
function census(marks, labels) {
  const counts = new Map();
  for (const trace of marks.filter(({ mode }) => mode.startsWith("markers"))) {
    const name = trace.meta.series?.name || labels.points;
    counts.set(name, (counts.get(name) ?? 0) + trace.x.length);
  }
  return [...counts].filter(([, count]) => count).map(([name, count]) => filled(labels.counted, { name, count }));
}

export function describe({ note, figure: { layout, data } }, labels, moment) {
  const { xaxis, yaxis } = layout.scene ?? layout;
  const of = (type) => data.filter((trace) => trace.type === type && trace.meta?.paint && isShown(trace, moment));
  const marks = [...of("scatter"), ...of("scatter3d")];
  const measured = xaxis.title ? marks.filter(({ mode, meta }) => mode !== "text" && !meta.across) : [];
  const texts = marks.flatMap((trace) => trace.text?.map((_, i) => textOf(trace, i)) ?? []).filter(Boolean);
  const [tiles, pictures] = [of("heatmap"), of("image")];
  const [rows, columns] = tiles[0]?.z.shape ?? [];
  return [
    note,
    axis(labels.across, xaxis),
    axis(labels.up, yaxis),
    ...measured.slice(-MOST_SERIES).map((trace) => series(trace, labels)),
    ...(xaxis.title ? [] : census(marks, labels)),
    tiles.length && filled(labels.cells, { count: tiles.length, rows, columns }),
    pictures.length && filled(labels.picture, { count: pictures.length }),
    texts.length && filled(labels.texts, { texts: texts.slice(0, MOST_TEXTS).join(", ") }),
  ].filter(Boolean).join(" ");
}
