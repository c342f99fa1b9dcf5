// Text only ever enters the page as text nodes, so a user's markup stays text.

import { getZoom } from "./geometry.js";

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function button(className, onclick) {
  return Object.assign(element("button", className), { type: "button", onclick });
}

export function label(node, text) {
  node.title = text;
  node.setAttribute("aria-label", text);
}

/** Clears a canvas, fits it to its box at the screen's density, and returns its context. */
export function freshContext(canvas, width, height) {
  const density = window.devicePixelRatio * getZoom(canvas);
  const [columns, rows] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== columns || canvas.height !== rows) {
    Object.assign(canvas, { width: columns, height: rows });
  }
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(density, density);
  return context;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
