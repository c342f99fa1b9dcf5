// Mouse, touch and keyboard all work one pointer: hover, press, move, release.

import { clamp } from "./dom.js";
import { getScreenRect, getZoom } from "./geometry.js";
import { cellAt, cellTowards, markerAt, tilesOf } from "./hits.js";
import { textOf } from "./labels.js";
import { countMarkers, TouchArbiter } from "./touch.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEPS = 25; // Arrow presses to cross a plot.
const SLACK = 4; // Pixels that a click may wander before it is a drag.
const TOUCH_TOLERANCE = 10;
const DOUBLE_CLICK_MS = 400;
let pressCount = Date.now();

class Pointer {
  constructor(panel) {
    Object.assign(this, { panel, held: null });
  }

  inPlot([x, y]) {
    const { left, top, width, height } = this.panel.view.area;
    return [clamp(x, left, left + width), clamp(y, top, top + height)];
  }

  send(kind, pixel, more) {
    const { view, name, stage } = this.panel;
    const [x, y] = view.toData?.(...this.inPlot(pixel)) ?? [0, 0];
    stage.send({ kind, panel: name, x, y, ...more });
  }

  hover(pixel, reach) {
    const { panel } = this;
    const cell = cellAt(panel, pixel);
    if (cell) panel.stage.pointing.point(cell);
    panel.stage.enlarge(cell && panel.traces.find(({ meta }) => meta.group === cell.group && meta.tile === cell.tile));
    const marker = markerAt(panel, pixel, reach);
    panel.body.classList.toggle("gb-over-marker", Boolean(marker));
    panel.tip.textContent = marker?.trace.text ? textOf(marker.trace, marker.index) : "";
    panel.tip.style.translate = `${pixel[0] + 10}px ${pixel[1] - 28}px`;
  }

  press(pixel, reach) {
    const { panel } = this;
    if (String(this.inPlot(pixel)) !== String(pixel)) return;
    const marker = markerAt(panel, pixel, reach);
    const target = marker && {
      label: marker.trace.text?.[marker.index],
      position: [marker.trace.x[marker.index], marker.trace.y[marker.index]],
      marker_count: countMarkers(panel),
    };
    this.held = { from: pixel, item: marker?.item, target, press: ++pressCount, moved: false };
    if (!panel.accepts("draw")) return;
    // A pad, which can be cleared, takes ink. Elsewhere the stroke only marks what lies under it.
    const line = { color: panel.view.ink + (panel.accepts("clear") ? "" : "40"), width: 1, dash: "solid" };
    this.held.stroke = { type: "scatter", mode: "lines", x: [], y: [], line, meta: { pen: true } };
    this.move(pixel);
    this.move([pixel[0] + 0.5, pixel[1]]); // A tap leaves a dot.
  }

  move(pixel) {
    const { panel, held } = this;
    held.moved ||= Math.hypot(pixel[0] - held.from[0], pixel[1] - held.from[1]) > SLACK;
    if (panel.view.spatial) return;
    const [x, y] = panel.view.toData(...this.inPlot(pixel));
    if (held.stroke) {
      held.stroke.x.push(x);
      held.stroke.y.push(y);
      panel.stroke = held.stroke;
      panel.paintMoving();
    } else if (held.moved && panel.accepts("drag")) {
      panel.stage.hold({ item: held.item, press: held.press, x, y });
      held.dragged = true;
      this.send("drag", pixel, { item: held.item, target: held.target, press: held.press });
    }
  }

  cancel() {
    const { panel, held } = this;
    this.held = null;
    if (held?.dragged) panel.stage.send({ kind: "release" });
    if (!held?.stroke) return;
    panel.stroke = null;
    panel.paintMoving();
  }

  /** The first click may have put something else under the pointer. Only a plain button repeats. */
  isSecondClick(pixel, time, button) {
    const last = this.lastClick;
    const isSecond = time - last?.time < DOUBLE_CLICK_MS && Math.hypot(pixel[0] - last.pixel[0], pixel[1] - last.pixel[1]) <= last.tolerance;
    return isSecond && (button === undefined || button !== last.button);
  }

  release(pixel, time, tolerance) {
    const { panel, held } = this;
    const [cell, { timeline }] = [cellAt(panel, pixel), panel.stage];
    this.held = null;
    if (held.dragged) {
      panel.stage.send({ kind: "release" });
    } else if (held.stroke) {
      held.stroke.sent = true;
      this.send("draw", pixel, { stroke: held.stroke.x.map((x, i) => [x, held.stroke.y[i]]) });
    } else if (!held.moved && cell && cell.group === timeline.spec?.picks) {
      timeline.seek(cell.tile + cell.number);
    } else if (!held.moved && panel.accepts("click")) {
      const item = held.item ?? cell?.tile;
      const target = held.target ?? (cell?.key ? { label: cell.key } : null);
      const button = target ? undefined : cell?.tile;
      if (this.isSecondClick(pixel, time, button)) return;
      this.lastClick = { pixel, time, tolerance, button };
      if (item !== undefined || !panel.view.spatial) this.send("click", pixel, { item, target });
    }
  }
}

function listenToMouseAndTouch(panel, pointer) {
  const { body } = panel;
  const pixel = (event) => {
    const box = getScreenRect(body);
    return [event.clientX - box.left, event.clientY - box.top].map((length) => length / getZoom(body));
  };
  const reach = (event) => (event.pointerType === "touch" ? 16 : 9);
  const touch = new TouchArbiter(panel);
  body.onpointerdown = (event) => {
    if (!panel.view || event.button || !event.isPrimary) return;
    pointer.hover(pixel(event), reach(event));
    pointer.press(pixel(event), reach(event));
    touch.start(event, pixel(event), pointer.held?.item !== undefined);
    if (!panel.view.spatial) body.setPointerCapture(event.pointerId); // Else Plotly turns the camera.
  };
  body.onpointermove = (event) => {
    if (!panel.view || !event.isPrimary) return;
    const state = pointer.held && touch.update(event, TOUCH_TOLERANCE);
    if (state === "dragging") pointer.move(pixel(event));
    if (state === "scrolling") pointer.cancel();
    pointer.hover(pixel(event), reach(event));
  };
  body.onpointerup = (event) => {
    if (pointer.held && event.isPrimary) pointer.release(pixel(event), event.timeStamp, event.pointerType === "touch" ? TOUCH_TOLERANCE : SLACK);
  };
  body.onpointercancel = body.onpointerleave = (event) => {
    if (!event.isPrimary) return;
    touch.stop();
    pointer.cancel();
    if (event.pointerType !== "touch") panel.tip.textContent = ""; // A finger leaves as it lifts.
  };
  body.onmouseleave = () => panel.stage.enlarge(null);
}

function listenToKeys(panel, pointer) {
  const { body, cursor } = panel;
  const REACH = 16;
  let at = null;
  const place = (pixel) => {
    at = pointer.inPlot(pixel);
    cursor.style.translate = `${at[0]}px ${at[1]}px`;
  };
  const letGo = () => pointer.held && pointer.release(at);
  body.onfocus = () => {
    const { left, top, width, height } = panel.view.area;
    place(at ?? [left + width / 2, top + height / 2]);
  };
  body.onkeydown = (event) => {
    const direction = ARROWS[event.key];
    if (event.key === "Enter") {
      pointer.press(at, REACH);
      letGo();
    } else if (direction && event.shiftKey && panel.view.spatial) {
      panel.turn(direction);
    } else if (direction) {
      if (event.shiftKey && !pointer.held) pointer.press(at, REACH);
      const step = [panel.view.area.width / KEY_STEPS, panel.view.area.height / KEY_STEPS];
      if (tilesOf(panel).length) place(cellTowards(panel, at, direction)?.middle ?? at);
      else place(at.map((value, axis) => value + direction[axis] * step[axis]));
      if (pointer.held) pointer.move(at);
      pointer.hover(at, REACH);
    } else return;
    event.preventDefault();
  };
  body.onkeyup = (event) => event.key === "Shift" && letGo();
  body.onblur = () => (letGo(), panel.stage.enlarge(null));
}

export function listenForGestures(panel) {
  const pointer = new Pointer(panel);
  listenToMouseAndTouch(panel, pointer);
  listenToKeys(panel, pointer);
}
