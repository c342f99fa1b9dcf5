// The snapshots of a pinned run and the current run as one SVG, each under its heading.

import { svgElement } from "./recorder.js";

const HEADING = { fontSize: 16, height: 30, indent: 10 };

function createHeading({ heading }, left, availableWidth) {
  const { color, fontFamily } = getComputedStyle(heading);
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.font = `600 ${HEADING.fontSize}px ${fontFamily}`;
  const scale = Math.min(1, (availableWidth - 2 * HEADING.indent) / context.measureText(heading.textContent).width);
  const attributes = { x: left + HEADING.indent, y: HEADING.height - 6, fill: color, "font-size": scale * HEADING.fontSize, "font-weight": 600 };
  return svgElement("text", attributes, heading.textContent);
}

/** `snapshots[i]` is the SVG of `stages[i]`. Outside a comparison, returns the only snapshot. */
export function combineSnapshots(stages, snapshots) {
  if (!stages[0].heading.textContent) return snapshots[0];
  const root = snapshots[0].cloneNode(false);
  root.append(svgElement("rect", { width: "100%", height: "100%", fill: snapshots[0].firstChild.getAttribute("fill") }));
  let [width, height] = [0, 0];
  snapshots.forEach((snapshot, index) => {
    const size = snapshot.viewBox.baseVal;
    snapshot.setAttribute("x", width);
    snapshot.setAttribute("y", HEADING.height);
    root.append(createHeading(stages[index], width, size.width), snapshot);
    [width, height] = [width + size.width, Math.max(height, HEADING.height + size.height)];
  });
  for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) root.setAttribute(name, value);
  return root;
}
