// Tells the server when a slide has been left alone for a moment, so that it can work out the next.

let timer, told, tell;

function wait() {
  clearTimeout(timer);
  timer = setTimeout(() => (tell?.(), (tell = null)), 700);
}

// A message on the heels of the lecturer's own could take its place.
for (const kind of ["keydown", "pointerdown", "pointerup"]) addEventListener(kind, wait, true);
// A late one would bring back a page that is being left.
addEventListener("slide-left", () => (told = tell = null));

export function mount({ data: { slide }, setTriggerValue }) {
  if (slide === told) return;
  [told, tell] = [slide, () => setTriggerValue("message", { slide })];
  wait();
}
