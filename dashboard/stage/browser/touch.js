// Decides whether a finger on a panel drags or scrolls the page.

const LONG_PRESS_MS = 300;
const MAX_HANDLE_COUNT = 12; // With more markers, a swipe would usually start on one by accident.

export const countMarkers = (panel) => panel.traces.reduce((count, trace) => count + (trace.customdata?.length ?? 0), 0);

const isDrawingPad = (panel) => panel.accepts("draw") && panel.accepts("clear");
const isDraggable = (panel) => panel.accepts("drag") || panel.accepts("draw");

/** Whether only a long press starts a drag on `panel`. */
export const needsLongPress = (panel) =>
  panel.accepts("draw") ? !isDrawingPad(panel) : panel.accepts("drag") && countMarkers(panel) > MAX_HANDLE_COUNT;

export class TouchArbiter {
  /** "dragging", "scrolling", or "undecided" while the finger rests. */
  state = "dragging";

  constructor(panel) {
    this.panel = panel;
    const preventWhileDragging = (event) => {
      if (this.isTouching && this.state === "dragging" && event.cancelable) event.preventDefault();
    };
    panel.body.addEventListener("touchmove", preventWhileDragging, { passive: false });
    panel.body.addEventListener("contextmenu", preventWhileDragging);
  }

  start(event, [x, y], isOnMarker) {
    const { panel } = this;
    this.isTouching = event.pointerType === "touch";
    this.origin = event;
    const isOnHandle = isOnMarker && panel.accepts("drag") && !needsLongPress(panel);
    this.state = !this.isTouching || isOnHandle || isDrawingPad(panel) ? "dragging" : "undecided";
    if (this.state === "dragging" || !isDraggable(panel)) return;
    this.timer = setTimeout(() => {
      this.state = "dragging";
      panel.cursor.style.translate = `${x}px ${y}px`;
      panel.body.classList.add("gb-long-press");
    }, LONG_PRESS_MS);
  }

  /** Returns the state after the pointer has moved to `event`. */
  update(event, tolerance) {
    const [dx, dy] = ["clientX", "clientY"].map((axis) => Math.abs(event[axis] - this.origin[axis]));
    if (Math.hypot(dx, dy) <= tolerance) return this.state;
    this.panel.body.classList.remove("gb-long-press");
    if (this.state !== "undecided") return this.state;
    clearTimeout(this.timer);
    this.state = dx > 2 * dy && isDraggable(this.panel) && !needsLongPress(this.panel) ? "dragging" : "scrolling";
    return this.state;
  }

  stop() {
    clearTimeout(this.timer);
    this.isTouching = false;
    this.panel.body.classList.remove("gb-long-press");
  }
}
