// The lecturer's notes, in a window that can stay on the laptop while the scene is on the wall.

import { element } from "./dom.js";

let popup = null;

export function openNotes(onKey) {
  popup = window.open("", "glassboard-notes", "width=560,height=480");
  if (!popup) return;
  popup.onkeydown = onKey;
  popup.document.body.style.cssText = "margin: 1.2em; font: 22px/1.45 system-ui; white-space: pre-wrap";
  popup.document.documentElement.style.colorScheme = "light dark";
}

export function showNotes({ title, notes, following, position, count }) {
  if (!popup || popup.closed) return;
  popup.document.title = `${position + 1} / ${count}`;
  const parts = [element("h3", "", title), element("p", "", notes), element("hr"), element("small", "", following ?? "")];
  popup.document.body.replaceChildren(...parts);
}
