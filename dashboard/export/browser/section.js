// One scene of an exported file: its stage, its presets, and a still copy for paper.

import { element } from "../../stage/browser/dom.js";
import { drawn, savingForm } from "../../stage/browser/saving.js";
import { snapshot } from "../../stage/browser/snapshot.js";
import { mount } from "../../stage/browser/stage.js";

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

// One section at a time: a browser allows only a few WebGL contexts, and each 3D figure takes one.
let queue = Promise.resolve();
const inTurn = (work) => (queue = queue.then(work).catch(reportError));

export class Section {
  constructor(root) {
    [this.picture, this.still, this.save] = [".picture", ".still", ".save"].map((part) => root.querySelector(part));
    [this.buttons, this.runs] = [".presets button", ".run"].map((parts) => [...root.querySelectorAll(parts)]);
    this.buttons.forEach((button, i) => (button.onclick = () => inTurn(() => this.choose(i)).then(() => this.draw())));
    this.choose(0);
    const watch = (entries) => {
      this.near = entries.at(-1).isIntersecting;
      if (!this.near) inTurn(() => this.rest());
      else if (!this.stage) this.draw();
    };
    new IntersectionObserver(watch, { rootMargin: "300px" }).observe(root);
  }

  get stage() {
    return this.picture.querySelector(".gb-stage")?.stage;
  }

  choose(chosen) {
    this.release();
    this.buttons.forEach((button, i) => (button.ariaPressed = i === chosen));
    this.runs.forEach((run, i) => (run.hidden = i !== chosen));
    const data = this.runs[chosen].querySelector("script");
    this.run = data && JSON.parse(data.textContent);
    this.frame = null;
    this.still.replaceChildren();
    this.picture.hidden = this.save.hidden = !data;
    if (data) this.save.lastChild.replaceChildren(savingForm(() => [this.stage], this.run.saving));
  }

  draw() {
    return inTurn(async () => {
      if (!this.run) return;
      this.unmount = mount({ data: bytesOf(this.run.message), parentElement: this.picture });
      await new Promise((next) => setTimeout(next)); // A new stage enters the page a moment later.
      await drawn(this.stage);
      if (this.frame !== null && this.stage.timeline.spec) this.stage.timeline.seek(this.frame);
      this.frame = null;
      this.picture.style.minHeight = "";
      await this.rest();
    });
  }

  /** Out of sight, a 3D figure gives its context back. */
  async rest() {
    if (this.near || !this.picture.querySelector(".gl-container canvas")) return;
    await drawn(this.stage);
    this.takeStill();
    this.frame = this.stage.timeline.frame;
    this.release();
  }

  release() {
    if (!this.stage) return;
    this.picture.style.minHeight = `${this.picture.offsetHeight}px`; // The text below stays put.
    const contexts = [...this.picture.querySelectorAll(".gl-container canvas")].map((canvas) => canvas.getContext("webgl"));
    this.unmount();
    for (const context of contexts) context?.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /** Paper is narrower than the screen, and a stage has no time to draw itself again for it. */
  takeStill() {
    const { stage } = this;
    if (!stage?.root.dataset.scene || !stage.root.checkVisibility()) return;
    const moment = stage.timeline.spec ? stage.timeline.readout.textContent : "";
    const remarks = [moment, stage.hint.textContent].filter(Boolean).join(" · ");
    this.still.replaceChildren(snapshot(stage), element("small", "", remarks), element("p", "", stage.takeaway.textContent));
  }
}
