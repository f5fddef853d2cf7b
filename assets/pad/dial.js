// A small plot with handles to drag sideways, one in each row. It reports while the pen moves,
// but only ever has one event under way, so a slow server skips places and nothing queues.
import { KEYS, listenToPointer, listenToSteering } from "./input.js";
import { Outbox } from "./outbox.js";
import { Overlay } from "./overlay.js";

export class Dial {
  #plot;
  #overlay;
  #outbox = new Outbox();
  #spec;
  #drags = 0;
  #row = null;
  #pen = null;
  #unsent = null;
  cursor = null;

  constructor(plot) {
    this.#plot = plot;
    this.#overlay = new Overlay(plot);
    this.#overlay.canvas.style.cursor = "ew-resize";
    this.root = plot.root;
    listenToPointer(this, this.#overlay.canvas, plot);
    listenToSteering(this, this.#overlay.canvas, plot);
  }

  get pressed() {
    return this.#row !== null;
  }

  update(spec, send) {
    this.#spec = spec;
    this.#outbox.connect(spec, send);
    this.#overlay.canvas.setAttribute("aria-label", `${spec.label}. ${KEYS}`);
    this.#report();
  }

  press(pixel) {
    this.#drags++;
    this.#row = pixel[1];
    this.drag(pixel);
  }

  drag([x]) {
    if (this.pressed && x !== this.#pen?.[0]) {
      this.#pen = [x, this.#row];
      const { key } = this.#spec;
      this.#unsent = { type: "dial", dial: key, at: this.#plot.toUnits(this.#pen), drag: `${key} ${this.#drags}` };
    }
    this.#report();
  }

  release() {
    this.#row = this.#pen = null;
    // The next drag must not take the place of this one's end.
    this.#report(true);
  }

  cancel() {
    this.release();
  }

  hover() {}

  #report(atOnce = false) {
    if (this.#unsent && (atOnce || !this.#outbox.waiting)) {
      this.#outbox.post(this.#unsent);
      this.#unsent = null;
    }
    this.root.dataset.waiting = this.#outbox.waiting;
    const inks = this.#pen ? [{ colour: this.#overlay.colours.accent, dots: [this.#pen] }] : [];
    this.#overlay.paint({ inks, cursor: this.cursor });
  }
}
