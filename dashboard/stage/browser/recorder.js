// Stands in for a canvas's context, and writes what the painters draw on it as SVG.

import { hexAndOpacity } from "./colors.js";

const SHARPNESS = 3; // Pixels of an enlarged matrix to one of the screen.
const ANCHORS = { left: null, center: "middle", right: "end" };
const FRESH = {
  fillStyle: "#000", strokeStyle: "#000", lineWidth: 1, lineJoin: "miter", lineCap: "butt", dashes: [],
  globalAlpha: 1, font: "10px sans-serif", textAlign: "left", textBaseline: "alphabetic", imageSmoothingEnabled: true,
};
const ruler = document.createElement("canvas").getContext("2d");
const short = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
let clips = 0;

export function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, short(value));
  node.append(...children);
  return node;
}

export class Recorder {
  /** `density` is the scale that whoever draws will ask for. A vector has no use for it. */
  constructor(density = 1) {
    Object.assign(this, { density, root: svgElement("g", {}) });
    this.reset();
  }

  reset() {
    this.root.replaceChildren();
    const matrix = new DOMMatrix().scale(1 / this.density);
    Object.assign(this, FRESH, { matrix, group: this.root, saved: [], path: "" });
  }

  save() {
    this.saved.push(Object.fromEntries([...Object.keys(FRESH), "matrix", "group"].map((key) => [key, this[key]])));
  }

  restore() { Object.assign(this, this.saved.pop()); }
  scale(x, y) { this.matrix = this.matrix.scale(x, y); }
  translate(x, y) { this.matrix = this.matrix.translate(x, y); }
  rotate(angle) { this.matrix = this.matrix.rotate((angle * 180) / Math.PI); }
  setLineDash(dashes) { this.dashes = dashes ?? []; }

  /** A canvas skips a step with a coordinate that is not finite. SVG would give up the whole path. */
  step(command, ...numbers) {
    if (numbers.every(Number.isFinite)) this.path += command + numbers.map(short).join(" ");
  }

  beginPath() { this.path = ""; }
  closePath() { this.path &&= `${this.path}Z`; }
  moveTo(x, y) { this.step("M", x, y); }
  lineTo(x, y) { this.step(this.path ? "L" : "M", x, y); }
  bezierCurveTo(...points) { this.step("C", ...points); }
  rect(x, y, width, height) { this.roundRect(x, y, width, height, 0); }

  /** Whole circles only. */
  arc(x, y, radius) { this.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, radius); }

  roundRect(x, y, width, height, radius) {
    if (!Number.isFinite(x + y + width + height)) return;
    const [[left, right], [top, bottom]] = [[x, x + width], [y, y + height]].map((ends) => ends.sort((a, b) => a - b));
    const r = Math.min(radius, (right - left) / 2, (bottom - top) / 2);
    const turn = (...to) => r && this.step("A", r, r, 0, 0, 1, ...to);
    this.moveTo(left + r, top);
    this.step("H", right - r), turn(right, top + r);
    this.step("V", bottom - r), turn(right - r, bottom);
    this.step("H", left + r), turn(left, bottom - r);
    this.step("V", top + r), turn(left + r, top);
    this.closePath();
  }

  placed(tag, attributes, ...children) {
    const numbers = [..."abcdef"].map((entry) => Number(this.matrix[entry].toFixed(4))).join(" ");
    return svgElement(tag, { ...attributes, transform: numbers === "1 0 0 1 0 0" ? null : `matrix(${numbers})` }, ...children);
  }

  /** Colour and opacity go apart, as drawing programs do not all read rgba(). */
  ink(kind) {
    const [hex, own] = hexAndOpacity(this[`${kind}Style`]);
    const opacity = own * this.globalAlpha;
    return { [kind]: hex, [`${kind}-opacity`]: opacity < 1 ? opacity.toFixed(3) : null };
  }

  pen() {
    return {
      fill: "none", ...this.ink("stroke"), "stroke-width": this.lineWidth, "stroke-linejoin": this.lineJoin,
      "stroke-linecap": this.lineCap, "stroke-dasharray": this.dashes.join(" ") || null,
    };
  }

  fill(rule) { this.path && this.group.append(this.placed("path", { d: this.path, ...this.ink("fill"), "fill-rule": rule })); }
  strokeRect(x, y, width, height) { this.group.append(this.placed("rect", { x, y, width, height, ...this.pen() })); }

  /** On a canvas, faint hairlines darken where they cross, even within one path. */
  stroke() {
    const pen = this.pen();
    const pieces = this.lineWidth <= 1 && pen["stroke-opacity"] ? this.path.split(/(?=M)/) : [this.path];
    for (const d of pieces) if (d) this.group.append(this.placed("path", { d, ...pen }));
  }

  clip() {
    const id = `gb-clip-${++clips}`;
    const inside = svgElement("g", { "clip-path": `url(#${id})` });
    this.group.append(svgElement("clipPath", { id }, this.placed("path", { d: this.path })), inside);
    this.group = inside;
  }

  measureText(text) {
    return Object.assign(ruler, { font: this.font, textBaseline: this.textBaseline }).measureText(text);
  }

  write(text, x, y, widest, style) {
    if (!Number.isFinite(x + y) || widest <= 0) return;
    const { width, alphabeticBaseline } = this.measureText(text);
    const [, weight, size] = this.font.match(/(\d+ )?([\d.]+)px/);
    const squeezed = width > widest && { textLength: widest, lengthAdjust: "spacingAndGlyphs" };
    const font = { "font-size": Number(size), "font-weight": weight?.trim(), "text-anchor": ANCHORS[this.textAlign] };
    const legal = text.toWellFormed().replace(/[\0-\x1f\ufffe\uffff]/g, " "); // XML can hold none of these.
    this.group.append(this.placed("text", { x, y: y - alphabeticBaseline, ...font, ...squeezed, ...style }, legal));
  }

  fillText(text, x, y, widest) { this.write(text, x, y, widest, this.ink("fill")); }
  strokeText(text, x, y, widest) { this.write(text, x, y, widest, this.pen()); }

  /** A matrix is enlarged here, since most programs would blur its cells. */
  drawImage(image, x, y, width, height) {
    const times = (room, cells) => (this.imageSmoothingEnabled ? 1 : Math.ceil((SHARPNESS * Math.abs(room)) / cells) || 1);
    const copy = document.createElement("canvas");
    Object.assign(copy, { width: image.width * times(width, image.width), height: image.height * times(height, image.height) });
    Object.assign(copy.getContext("2d", { willReadFrequently: true }), { imageSmoothingEnabled: false })
      .drawImage(image, 0, 0, copy.width, copy.height);
    const node = this.placed("image", {
      x: Math.min(x, x + width), y: Math.min(y, y + height), width: Math.abs(width), height: Math.abs(height),
      preserveAspectRatio: "none", opacity: this.globalAlpha < 1 ? this.globalAlpha : null,
    });
    node.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", copy.toDataURL());
    this.group.append(node);
  }
}
