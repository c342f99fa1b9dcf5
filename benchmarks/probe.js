// Runs in both pages: when the user last acted, when a picture last changed, and how far things jumped.

window.probe = { acted: 0, painted: 0, shift: 0 };

for (const kind of ["pointerup", "keydown"]) {
  addEventListener(kind, (event) => (probe.acted = event.timeStamp), true);
}

// A task queued from an animation frame runs once that frame has been painted.
const changed = () =>
  requestAnimationFrame(() => setTimeout(() => (probe.painted = performance.now())));

addEventListener("stage-drawn", changed);
new MutationObserver((records) => {
  if (records.some(({ target }) => target.closest?.(".stPlotlyChart .plot-container"))) changed();
}).observe(document, { subtree: true, childList: true, attributes: true });

new PerformanceObserver((list) => {
  for (const { value, sources } of list.getEntries()) {
    if (sources.some(({ node }) => node?.matches?.(".gb-stage, .gb-board, .st-key-stage"))) probe.shift += value;
  }
}).observe({ type: "layout-shift" });

/** Frames a second, when every frame moves the timeline through its fuller half. */
probe.playback = async () => {
  const { timeline } = document.querySelector(".gb-stage").stage;
  const [frames, half, started] = [60, Math.ceil(timeline.last / 2), performance.now()];
  timeline.playing = true; // At rest, each move would also rewrite the address bar.
  for (let i = 0; i < frames; i++) {
    timeline.goTo(half + (i % half));
    await new Promise(requestAnimationFrame);
  }
  timeline.playing = false;
  return (1000 * frames) / (performance.now() - started);
};
