// The board, or one panel, as it is on screen now: as SVG, and from that as PNG.

import { hexAndOpacity } from "./colors.js";
import { combineSnapshots } from "./comparison.js";
import { element } from "./dom.js";
import { getScreenRect, getZoom } from "./geometry.js";
import { Recorder, svgElement } from "./recorder.js";

const MARGIN = 10;
const PNG_SCALE = 3;
// For drawing programs, which look no further than the fonts that are named.
const CHINESE = '"Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei"';

/** Has the stage paint once more, with a recorder in place of each canvas's context. */
function record(stage, panels) {
  const canvases = [...panels.flatMap(({ still, moving }) => [still, moving]), stage.pointing.overlay];
  const recorders = new Map(canvases.map((canvas) => [canvas, new Recorder(devicePixelRatio * getZoom(canvas))]));
  recorders.forEach((recorder, canvas) => (canvas.getContext = () => recorder));
  try {
    panels.forEach((panel) => panel.paint());
    if (stage.pointing.spec) stage.pointing.show();
  } finally {
    canvases.forEach((canvas) => delete canvas.getContext);
  }
  return recorders;
}

/** Copies the stage's elements, from where the browser has laid them out. */
class Copier {
  constructor(stage, panels) {
    this.context = new Recorder();
    this.zoom = getZoom(stage.board);
    this.origin = getScreenRect(stage.root);
    this.spaces = new Map(panels.filter(({ view }) => view.spatial).map(({ plot, view }) => [plot, view]));
    this.recorders = record(stage, panels);
  }

  /** [left, top, width, height] in the board's own pixels. */
  box(node) {
    const { left, top, width, height } = getScreenRect(node);
    return [left - this.origin.left, top - this.origin.top, width, height].map((length) => length / this.zoom);
  }

  copy(node) {
    const { context } = this;
    const style = getComputedStyle(node);
    if (!node.checkVisibility({ visibilityProperty: true }) || node.matches("button, .gb-tip, .gb-cursor")) return;
    const box = this.box(node);
    const place = (drawing) => context.group.append(svgElement("g", { transform: `translate(${box[0]} ${box[1]})` }, ...drawing));
    context.save();
    context.globalAlpha *= style.opacity;
    context.imageSmoothingEnabled = style.imageRendering !== "pixelated";
    if (this.recorders.has(node)) place([this.recorders.get(node).root]);
    else if (this.spaces.has(node)) context.drawImage(this.spaces.get(node).rendered(), ...box);
    else if (node.matches(".main-svg")) place(node.cloneNode(true).children);
    else if (node.matches("canvas")) context.drawImage(node, ...box);
    else {
      const enlarged = getZoom(node) / this.zoom; // The legend is not zoomed with the board.
      this.shape(box, style, enlarged);
      for (const child of node.childNodes) {
        if (child instanceof Text) this.text(child, style, box, enlarged);
        else this.copy(child);
      }
    }
    context.restore();
  }

  /** The legend's swatches and the card's frame are made of backgrounds and borders. */
  shape([left, top, width, height], style, enlarged) {
    const { context } = this;
    const line = enlarged * parseFloat(style.borderTopWidth);
    const radius = parseFloat(style.borderRadius) * (style.borderRadius.endsWith("%") ? width / 100 : enlarged);
    const corners = style.clipPath.match(/[\d.]+/g)?.map((percent) => percent / 100);
    context.beginPath();
    if (corners) {
      for (let i = 0; i < corners.length; i += 2) context.lineTo(left + corners[i] * width, top + corners[i + 1] * height);
    } else if (line && !parseFloat(style.borderLeftWidth)) {
      for (const x of [left, left + width]) context.lineTo(x, top + line / 2);
    } else context.roundRect(left + line / 2, top + line / 2, width - line, height - line, radius);
    Object.assign(context, { fillStyle: style.backgroundColor, strokeStyle: style.borderTopColor, lineWidth: line });
    context.setLineDash(style.borderTopStyle === "dashed" ? [4.5, 2.25] : []);
    if (hexAndOpacity(style.backgroundColor)[1]) context.fill();
    if (line) context.stroke();
  }

  text(node, style, [, , room], enlarged) {
    const { context } = this;
    const size = enlarged * parseFloat(style.fontSize);
    Object.assign(context, { font: `${style.fontWeight} ${size}px ${style.fontFamily}`, fillStyle: style.color });
    const cut = style.textOverflow === "ellipsis" && node.parentElement.scrollWidth > node.parentElement.clientWidth;
    for (let { text, left, top } of this.lines(node)) {
      text = text.replace(/ +/g, " ");
      while (cut && text.length > 1 && context.measureText(text).width > room) text = `${text.replace(/.…?$/su, "")}…`;
      context.fillText(text, left, top + context.measureText(text).fontBoundingBoxAscent);
    }
  }

  /** A text as the browser has wrapped it. */
  lines(node) {
    const [range, lines] = [new Range(), []];
    for (const { 0: letter, index } of node.data.matchAll(/./gsu)) {
      range.setStart(node, index);
      range.setEnd(node, index + letter.length);
      const [left, top, width, height] = this.box(range);
      if (width && !(top < lines.at(-1)?.top + height / 2)) lines.push({ text: "", left, top });
      if (lines.length) lines.at(-1).text += letter;
    }
    return lines;
  }
}

/** An SVG element. Without a panel, it shows the whole board under its legend. */
export function snapshot(stage, panel) {
  const panels = panel ? [panel] : [...stage.panels.values()];
  const copier = new Copier(stage, panels);
  const parts = (panel ? [panel.root] : [stage.legend, stage.board]).filter((part) => part.checkVisibility());
  const boxes = [...parts, ...panels.map(({ body }) => body)].map((part) => copier.box(part)); // A body may scroll.
  const [[left, across], [top, down]] = [0, 1].map((axis) => {
    const start = Math.min(...boxes.map((box) => box[axis]));
    return [start, Math.max(...boxes.map((box) => box[axis] + box[axis + 2])) - start];
  });
  stage.pointing.card.style.position = "static"; // On a phone it follows the scrolling, over the panels.
  parts.forEach((part) => copier.copy(part));
  stage.pointing.card.style.position = "";
  if (panel) {
    copier.context.beginPath();
    copier.context.rect(left, top, across, down);
    copier.context.clip();
    copier.copy(stage.pointing.overlay);
  }
  const [x, y, width, height] = [left - MARGIN, top - MARGIN, across + 2 * MARGIN, down + 2 * MARGIN].map(Math.round);
  const { paper, font } = panels[0].view;
  const svg = svgElement(
    "svg",
    { width, height, viewBox: [x, y, width, height].join(" "), "font-family": `${font}, ${CHINESE}` },
    svgElement("rect", { x, y, width, height, fill: paper }),
    copier.context.root,
  );
  for (const text of svg.querySelectorAll("text")) text.style.removeProperty("font-family");
  svg.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:lang", stage.root.lang);
  svg.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  return svg;
}

const dataUrl = (blob) => new Promise((done) => {
  Object.assign(new FileReader(), { onload: ({ target }) => done(target.result) }).readAsDataURL(blob);
});

/** The page's own font, as rules that need no server. */
async function fontRules(families) {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]).filter((rule) =>
    rule instanceof CSSFontFaceRule && rule.style.getPropertyValue("font-style") !== "italic" &&
    families.includes(rule.style.getPropertyValue("font-family")));
  return Promise.all(rules.map(async ({ cssText, parentStyleSheet }) => {
    const [, address] = cssText.match(/url\("(.*?)"\)/);
    const answer = await fetch(new URL(address, parentStyleSheet.href ?? document.baseURI));
    return cssText.replace(address, await dataUrl(await answer.blob()));
  }));
}

export async function svgFile(stages, panelName) {
  const svg = combineSnapshots(stages, stages.map((stage) => snapshot(stage, stage.panels.get(panelName))));
  svg.prepend(svgElement("style", {}, ...(await fontRules(svg.getAttribute("font-family")))));
  const text = new XMLSerializer().serializeToString(svg);
  return new Blob(['<?xml version="1.0" encoding="UTF-8"?>\n', text], { type: "image/svg+xml" });
}

export async function pngFile(stages, panelName) {
  const image = Object.assign(new Image(), { src: await dataUrl(await svgFile(stages, panelName)) });
  await image.decode();
  const canvas = Object.assign(element("canvas"), { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height });
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}
